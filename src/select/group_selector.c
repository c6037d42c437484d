/* Groups come in more shapes than could be kept, so their decisions share a table of fixed size. */
#include "select/selector.h"

#include <stdlib.h>

enum { SLOTS = 256 };

struct group_decision {
    struct comm_shape shape;
    struct decision decision;
};

const struct decision *selector_choose_for_group(const struct selector *selector,
                                                 struct group_decision **table,
                                                 const struct comm_shape *shape, int64_t bytes)
{
    static _Thread_local struct group_decision spare; /* used if memory runs out */
    if (!*table)
        *table = calloc(SLOTS, sizeof **table);
    const unsigned hash = ((size_class(bytes) * 131U + shape->per_node) * 37U + shape->nodes) * 6U;
    struct group_decision *slot = *table ? &(*table)[(hash + shape->ranks) % SLOTS] : &spare;
    if (slot == &spare || slot->shape.ranks != shape->ranks || slot->shape.nodes != shape->nodes ||
        slot->shape.per_node != shape->per_node || bytes < slot->decision.bytes.least ||
        bytes > slot->decision.bytes.most)
        *slot = (struct group_decision){*shape,
                                        decide(&selector->policy, shape, COLL_OP_MULTICAST, bytes)};
    return &slot->decision;
}
