/* The terms that the algorithms' closed-form costs are built from. */
#ifndef COLL_ALGOS_COST_H
#define COLL_ALGOS_COST_H

#include "algos/cost_arith.h"
#include "algos/traffic.h"

/* Local copies of `bytes` in all, made in `runs` pieces. */
struct cost cost_copy(const struct cost_input *call, int64_t bytes, int64_t runs);

/* Of taking whichever of two paths through shared memory is timed as the faster. */
struct cost cost_of_timing(const struct cost_input *call, struct cost pipeline,
                           struct cost single_copy);

/* The link that the call's slowest messages take. */
const struct link *link_of(const struct cost_input *call);

/* What one message costs. */
struct message {
    struct cost end;    /* the time of the sender, and again of the receiver */
    struct cost flight; /* the time between the two, on an idle link */
    struct cost port;   /* the time for which it fills the port that a node's ranks share */
    bool eager;
};

struct message message_cost(const struct cost_input *call, const struct link *link, int64_t bytes,
                            struct traffic traffic);

/* From the first of `count` sends until the last is received, while `busy` ranks do the same. */
struct cost cost_fan_out(const struct cost_input *call, struct message message, int count,
                         int busy);

/* Every rank sends `bytes` to, and receives them from, `near` peers on its node and `far` others.
 */
struct cost cost_exchange(const struct cost_input *call, int near, int far, int64_t bytes,
                          struct traffic traffic);

#endif
