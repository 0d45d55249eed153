"""examples/kmeans.ts in mpi4py and NumPy: distances by matrix product, in blocks that fit the cache."""

import sys

import numpy as np
from mpi4py import MPI

BLOCK = 4096


def load_points(start, end):
    scrambled = np.arange(3 * start + 1, 3 * end + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)
    return ((scrambled ^ (scrambled >> 15)) * np.uint32(0x85EBCA6B) / 2**32).reshape(-1, 3)


comm = MPI.COMM_WORLD
count, clusters, rounds = map(int, sys.argv[1:])
points = load_points(count * comm.rank // comm.size, count * (comm.rank + 1) // comm.size)
coordinates = points.T.copy()
# With a column of ones, one product gives |c|² - 2 p·c, which is least for the nearest centre.
padded = np.column_stack([points, np.ones(len(points))])
centres = load_points(0, clusters)
nearest = np.empty(len(points), dtype=np.intp)

for _ in range(rounds):
    used = centres.copy()
    weights = np.vstack([-2 * centres.T, (centres**2).sum(axis=1)])
    for start in range(0, len(points), BLOCK):
        (padded[start : start + BLOCK] @ weights).argmin(axis=1, out=nearest[start : start + BLOCK])
    sums = np.array([np.bincount(nearest, values, clusters) for values in (*coordinates, None)], dtype=float)
    comm.Allreduce(MPI.IN_PLACE, sums)
    filled = sums[3] > 0
    centres[filled] = (sums[:3, filled] / sums[3, filled]).T

error = comm.allreduce(((points - used[nearest]) ** 2).sum())
if comm.rank == 0:
    print(f"mean squared distance {error / count:.8f}")
