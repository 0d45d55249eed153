"""The loops of launcher/bench/loops.ts in mpi4py. Orders come as bench/suites/collectives/contender.ts describes."""

import sys

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size
folder, arrays = sys.argv[1:]
fresh = arrays == "fresh"


def run(operation, outs, ins, n, rounds):
    out, into = outs[:n], ins[:n]
    peer, turn = size - 1 - rank, int(rank != 0)
    if operation == "pingpong" and rank in (0, size - 1):
        for r in range(rounds):
            if r % 2 == turn:
                comm.Send(out, peer)
            else:
                comm.Recv(np.empty(n) if fresh else into, peer)
    elif operation == "object" and rank in (0, size - 1):
        value = {"id": 7, "name": "task", "done": False, "values": [1.5, 2.5, 3.5]}
        for r in range(rounds):
            if r % 2 == turn:
                comm.send(value, peer)
            else:
                comm.recv(source=peer)
    elif operation == "broadcast":
        for r in range(rounds):
            comm.Bcast((into.copy() if r % size == rank else np.empty(n)) if fresh else into, r % size)
    elif operation == "allreduce":
        for _ in range(rounds):
            comm.Allreduce(out, np.empty(n) if fresh else into)
    elif operation == "alltoall":
        for _ in range(rounds):
            comm.Alltoall(outs, np.empty(n * size) if fresh else ins)
    elif operation == "barrier":
        for _ in range(rounds):
            comm.Barrier()
    elif operation == "reduce":
        for r in range(rounds):
            comm.Reduce(out, into, root=r % size)
    elif operation == "scatter":
        for r in range(rounds):
            comm.Scatter(outs, into, r % size)
    elif operation == "gather":
        for r in range(rounds):
            comm.Gather(out, ins, r % size)
    elif operation == "allgather":
        for _ in range(rounds):
            comm.Allgather(out, ins)
    elif operation == "reduceScatter":
        for _ in range(rounds):
            comm.Reduce_scatter_block(outs, into)
    elif operation == "scan":
        for _ in range(rounds):
            comm.Scan(out, into)
    elif operation == "exscan":
        for _ in range(rounds):
            comm.Exscan(out, into)


def time_rounds(operation, outs, ins, n, rounds):
    comm.Barrier()
    start = MPI.Wtime()
    run(operation, outs, ins, n, rounds)
    return comm.allreduce((MPI.Wtime() - start) * 1e6 / rounds, MPI.MAX)


buffers = {}
for order in open(f"{folder}/{rank}"):
    operation, size_in_bytes, rounds = order.split()
    n, rounds = int(size_in_bytes) // 8, int(rounds)
    if n not in buffers:
        buffers[n] = np.empty(n * size), np.empty(n * size)
    outs, ins = buffers[n]
    outs[:] = ins[:] = rank + 1
    time_rounds(operation, outs, ins, n, 2 + 2 * (rounds // 16))
    microseconds = time_rounds(operation, outs, ins, n, rounds)
    check = comm.allreduce(ins[n - 1])
    if rank == 0:
        print(microseconds, check, flush=True)
