"""Runs the steps in a file with mpi4py and prints a digest of every rank's results."""

import base64
import hashlib
import json
import sys

import numpy as np
from mpi4py import MPI

TYPES = {"Int32Array": np.int32, "Float64Array": np.float64, "Uint8Array": np.uint8}
OPS = {"sum": MPI.SUM, "min": MPI.MIN, "max": MPI.MAX}

world = MPI.COMM_WORLD
grid = world.Create_cart(MPI.Compute_dims(world.size, 2), reorder=False)
communicators = [world.Dup(), world.Split(world.rank % 2, -world.rank), grid]


def run(step):
    comm, name, op = communicators[step["communicator"]], step["name"], OPS[step["op"]]
    rank, size, root = comm.rank, comm.size, step["root"] % comm.size
    parts = [np.frombuffer(base64.b64decode(part), TYPES[step["type"]]) for part in step["inputs"][rank][:size]]
    one, many = parts[0].copy(), np.concatenate(parts)
    out, outs = np.empty_like(one), np.empty_like(many)
    call, result = {
        "barrier": (comm.Barrier, None),
        "broadcast": (lambda: comm.Bcast(one, root), one),
        "scatter": (lambda: comm.Scatter(many, out, root), out),
        "gather": (lambda: comm.Gather(one, outs, root), outs if rank == root else None),
        "allgather": (lambda: comm.Allgather(one, outs), outs),
        "alltoall": (lambda: comm.Alltoall(many, outs), outs),
        "reduce": (lambda: comm.Reduce(one, out, op, root), out if rank == root else None),
        "allreduce": (lambda: comm.Allreduce(one, out, op), out),
        "reduceScatter": (lambda: comm.Reduce_scatter_block(many, out, op), out),
        "scan": (lambda: comm.Scan(one, out, op), out),
        "exscan": (lambda: comm.Exscan(one, out, op), out if rank > 0 else None),
        "shift": (
            lambda: comm.Sendrecv(one, (rank + root) % size, step["tag"], out, (rank - root) % size, step["tag"]),
            out,
        ),
    }[name]
    call()
    return b"" if result is None else result.tobytes()


with open(sys.argv[1]) as file:
    digest = hashlib.sha256(b"".join(map(run, json.load(file)))).hexdigest()
digests = world.gather(digest)
if digests:
    print(*digests)
