#include "select/selector.h"

#include <stdlib.h>

#define LARGEST_MODELLED (1024 * GIB)
enum { LEAST_DISTINCT_SIZE = 64 };

struct cost_input cost_input_of(const struct policy *policy, const struct comm_shape *shape,
                                int64_t bytes)
{
    return (struct cost_input){&policy->profile.machine, *shape, min64(bytes, LARGEST_MODELLED),
                               .spread = spread_to_all(shape)};
}

const char *preference_refusal(const struct preference *preference, const struct machine *machine,
                               const struct comm_shape *shape, coll_op op)
{
    const struct cost_input call = {machine, *shape, 1, .spread = spread_to_all(shape)};
    return preference->given
               ? search_params(op, preference->algorithm, &call, &preference->pinned).refusal
               : NULL;
}

static bool contains(struct interval interval, int64_t value)
{
    return value >= interval.least && value <= interval.most;
}

/* Keeps the side of the edge between `last_below` and the next size that `bytes` is on. */
static void divide(struct interval *sizes, int64_t bytes, int64_t last_below)
{
    if (bytes <= last_below)
        sizes->most = min64(sizes->most, last_below);
    else
        sizes->least = max64(sizes->least, last_below + 1);
}

static const struct rule *find_rule(const struct policy *policy, const struct comm_shape *shape,
                                    coll_op op, int64_t bytes, struct interval *sizes)
{
    const coll_profile *profile = &policy->profile;
    for (const struct rule *rule = profile->rules; rule < profile->rules + profile->rule_count;
         rule++) {
        if (rule->op != op || !contains(rule->ranks, shape->ranks) ||
            !contains(rule->nodes, shape->nodes) ||
            preference_refusal(&rule->preference, &profile->machine, shape, op))
            continue;
        divide(sizes, bytes, rule->bytes.least - 1);
        divide(sizes, bytes, rule->bytes.most);
        if (contains(rule->bytes, bytes))
            return rule;
    }
    return NULL;
}

/* No algorithm made of messages can beat one of them that carries the data once. Nor can it beat
 * shared memory at a sum of all ranks, for which it would copy just as much, and then add. */
static bool beats_any_message(const struct cost_input *call, coll_op op,
                              const struct choice *choice)
{
    const struct link *link = link_of(call);
    const int64_t least = min64(link->latency + 2 * link->overhead, link->rendezvous_latency) +
                          time_at_rate(call->bytes, link->bandwidth);
    return choice->algorithm && algorithm_needs_only_memory(choice->algorithm) &&
           (operations[op].sums == OF_ALL || cost_total(choice->cost) <= least);
}

static struct choice fastest(const struct cost_input *call, coll_op op)
{
    struct choice best = {0};
    const struct algorithm *algorithm = NULL;
    for (int i = 0; (algorithm = algorithm_at(op, i)); i++) {
        if (!algorithm_needs_only_memory(algorithm) && beats_any_message(call, op, &best))
            continue;
        const struct choice choice = search_params(op, i, call, NULL);
        if (!choice.refusal && (!best.algorithm || cost_total(choice.cost) < cost_total(best.cost)))
            best = choice;
    }
    return best;
}

/* Between nodes, the search for a pipeline or a sum takes as long as many calls, and its result
 * changes slowly with the size: hardly at all while that is far below any segment. */
struct interval similar_sizes(const struct comm_shape *shape, coll_op op, int64_t bytes)
{
    const bool is_slow = shape->nodes > 1 && (reduces(op) || has_one_buffer(op));
    if (is_slow && bytes < LEAST_DISTINCT_SIZE)
        return (struct interval){1, LEAST_DISTINCT_SIZE - 1};
    const int shift = !is_slow ? class_shift(bytes) : bit_length(bytes) - (bytes < KIB ? 1 : 3);
    const int64_t within = ((int64_t)1 << shift) - 1;
    return (struct interval){bytes & ~within, bytes | within};
}

struct decision decide_in_full(const struct policy *policy, const struct comm_shape *shape,
                               coll_op op, int64_t bytes, struct spread spread, unsigned demands)
{
    const struct machine *machine = &policy->profile.machine;
    struct decision decision = {
        .bytes = similar_sizes(shape, op, bytes), .spread = spread, .demands = demands};
    divide(&decision.bytes, bytes, machine->network.eager_limit - 1);
    divide(&decision.bytes, bytes, machine->node.eager_limit - 1);

    const struct preference *preference = &policy->forced[op];
    decision.forced = preference->given && !preference_refusal(preference, machine, shape, op);
    if (!decision.forced) {
        decision.rule = find_rule(policy, shape, op, bytes, &decision.bytes);
        preference = decision.rule ? &decision.rule->preference : NULL;
    }
    struct cost_input call = cost_input_of(policy, shape, decision.bytes.least);
    call.spread = spread;
    call.demands = demands;
    if (preference && preference->given)
        decision.choice = search_params(op, preference->algorithm, &call, &preference->pinned);
    /* A right result comes before what was asked for. */
    if (decision.choice.refusal) {
        decision.forced = false;
        decision.rule = NULL;
    }
    if (!decision.choice.algorithm || decision.choice.refusal)
        decision.choice = fastest(&call, op);
    if (decision.choice.algorithm && decision.choice.algorithm->routing)
        decision.routing = decision.choice.algorithm->routing(&call, &decision.choice.params);
    return decision;
}

struct decision decide(const struct policy *policy, const struct comm_shape *shape, coll_op op,
                       int64_t bytes)
{
    return decide_in_full(policy, shape, op, bytes, spread_to_all(shape),
                          reduces(op) ? demands_under(policy, DEMAND_BRACKETS) : 0);
}

static const struct decision *find(const struct selector *selector, coll_op op, int class,
                                   int64_t bytes, struct spread spread, unsigned demands)
{
    const struct decision *known = selector->decided[op][class];
    while (known && !(contains(known->bytes, bytes) && known->demands == demands &&
                      known->spread.peers == spread.peers && known->spread.fanout == spread.fanout))
        known = known->next;
    return known;
}

/* Threads that race keep the same decision twice. */
static const struct decision *keep(struct selector *selector, coll_op op, int class,
                                   const struct decision *decision)
{
    struct decision *kept = malloc(sizeof *kept);
    if (!kept)
        return decision;
    *kept = *decision;
    while (!atomic_compare_exchange_weak(&selector->decided[op][class], &kept->next, kept))
        continue;
    return kept;
}

/* Classes that share a decision find it with the first of them. */
const struct decision *selector_decide(struct selector *selector, coll_op op, int64_t bytes,
                                       struct spread spread, unsigned demands)
{
    static _Thread_local struct decision spare; /* used if memory runs out */
    const int first = size_class(similar_sizes(&selector->shape, op, bytes).least);
    const struct decision *known = find(selector, op, first, bytes, spread, demands);
    if (!known) {
        spare = decide_in_full(&selector->policy, &selector->shape, op, bytes, spread, demands);
        known = keep(selector, op, first, &spare);
    }
    return first == size_class(bytes) ? known : keep(selector, op, size_class(bytes), known);
}

const struct decision *selector_choose_sparse(struct selector *selector, coll_op op, int64_t bytes,
                                              struct spread spread)
{
    const struct decision *known = find(selector, op, size_class(bytes), bytes, spread, 0);
    return known ? known : selector_decide(selector, op, bytes, spread, 0);
}

void selector_forget(struct selector *selector)
{
    for (int op = 0; op < OP_COUNT; op++)
        for (int i = 0; i < SIZE_CLASSES; i++)
            for (struct decision *first; (first = selector->decided[op][i]); free(first))
                selector->decided[op][i] = first->next;
}
