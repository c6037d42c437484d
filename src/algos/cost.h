/* The terms that the algorithms' closed-form costs are built from.
 *
 * All of it is saturating integer arithmetic: ranks must get equal results even if the program has
 * changed the floating-point rounding mode on some of them. */
#ifndef COLL_ALGOS_COST_H
#define COLL_ALGOS_COST_H

#include "algos/traffic.h"

/* Picoseconds on the critical path. */
struct cost {
    int64_t latency, bandwidth, copies;
};

int64_t saturating_product(int64_t a, int64_t b);
int64_t time_at_rate(int64_t bytes, int64_t rate);

static inline int64_t cost_total(struct cost cost)
{
    return cost.latency + cost.bandwidth + cost.copies;
}

struct cost cost_sum(struct cost a, struct cost b);
struct cost cost_max(struct cost a, struct cost b);
/* cost * numerator / denominator */
struct cost cost_scaled(struct cost cost, int64_t numerator, int64_t denominator);

static inline struct cost cost_times(struct cost cost, int64_t times)
{
    return cost_scaled(cost, times, 1);
}

/* Local copies of `bytes` in all, made in `runs` pieces. */
struct cost cost_copy(const struct situation *call, int64_t bytes, int64_t runs);

/* The link that the call's slowest messages take. */
const struct link *link_of(const struct situation *call);

/* What one message costs. */
struct message {
    struct cost end;    /* the time of the sender, and again of the receiver */
    struct cost flight; /* the time between the two, on an idle link */
    struct cost port;   /* the time for which it fills the port that a node's ranks share */
    bool eager;
};

struct message message_cost(const struct situation *call, const struct link *link, int64_t bytes,
                            struct traffic traffic);

/* From the first of `count` sends until the last is received, while `busy` ranks do the same. */
struct cost cost_fan_out(const struct situation *call, struct message message, int count, int busy);

/* Every rank sends `bytes` to, and receives them from, `near` peers on its node and `far` others.
 */
struct cost cost_exchange(const struct situation *call, int near, int far, int64_t bytes,
                          struct traffic traffic);

#endif
