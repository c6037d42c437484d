#include "timing.h"

#include "base/arith.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 10, CALLS_PER_WARMUP_CALL = 10, LEAST_AUTOMATIC_CALLS = 4 };
#define SECONDS_PER_SIZE 0.2
/* Long enough for an allreduce to reach every rank of a node. */
#define START_DELAY_NS 10000

enum side { SIDE_COLL, SIDE_MPI, SIDES };

static int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static double to_seconds(int64_t nanoseconds)
{
    return 1e-9 * (double)nanoseconds;
}

static int64_t over_ranks(int64_t value, MPI_Op combine)
{
    PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, combine, MPI_COMM_WORLD);
    return value;
}

/* Ranks leave a barrier further apart than a small call takes, and the early ones would count the
 * gap as latency. On one node they share a clock, so they can wait for the same instant. */
static void line_up(const struct workload *work)
{
    if (COLL_SIMULATED || coll_comm_node_count(work->comm) > 1) {
        PMPI_Barrier(MPI_COMM_WORLD);
        return;
    }
    const int64_t last_arrival = over_ranks(now_ns(), MPI_MAX);
    /* A container can shift a rank's clock: never wait longer than the delay. */
    const int64_t start = min64(last_arrival, now_ns()) + START_DELAY_NS;
    while (now_ns() < start)
        continue;
}

static void write_input(const struct operation *operation, struct workload *work)
{
    work->generation++;
    operation->write_input(work);
}

/* The other ranks may be waiting in the call, so a failure cannot be agreed on. */
static void call(const struct operation *operation, const struct workload *work, enum side side)
{
    if (side == SIDE_MPI) {
        operation->call_mpi(work);
    } else if (operation->call_coll(work) != COLL_OK) {
        fprintf(stderr, "coll-bench: %s of %zu bytes failed on rank %d: %s\n", operation->name,
                work->bytes, work->rank, coll_last_error());
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

/* Sums over calls, of this rank's time and of the time of each call's slowest rank. */
struct totals {
    int64_t own_ns, slowest_ns;
};

/* Times calls number `first` up to `end`. The number decides the root. */
static struct totals time_calls(const struct options *options, struct workload *work,
                                enum side side, int64_t first, int64_t end)
{
    struct totals totals = {0};
    for (int64_t number = first; number < end; number++) {
        work->root = options->rotate_root ? (int)(number % work->ranks) : 0;
        if (options->rewrite)
            write_input(options->operation, work);
        line_up(work);
        const int64_t start = now_ns();
        call(options->operation, work, side);
        const int64_t elapsed = now_ns() - start;
        totals.own_ns += elapsed;
        /* This also keeps a fast rank from rewriting while a slow one is still on the clock. */
        totals.slowest_ns += over_ranks(elapsed, MPI_MAX);
    }
    return totals;
}

/* OSU's numbers. A simulation has no noise to average out, and each call is slow to simulate. */
static int64_t usual_calls(size_t bytes)
{
    if (COLL_SIMULATED)
        return BATCHES;
    return bytes <= 8 * KIB ? 1000 : 100;
}

/* Returns how many calls of each side to time. The quickest warm-up call sets the pace, since the
 * first ones pay for connections and cold caches. */
static int64_t warm_up(const struct options *options, struct workload *work)
{
    const int64_t usual = usual_calls(work->bytes);
    const bool automatic = options->warmup == AUTOMATIC;
    const int64_t calls = automatic ? usual / CALLS_PER_WARMUP_CALL : options->warmup;
    double spent = 0, quickest = SECONDS_PER_SIZE / (double)usual;
    for (int64_t number = 0; number < calls; number++) {
        const int64_t start = now_ns();
        time_calls(options, work, SIDE_COLL, number, number + 1);
        if (options->compare)
            time_calls(options, work, SIDE_MPI, number, number + 1);
        const double seconds = to_seconds(over_ranks(now_ns() - start, MPI_MAX));
        if (number == 0 || seconds < quickest)
            quickest = seconds;
        spent += seconds;
        if (automatic && number > 0 && spent > SECONDS_PER_SIZE / CALLS_PER_WARMUP_CALL)
            break;
    }
    if (options->iterations != AUTOMATIC)
        return options->iterations;
    if (quickest * (double)usual <= SECONDS_PER_SIZE)
        return usual;
    return max64((int64_t)(SECONDS_PER_SIZE / quickest), LEAST_AUTOMATIC_CALLS);
}

static void time_like_osu(const struct options *options, struct workload *work,
                          struct measurement *result)
{
    const int64_t own_ns = time_calls(options, work, SIDE_COLL, 0, result->iterations).own_ns;
    const double calls = (double)result->iterations;
    result->coll.typical = to_seconds(over_ranks(own_ns, MPI_SUM)) / work->ranks / calls;
    result->coll.min = to_seconds(over_ranks(own_ns, MPI_MIN)) / calls;
    result->coll.max = to_seconds(over_ranks(own_ns, MPI_MAX)) / calls;
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static struct latency median_and_range(double *seconds, int count)
{
    qsort(seconds, count, sizeof *seconds, ascending);
    return (struct latency){.typical = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
                            .min = seconds[0],
                            .max = seconds[count - 1]};
}

/* A machine's speed drifts, so the sides take turns, and alternate in going first. */
static void time_both_sides(const struct options *options, struct workload *work,
                            struct measurement *result)
{
    const int batches = (int)min64(result->iterations, BATCHES);
    double seconds[SIDES][BATCHES] = {{0}};
    for (int batch = 0; batch < batches; batch++) {
        const int64_t first = part_start(result->iterations, batches, batch);
        const int64_t end = part_start(result->iterations, batches, batch + 1);
        for (int turn = 0; turn < SIDES; turn++) {
            const enum side side = (batch + turn) % SIDES;
            const struct totals totals = time_calls(options, work, side, first, end);
            seconds[side][batch] = to_seconds(totals.slowest_ns) / (double)(end - first);
        }
    }
    result->coll = median_and_range(seconds[SIDE_COLL], batches);
    result->mpi = median_and_range(seconds[SIDE_MPI], batches);
}

/* The calls run back to back with new data and a moving root, so that ranks can overtake each other
 * as in a real program. */
static bool any_result_is_wrong(const struct operation *operation, struct workload *work,
                                int64_t calls)
{
    bool wrong = false;
    for (int64_t number = 0; number < calls; number++) {
        work->root = (int)(number % work->ranks);
        write_input(operation, work);
        call(operation, work, SIDE_COLL);
        wrong |= !operation->result_is_right(work);
    }
    return over_ranks(wrong, MPI_MAX);
}

struct measurement measure(const struct options *options, struct workload *work, int64_t bytes)
{
    workload_set_size(work, bytes);
    struct measurement result = {.bytes = bytes, .iterations = warm_up(options, work)};
    if (options->compare)
        time_both_sides(options, work, &result);
    else
        time_like_osu(options, work, &result);
    result.algorithm = coll_comm_last_algorithm(work->comm);
    if (options->validate)
        result.wrong = any_result_is_wrong(options->operation, work, result.iterations);
    return result;
}
