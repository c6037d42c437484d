/* Runs all ranks' rounds of one call symbolically, and reports the first rule that they break.
 * It checks the case that it is given; it is not a proof for others. */
#ifndef COLL_PLAN_CHECK_CHECK_H
#define COLL_PLAN_CHECK_CHECK_H

#include "plan/plan.h"

enum violation {
    VIOLATION_NONE,
    VIOLATION_WINDOW,     /* out of range, or not the same on all ranks */
    VIOLATION_PEER,       /* not another rank, or for a node step not on this node */
    VIOLATION_BOUNDS,     /* a region outside its buffer, such as the declared scratch */
    VIOLATION_READ_ONLY,  /* a write to the input, or to a broadcast's buffer on the root */
    VIOLATION_OVERLAP,    /* with an operation that may still be in flight */
    VIOLATION_UNMATCHED,  /* a send or receive with no partner in its round: a possible deadlock */
    VIOLATION_ORDER,      /* a pair's messages, taken in order, differ in size */
    VIOLATION_NODE_STEPS, /* ranks of a node differ in their steps through shared memory */
    VIOLATION_UNDEFINED,  /* bytes are read before anything wrote them */
    VIOLATION_WRONG_DATA, /* an output byte is missing, or came from the wrong place */
    CHECK_TOO_LARGE       /* the case was not checked, for lack of memory */
};

struct verdict {
    enum violation violation;
    char text[192];
    int64_t steps;
};

/* Fills in the plan of problem->rank. */
typedef void plan_maker(const void *context, const struct problem *problem, struct plan *plan);

/* problem->rank is ignored. A reduction is run twice, the second time in place. */
struct verdict check_plans(const struct problem *problem, plan_maker *make, const void *context);
/* Checks only the root and `samples` evenly spaced ranks: each of their steps alone, and some of
 * their messages against the peers' rounds. It does not follow the data. */
struct verdict check_sampled_plans(const struct problem *problem, int samples, plan_maker *make,
                                   const void *context);

#endif
