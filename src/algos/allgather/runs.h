/* An allgather's output holds every rank's block in order, and its algorithms move runs of them.
 * A barrier is an allgather whose messages are all empty. */
#ifndef COLL_ALGOS_ALLGATHER_RUNS_H
#define COLL_ALGOS_ALLGATHER_RUNS_H

#include "algos/algorithm.h"

/* Blocks first..end-1 of the output. */
static inline struct region run_of(const struct plan *plan, int64_t first, int64_t end)
{
    const int64_t *starts = plan->problem.starts;
    if (!starts)
        return blocks(plan, BUFFER_OUTPUT, first, end - first);
    return (struct region){BUFFER_OUTPUT, starts[first], starts[end] - starts[first]};
}

static inline struct region own_input(const struct plan *plan)
{
    const int rank = plan->problem.rank;
    return (struct region){BUFFER_INPUT, 0, run_of(plan, rank, rank + 1).bytes};
}

/* A rank's own block leaves from the input, so it need not wait to be copied. */
static inline struct region run_to_send(const struct plan *plan, int64_t first, int64_t end)
{
    const bool own = first == plan->problem.rank && end == first + 1;
    return own ? own_input(plan) : run_of(plan, first, end);
}

static inline void copy_own_input(const struct plan *plan, struct round *round)
{
    round_copy(round, own_input(plan), run_of(plan, plan->problem.rank, plan->problem.rank + 1));
}

/* Those that take part in Bruck's algorithm, each for a run of ranks that it is the first of. */
struct parties {
    int count, own;
    const int *first; /* by party, and one more; NULL if each is one rank */
};

void bruck_emit_step(const struct plan *plan, struct parties parties, int step,
                     struct round *round);

#endif
