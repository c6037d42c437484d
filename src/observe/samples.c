#include "observe/samples.h"

#include "observe/tally.h"
#include "op/operation.h"

#include <pthread.h>

/* Student's t for 95% and FEWEST_SAMPLES, which errs on the safe side for more. */
#define STANDARD_ERRORS 2.1

struct series {
    int64_t calls, samples;
    double mean, squared_deviations;
};

static struct series cells[OP_COUNT * SIZE_RANGES][SIDES];
static pthread_mutex_t cells_lock = PTHREAD_MUTEX_INITIALIZER;

/* Welford's update. */
void samples_add(coll_op op, int range, enum contender side, int64_t nanoseconds)
{
    const double time = (double)max64(nanoseconds, 1);
    pthread_mutex_lock(&cells_lock);
    struct series *series = &cells[op * SIZE_RANGES + range][side];
    if (++series->calls > WARM_UP_CALLS) {
        const double deviation = time - series->mean;
        series->mean += deviation / (double)++series->samples;
        series->squared_deviations += deviation * (time - series->mean);
    }
    pthread_mutex_unlock(&cells_lock);
}

/* By Newton's method, for a value of at most 2. The library links no libm. */
static double square_root(double value)
{
    double root = 1;
    for (int i = 0; i < 32; i++)
        root = (root + value / root) / 2;
    return root;
}

/* The square of the mean's standard error, relative to the mean. */
static double relative_variance(const struct series *series)
{
    const double samples = (double)series->samples;
    return series->squared_deviations / (samples - 1) / samples / (series->mean * series->mean);
}

/* The relative variances of two independent means add up to that of their ratio. */
static void conclude(const struct series sides[SIDES], struct finding *finding)
{
    const double margin = 1 + STANDARD_ERRORS * square_root(relative_variance(&sides[SIDE_COLL]) +
                                                            relative_variance(&sides[SIDE_MPI]));
    finding->gain = sides[SIDE_MPI].mean / sides[SIDE_COLL].mean;
    finding->least_gain = finding->gain / margin;
    finding->most_gain = finding->gain * margin;
    finding->verdict = finding->least_gain > 1  ? VERDICT_FASTER
                       : finding->most_gain < 1 ? VERDICT_SLOWER
                                                : VERDICT_UNCLEAR;
}

bool samples_next(int *cursor, struct finding *finding)
{
    bool found = false;
    pthread_mutex_lock(&cells_lock);
    for (; !found && *cursor < COUNT_OF(cells); ++*cursor) {
        const struct series *sides = cells[*cursor];
        found = sides[SIDE_COLL].calls || sides[SIDE_MPI].calls;
        *finding = (struct finding){.op = *cursor / SIZE_RANGES,
                                    .range = *cursor % SIZE_RANGES,
                                    .samples = {sides[SIDE_COLL].samples, sides[SIDE_MPI].samples},
                                    .mean = {sides[SIDE_COLL].mean, sides[SIDE_MPI].mean}};
        if (min64(sides[SIDE_COLL].samples, sides[SIDE_MPI].samples) >= FEWEST_SAMPLES)
            conclude(sides, finding);
    }
    pthread_mutex_unlock(&cells_lock);
    return found;
}
