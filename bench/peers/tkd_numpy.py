"""Top-k dominating in NumPy, by comparing all pairs in blocks on every core. Less is better: tkd_numpy.py FILE K"""

import json
import multiprocessing
import os
import sys

import numpy as np

# A block of comparisons stays in the second-level cache.
CANDIDATES, OBJECTS = 32, 4096

table = np.genfromtxt(sys.argv[1], delimiter=",", skip_header=1).T
# Ranks order as the values do, and in 32 bits they compare twice as fast. A comparison with a gap is false.
ranks = np.array([np.unique(column, return_inverse=True)[1] for column in table], dtype=np.float32)
ranks[np.isnan(table)] = np.nan
count = ranks.shape[1]


def scores_from(first):
    candidates = ranks[:, first : first + CANDIDATES, None]
    scores = np.zeros(candidates.shape[1], dtype=np.int64)
    for start in range(0, count, OBJECTS):
        objects = ranks[:, None, start : start + OBJECTS]
        better, worse, compared = np.zeros((3, candidates.shape[1], objects.shape[2]), dtype=bool)
        for own, other in zip(candidates, objects):
            better |= np.less(own, other, out=compared)
            worse |= np.greater(own, other, out=compared)
        scores += [np.count_nonzero(row) for row in np.greater(better, worse, out=compared)]
    return scores


with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
    scores = np.concatenate(pool.map(scores_from, range(0, count, CANDIDATES)))
top = np.argsort(-scores, kind="stable")[: int(sys.argv[2])]
print(json.dumps({"top": [{"row": int(row) + 1, "score": int(scores[row])} for row in top]}))
