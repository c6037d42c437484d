/* Groups come in more shapes than could be kept or decided, so similar ones share a decision, and
 * the decisions share a table of fixed size. */
#include "select/selector.h"

#include <stdlib.h>

enum { SLOT_BITS = 12, EXACT_COUNT_BITS = 2 };

struct group_decision {
    struct comm_shape shape;
    coll_op op;
    struct decision decision;
};

static int rounded_up(int count)
{
    const int step = 1 << max_int(0, bit_length(count) - EXACT_COUNT_BITS);
    return (int)min64(round_up(count, step), INT32_MAX);
}

/* Any parameters suit any counts, but for a torus, a rule, and the order of a sum. */
static struct comm_shape shape_to_decide_for(const struct selector *selector,
                                             struct comm_shape shape, unsigned demands)
{
    const coll_profile *profile = &selector->policy.profile;
    shape.shared = selector->shape.shared;
    shape.single_copy = selector->shape.single_copy;
    if (demands || profile->rule_count || profile->machine.torus.dimensions)
        return shape;
    shape.regular = false;
    shape.ranks = rounded_up(shape.ranks);
    shape.nodes = rounded_up(shape.nodes);
    shape.per_node = rounded_up(shape.per_node);
    return shape;
}

const struct decision *selector_choose_for_group(const struct selector *selector,
                                                 struct group_decision **table,
                                                 const struct comm_shape *shape, coll_op op,
                                                 int64_t bytes, const coll_reducer *reducer)
{
    static _Thread_local struct group_decision spare; /* used if memory runs out */
    if (!*table)
        *table = calloc(1 << SLOT_BITS, sizeof **table);
    const unsigned demands = reducer ? demands_under(&selector->policy, reducer->demands) : 0;
    const struct comm_shape like = shape_to_decide_for(selector, *shape, demands);
    const uint64_t key =
        (((uint64_t)like.ranks * 65599 + like.nodes) * 4099 + like.per_node) << 20 ^
        (uint64_t)size_class(similar_sizes(&like, op, bytes).least) << 11 ^ demands << 5 ^ op;
    struct group_decision *slot = *table ? &(*table)[mix_bits(key) >> (64 - SLOT_BITS)] : &spare;
    if (slot == &spare || slot->shape.ranks != like.ranks || slot->shape.nodes != like.nodes ||
        slot->shape.per_node != like.per_node || slot->shape.regular != like.regular ||
        slot->op != op || slot->decision.demands != demands || bytes < slot->decision.bytes.least ||
        bytes > slot->decision.bytes.most)
        *slot = (struct group_decision){
            like, op,
            decide_in_full(&selector->policy, &like, op, bytes, spread_to_all(&like), demands)};
    return &slot->decision;
}
