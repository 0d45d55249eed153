"""examples/heat.ts in mpi4py and NumPy, with no temporary arrays."""

import sys

import numpy as np
from mpi4py import MPI

side, steps = map(int, sys.argv[1:])
grid = MPI.COMM_WORLD.Create_cart(MPI.Compute_dims(MPI.COMM_WORLD.size, 2))
rows, columns = (side // size + (place < side % size) for place, size in zip(grid.coords, grid.dims))
(up, down), (left, right) = grid.Shift(0, 1), grid.Shift(1, 1)

tile = np.zeros((rows + 2, columns + 2))
if grid.coords[0] == 0:
    tile[0] = 100
following = tile.copy()
incoming = np.empty(rows)
for _ in range(steps):
    grid.Sendrecv(tile[-2], down, recvbuf=tile[0], source=up)
    grid.Sendrecv(tile[1], up, recvbuf=tile[-1], source=down)
    if grid.dims[1] > 1:
        for edge, dest, halo, source in ((-2, right, 0, left), (1, left, -1, right)):
            grid.Sendrecv(tile[1:-1, edge].copy(), dest, recvbuf=incoming, source=source)
            if source != MPI.PROC_NULL:
                tile[1:-1, halo] = incoming
    inner = following[1:-1, 1:-1]
    np.add(tile[:-2, 1:-1], tile[2:, 1:-1], out=inner)
    inner += tile[1:-1, :-2]
    inner += tile[1:-1, 2:]
    inner *= 0.25
    tile, following = following, tile

total = grid.allreduce(tile[1:-1, 1:-1].sum())
if grid.rank == 0:
    print(f"mean temperature {total / side**2:.8f}")
