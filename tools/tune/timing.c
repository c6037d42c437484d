#include "tune/timing.h"

#include "base/arith.h"

#include <stdbool.h>
#include <stdlib.h>

/* A simulation has no noise to average out. */
enum { BATCHES = COLL_SIMULATED ? 1 : 7, MAX_REPEATS = COLL_SIMULATED ? 2 : 20000 };
static const double BATCH_SECONDS = 0.004, SLOW_SECONDS = 0.1;

static double run_batch(MPI_Comm comm, action *act, void *context, int64_t bytes, int repeats)
{
    MPI_Barrier(comm);
    const double mine = act(context, bytes, repeats) / repeats;
    double slowest = 0;
    MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, comm);
    return slowest;
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int64_t time_action(MPI_Comm comm, action *act, void *context, int64_t bytes)
{
    /* The first batch meets cold pages and connections. */
    if (!COLL_SIMULATED)
        run_batch(comm, act, context, bytes, 2);
    double seconds[BATCHES] = {run_batch(comm, act, context, bytes, 2)};
    const int batches = COLL_SIMULATED || seconds[0] > SLOW_SECONDS ? 0 : BATCHES;
    const int repeats =
        (int)min64(MAX_REPEATS, 2 + 2 * (int64_t)(BATCH_SECONDS / 2 / (seconds[0] + 1e-9)));
    for (int i = 0; i < batches; i++)
        seconds[i] = run_batch(comm, act, context, bytes, repeats);
    qsort(seconds, batches, sizeof *seconds, ascending);
    return (int64_t)(seconds[batches / 2] * 1e12 + 0.5);
}

int64_t rate_of(int64_t bytes, int64_t picoseconds)
{
    const double rate = (double)bytes * 1e12 / (double)max64(picoseconds, 1);
    return rate < 1e15 ? (int64_t)(rate + 0.5) : (int64_t)1e15;
}

int64_t fit_rate(int64_t bytes, int64_t part, int64_t whole)
{
    enum { NOISE = 16 };
    return bytes > 0 && part > whole / NOISE ? rate_of(bytes, part) : FIT_FAILED;
}

MPI_Comm subset_of_world(bool inside, int first)
{
    int rank = 0;
    MPI_Comm subset = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, inside ? 0 : MPI_UNDEFINED, rank == first ? 0 : rank + 1,
                   &subset);
    return subset;
}
