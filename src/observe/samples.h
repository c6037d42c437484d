/* The times that COLL_COMPARE has measured, and what may be concluded from them. Thread-safe. */
#ifndef COLL_OBSERVE_SAMPLES_H
#define COLL_OBSERVE_SAMPLES_H

#include <coll/model.h>

#include <stdbool.h>
#include <stdint.h>

enum contender { SIDE_COLL, SIDE_MPI, SIDES };

/* A side's first calls in a size range open connections and touch new memory, so do not count. */
enum { WARM_UP_CALLS = 2, FEWEST_SAMPLES = 20 };

enum verdict { VERDICT_TOO_FEW, VERDICT_UNCLEAR, VERDICT_FASTER, VERDICT_SLOWER };

struct finding {
    coll_op op;
    int range;
    int64_t samples[SIDES];
    double mean[SIDES]; /* nanoseconds */
    enum verdict verdict;
    /* Unless there are too few: the MPI's mean over coll's, and its 95% confidence interval. */
    double gain, least_gain, most_gain;
};

void samples_add(coll_op op, int range, enum contender side, int64_t nanoseconds);
/* Finds the next operation and size range that has been compared. *cursor starts at 0. */
bool samples_next(int *cursor, struct finding *finding);

#endif
