#include "call/observing.h"

#include "call/comparison.h"

const struct decision *native_decision(coll_op op)
{
    static _Thread_local struct decision native;
    int index = 0;
    while (!algorithm_is_native(algorithm_at(op, index)))
        index++;
    native.choice = (struct choice){.algorithm = algorithm_at(op, index), .index = index};
    return &native;
}

/* No selector's decision is for no sizes. */
static enum reason reason_for(const struct decision *decision)
{
    return !algorithm_is_native(decision->choice.algorithm) ? REASON_NONE
           : decision->bytes.most == 0                      ? REASON_SET_UP_FAILED
           : decision->forced                               ? REASON_FORCED
                                                            : REASON_CHOSEN;
}

const struct decision *observe_decision(coll_comm *comm, int64_t bytes,
                                        const struct decision *decision)
{
    struct observation *observation = observation_of_thread();
    observation->key.algorithm = decision->choice.index;
    observation->key.reason = reason_for(decision);
    observation_set_size(observation, bytes, comm->size);
    return comparison_takes_mpi(comm, observation) ? native_decision(observation->key.op)
                                                   : decision;
}
