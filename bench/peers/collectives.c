/* The loops of launcher/bench/loops.ts in C. Orders come as bench/suites/collectives/contender.ts describes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define LOOP(name, call) \
  if (!strcmp(operation, name)) \
    for (int round = 0; round < rounds; round++) call

static int rank, size;

static void bounce(int round, double *out, double *in, int n) {
  int last = size - 1;
  if (rank != 0 && rank != last) return;
  if (round % 2 == (rank != 0)) MPI_Send(out, n, MPI_DOUBLE, last - rank, 0, WORLD);
  else MPI_Recv(in, n, MPI_DOUBLE, last - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static double time_rounds(const char *operation, double *out, double *in, int n, int rounds) {
  MPI_Barrier(WORLD);
  double start = MPI_Wtime();
  LOOP("pingpong", bounce(round, out, in, n));
  LOOP("broadcast", MPI_Bcast(in, n, MPI_DOUBLE, round % size, WORLD));
  LOOP("allreduce", MPI_Allreduce(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD));
  LOOP("alltoall", MPI_Alltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD));
  LOOP("barrier", MPI_Barrier(WORLD));
  LOOP("reduce", MPI_Reduce(out, in, n, MPI_DOUBLE, MPI_SUM, round % size, WORLD));
  LOOP("scatter", MPI_Scatter(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, round % size, WORLD));
  LOOP("gather", MPI_Gather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, round % size, WORLD));
  LOOP("allgather", MPI_Allgather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD));
  LOOP("reduceScatter", MPI_Reduce_scatter_block(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD));
  LOOP("scan", MPI_Scan(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD));
  LOOP("exscan", MPI_Exscan(out, in, n, MPI_DOUBLE, MPI_SUM, WORLD));
  double microseconds = (MPI_Wtime() - start) * 1e6 / rounds;
  MPI_Allreduce(MPI_IN_PLACE, &microseconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  return microseconds;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  char path[4096], operation[32];
  snprintf(path, sizeof path, "%s/%d", argv[1], rank);
  FILE *orders = fopen(path, "r");
  double *out = NULL, *in = NULL;
  int bytes, rounds, n = 0;
  while (fscanf(orders, "%31s %d %d", operation, &bytes, &rounds) == 3) {
    if (n != bytes / 8) {
      n = bytes / 8;
      free(out);
      free(in);
      out = malloc((size_t)bytes * size);
      in = malloc((size_t)bytes * size);
    }
    for (size_t i = 0; i < (size_t)n * size; i++) out[i] = in[i] = rank + 1;
    time_rounds(operation, out, in, n, 2 + 2 * (rounds / 16));
    double microseconds = time_rounds(operation, out, in, n, rounds), check;
    MPI_Allreduce(&in[n - 1], &check, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    if (rank == 0) printf("%f %.0f\n", microseconds, check);
    fflush(stdout);
  }
  MPI_Finalize();
}
