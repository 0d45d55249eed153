"""Times the AND and count of packed bitmaps in CRoaring, the C library inside the npm package `roaring`: COUNT FILE..."""

import array
import json
import statistics
import sys
import time

import numpy
from pyroaring import BitMap


def measure(path, count):
    bitmaps = []
    for bits in numpy.fromfile(path, numpy.uint8).reshape(count, -1):
        ones = numpy.flatnonzero(numpy.unpackbits(bits, bitorder="little")).astype(numpy.uint32)
        bitmaps.append(BitMap(array.array("I", ones.tobytes()), optimize=True))
    times = []
    for _ in range(51):
        start = time.perf_counter()
        # In place, and with no bitmap for the last step.
        common = bitmaps[0] & bitmaps[1]
        for bitmap in bitmaps[2:-1]:
            common &= bitmap
        answer = common.intersection_cardinality(bitmaps[-1])
        times.append(time.perf_counter() - start)
    return {"seconds": statistics.median(times), "answer": answer}


print(json.dumps([measure(path, int(sys.argv[1])) for path in sys.argv[2:]]))
