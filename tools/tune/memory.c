/* Fits the model of local copies, and of coll's own paths through shared memory. */
#include "tune/timing.h"
#include "tune/tune.h"

#include <coll/collectives.h>

#include <string.h>

enum { COPIES = 64 };

static double copy_runs(void *context, int64_t bytes, int repeats)
{
    const struct tuner *tuner = context;
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++)
        for (int64_t run = 0; run < COPIES; run++)
            copy(tuner->receive + run * bytes, tuner->send + run * bytes, bytes);
    return MPI_Wtime() - start;
}

static double sum_runs(void *context, int64_t bytes, int repeats)
{
    const struct tuner *tuner = context;
    const coll_reducer *sum = coll_reducer_of(COLL_SUM, COLL_DOUBLE);
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++)
        reducer_combine(sum, tuner->receive, tuner->receive, tuner->send, bytes);
    return MPI_Wtime() - start;
}

void measure_copies(struct tuner *tuner)
{
    struct machine *machine = &tuner->profile->machine;
    if (tuner->comm->rank == 0) {
        const int64_t small = 8, large = 4 * KIB;
        const int64_t small_time = time_action(MPI_COMM_SELF, copy_runs, tuner, small) / COPIES;
        const int64_t large_time = time_action(MPI_COMM_SELF, copy_runs, tuner, large) / COPIES;
        machine->copy_bandwidth = fit_rate(large - small, large_time - small_time, large_time);
        machine->copy_overhead =
            machine->copy_bandwidth == FIT_FAILED
                ? FIT_FAILED
                : max64(0, small_time - time_at_rate(small, machine->copy_bandwidth));
        const int64_t summed = COPIES * large;
        memset(tuner->send, 0, summed);
        memset(tuner->receive, 0, summed);
        machine->combine_bandwidth =
            rate_of(summed, time_action(MPI_COMM_SELF, sum_runs, tuner, summed));
    }
    share_machine(tuner, 0);
}

struct duo {
    coll_comm *comm;
    unsigned char *buffer;
};

static double bounce(void *context, int64_t bytes, int repeats)
{
    const struct duo *duo = context;
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++)
        coll_bcast(duo->buffer, bytes, i % 2, duo->comm);
    return MPI_Wtime() - start;
}

/* Draws a line through two sizes around those that a path is for. Each rank copies `share`ths. */
static void fit_path(struct duo *duo, const char *path, int64_t small, int64_t large, int shares,
                     int64_t *latency, int64_t *bandwidth)
{
    if (coll_comm_force(duo->comm, COLL_OP_BCAST, path) != COLL_OK)
        return;
    const int64_t small_time = time_action(duo->comm->endpoint.mpi, bounce, duo, small);
    const int64_t large_time = time_action(duo->comm->endpoint.mpi, bounce, duo, large);
    *bandwidth = fit_rate((large - small) / shares, large_time - small_time, large_time);
    *latency = *bandwidth == FIT_FAILED
                   ? FIT_FAILED
                   : max64(small_time - time_at_rate(small / shares, *bandwidth), small_time / 8);
}

void measure_shared_memory(struct tuner *tuner)
{
    int first = 0, second = 0;
    pair_within_node(tuner, &first, &second);
    if (first == second || !tuner->comm->selector->shape.shared)
        return;
    struct shared_memory *shm = &tuner->profile->machine.shm;
    struct duo duo = {.buffer = tuner->send};
    MPI_Comm pair =
        subset_of_world(tuner->comm->rank == first || tuner->comm->rank == second, first);
    if (pair != MPI_COMM_NULL && coll_comm_create(pair, &duo.comm) == COLL_OK) {
        fit_path(&duo, "shm-inline", 8, KIB, 1, &shm->latency, &shm->inline_bandwidth);
        fit_path(&duo, "shm-pipeline", 256, 128 * KIB, 1, &shm->pipeline_latency,
                 &shm->pipeline_bandwidth);
        fit_path(&duo, "shm-single-copy", 16 * KIB, MIB, 2, &shm->single_copy_latency,
                 &shm->single_copy_bandwidth);
        coll_comm_free(duo.comm);
    }
    if (pair != MPI_COMM_NULL)
        MPI_Comm_free(&pair);
    share_machine(tuner, first);
}
