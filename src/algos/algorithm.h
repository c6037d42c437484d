/* An algorithm is a pure description: when it applies, what it costs, and one rank's rounds. */
#ifndef COLL_ALGOS_ALGORITHM_H
#define COLL_ALGOS_ALGORITHM_H

#include "algos/cost.h"
#include "base/arith.h"
#include "plan/plan.h"
#include "reduce/reducer.h"
#include "route/routing.h"

#define MAX_SEGMENT GIB
enum { MAX_PEER_WINDOW = 1 << 16 };

/* The values that a param may take. Both are 0 for a param that the algorithm does not have. */
struct param_range {
    int64_t least, most;
};

/* A prediction for the slowest rank. */
struct estimate {
    struct cost cost;
    /* A broadcast's data arrives in `batches` (0 counts as 1), the first of them after `lead`. */
    int64_t batches;
    struct cost lead;
    int64_t pieces; /* the separate regions in each batch; 0 counts as 1 */
};

/* What the two-level broadcast may use an algorithm for. */
enum role { ROLE_BETWEEN_NODES = 1, ROLE_WITHIN_NODE = 2 };

struct algorithm {
    const char *name, *summary;
    struct param_range params[PARAM_COUNT];
    unsigned roles;
    enum node_path path; /* if it is a single step through shared memory */
    bool stays_in_node;  /* it is several such steps, and sends no messages */

    bool is_direct; /* each block is a message to its owner, so a long call needs no plan */

    /* Why it cannot run in this job at any size, or NULL if it can. May itself be NULL. */
    const char *(*refusal)(const struct cost_input *call);
    /* Which of DEMAND_ORDER and DEMAND_BRACKETS a reduction meets. May be NULL, for neither. */
    unsigned (*keeps)(const struct cost_input *call, const struct params *params);
    struct estimate (*estimate)(const struct cost_input *call, const struct params *params);
    /* Sets the plan's state, and whichever differ from: round 0 only, window 1, no scratch.
     * May be NULL. */
    void (*prepare)(struct plan *plan);
    /* Appends the steps of a round from first_round to end_round - 1. */
    void (*emit)(const struct plan *plan, int index, struct round *round);
    /* Takes the place of rounds where the traffic depends on the data. */
    struct routing (*routing)(const struct cost_input *call, const struct params *params);
};

static inline bool algorithm_is_native(const struct algorithm *algorithm)
{
    return !algorithm->emit && !algorithm->routing;
}

static inline bool algorithm_needs_only_memory(const struct algorithm *algorithm)
{
    return algorithm->path || algorithm->stays_in_node;
}

static inline unsigned algorithm_keeps(const struct algorithm *algorithm,
                                       const struct cost_input *call, const struct params *params)
{
    return algorithm->keeps ? algorithm->keeps(call, params) : 0;
}

/* The table of all algorithms. NULL past the last. */
const struct algorithm *algorithm_at(coll_op op, int index);
/* The algorithm that PARAM_BETWEEN or PARAM_WITHIN names: its index plus one. */
const struct algorithm *algorithm_in_param(const struct params *params, enum param param);

const char *algorithm_refusal(const struct algorithm *algorithm, const struct cost_input *call);
/* The range of a param, given the params before it. */
struct param_range algorithm_param_range(const struct algorithm *algorithm,
                                         const struct params *params, enum param param);
void algorithm_prepare(const struct algorithm *algorithm, const struct params *params,
                       const struct problem *problem, struct plan *plan);

#endif
