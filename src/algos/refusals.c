#include "algos/refusals.h"

#include <stddef.h>

const char *needs_shared_memory(const struct cost_input *call)
{
    if (call->shape.nodes > 1)
        return "the ranks are on several nodes";
    return call->shape.shared ? NULL : "shared memory is not available";
}

const char *needs_single_copy(const struct cost_input *call)
{
    const char *refusal = needs_shared_memory(call);
    return refusal || call->shape.single_copy ? refusal : "cross-process copies are not permitted";
}

const char *needs_two_levels(const struct cost_input *call)
{
    if (call->shape.nodes == 1)
        return "the ranks are on one node";
    return call->shape.per_node == 1 ? "each node has one rank" : NULL;
}

const char *needs_consecutive_nodes(const struct cost_input *call)
{
    const char *reason = needs_two_levels(call);
    return reason || call->shape.blocked ? reason : "a node's ranks are not consecutive";
}

const char *needs_torus(const struct cost_input *call)
{
    if (call->machine->torus.dimensions == 0)
        return "no torus is given by COLL_TORUS or the profile";
    if (!on_torus(call))
        return "the nodes do not fill the torus";
    return call->shape.per_node > 1 ? "nodes have several ranks, so two-level applies it" : NULL;
}
