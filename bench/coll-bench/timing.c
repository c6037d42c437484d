#include "timing.h"

#include "statistics.h"

#include "base/arith.h"

#include <math.h>
#include <stdlib.h>

enum { BATCHES = 10, CALLS_PER_WARMUP_CALL = 10, LEAST_AUTOMATIC_CALLS = 4 };
#define SECONDS_PER_SIZE 0.2

const int percents[PERCENTILES] = {50, 90, 99};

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
        for (int side = 0; side < side_count(options, work); side++)
            time_calls(options, work, (struct batch){side, number, number + 1, 0, NULL});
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

static double seconds_over_ranks(double seconds, MPI_Op combine)
{
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, combine, MPI_COMM_WORLD);
    return seconds;
}

/* Of each rank's mean. Ranks that sat out every call do not count. */
static struct latency spread_over_ranks(int64_t own_ns, int64_t own_calls)
{
    const bool counts = own_calls > 0;
    const double mean = counts ? to_seconds(own_ns) / (double)own_calls : 0;
    const double sum = seconds_over_ranks(mean, MPI_SUM);
    struct latency spread = {.typical = sum / (double)over_ranks(counts, MPI_SUM)};
    spread.min = seconds_over_ranks(counts ? mean : INFINITY, MPI_MIN);
    spread.max = seconds_over_ranks(mean, MPI_MAX);
    return spread;
}

static struct latency time_like_osu(const struct options *options, struct workload *work,
                                    struct batch batch)
{
    const struct totals totals = time_calls(options, work, batch);
    return spread_over_ranks(totals.own_ns, totals.own_calls);
}

static struct overlap time_overlap(const struct options *options, struct workload *work,
                                   enum side side, int64_t calls)
{
    struct batch batch = {.side = side, .end = calls};
    struct overlap result = {.pure = time_like_osu(options, work, batch).typical};
    batch.sleep_ns = llround(1e9 * result.pure);
    const struct totals totals = time_calls(options, work, batch);
    result.overall = spread_over_ranks(totals.own_ns, totals.own_calls);
    result.slept = spread_over_ranks(totals.slept_ns, totals.own_calls).typical;
    const double exposed = result.overall.typical - result.slept;
    result.hidden_share = exposed < result.pure ? 1 - exposed / result.pure : 0;
    return result;
}

static struct latency median_and_range(double *seconds, int count)
{
    const double typical = median(seconds, count);
    return (struct latency){.typical = typical, .min = seconds[0], .max = seconds[count - 1]};
}

/* A machine's speed drifts, so the sides take turns, and alternate in going first. */
static void time_sides_in_turn(const struct options *options, struct workload *work,
                               double *const *samples, struct measurement *result)
{
    const int batches = (int)min64(result->iterations, BATCHES), sides = side_count(options, work);
    double seconds[SIDES][BATCHES] = {{0}};
    for (int batch = 0; batch < batches; batch++) {
        const int64_t first = part_start(result->iterations, batches, batch);
        const int64_t end = part_start(result->iterations, batches, batch + 1);
        for (int turn = 0; turn < sides; turn++) {
            const enum side side = (batch + turn) % sides;
            const struct totals totals =
                time_calls(options, work, (struct batch){side, first, end, 0, samples[side]});
            seconds[side][batch] = to_seconds(totals.slowest_ns) / (double)(end - first);
        }
    }
    for (int side = 0; side < sides; side++)
        result->latencies[side] = median_and_range(seconds[side], batches);
}

static void time_latencies(const struct options *options, struct workload *work,
                           struct measurement *result)
{
    const int64_t calls = result->iterations;
    const int sampled_sides = options->percentiles ? side_count(options, work) : 0;
    double *samples[SIDES] = {NULL};
    for (int side = 0; side < sampled_sides; side++)
        samples[side] = allocate_zeroed(calls, sizeof(double));
    if (options->compare)
        time_sides_in_turn(options, work, samples, result);
    else
        result->latencies[SIDE_COLL] = time_like_osu(
            options, work, (struct batch){.end = calls, .samples = samples[SIDE_COLL]});
    for (int side = 0; side < sampled_sides; side++) {
        for (int i = 0; i < PERCENTILES; i++)
            result->latencies[side].percentiles[i] = percentile(samples[side], calls, percents[i]);
        free(samples[side]);
    }
}

struct measurement measure(const struct options *options, struct workload *work, int64_t bytes)
{
    workload_set_size(work, bytes);
    const struct footprint footprint = options->operation->footprint(work, bytes);
    work->send_bytes = (size_t)footprint.send;
    work->receive_bytes = (size_t)footprint.receive;
    if (options->operation->lay_out)
        options->operation->lay_out(work);
    struct measurement result = {
        .bytes = bytes, .sides = side_count(options, work), .iterations = warm_up(options, work)};
    if (options->overlap)
        for (int side = 0; side < side_count(options, work); side++)
            result.overlaps[side] = time_overlap(options, work, side, result.iterations);
    else
        time_latencies(options, work, &result);
    result.algorithm = options->operation->features & NEEDS_PRELOAD
                           ? "preload"
                           : coll_comm_last_algorithm(work->comm);
    result.gpu_path = work->device ? coll_comm_last_gpu_path(work->comm) : NULL;
    if (options->validate)
        result.wrong = any_result_is_wrong(options, work, result.iterations);
    return result;
}
