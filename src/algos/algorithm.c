#include "algos/table.h"

static const struct {
    coll_op op;
    const struct algorithm *algorithm;
} table[] = {
#define ALGORITHM(op, symbol) {op, &(symbol)},
#include "algos/table.def"
#undef ALGORITHM
};

/* A group has no shared memory and no MPI communicator, and a barrier has next to no bytes. */
static bool serves(const struct algorithm *algorithm, coll_op op)
{
    if (op == COLL_OP_MULTICAST)
        return algorithm->path == PATH_NONE && !algorithm_is_native(algorithm);
    return op != COLL_OP_BARRIER || algorithm->path <= PATH_INLINE;
}

const struct algorithm *algorithm_at(coll_op op, int index)
{
    for (int i = 0; i < COUNT_OF(table); i++)
        if (table[i].op == family_of(op) && serves(table[i].algorithm, op) && index-- == 0)
            return table[i].algorithm;
    return NULL;
}

const struct algorithm *algorithm_in_knob(const struct knobs *knobs, enum knob knob)
{
    return knobs->value[knob] ? algorithm_at(COLL_OP_BCAST, (int)knobs->value[knob] - 1) : NULL;
}

const char *algorithm_refusal(const struct algorithm *algorithm, const struct situation *call)
{
    return algorithm->refusal ? algorithm->refusal(call) : NULL;
}

struct knob_range algorithm_knob_range(const struct algorithm *algorithm, const struct knobs *knobs,
                                       enum knob knob)
{
    if (!algorithm->knobs[KNOB_BETWEEN].most || knob <= KNOB_WITHIN)
        return algorithm->knobs[knob];
    const struct algorithm *part =
        algorithm_in_knob(knobs, knob >= KNOB_RADIX ? KNOB_BETWEEN : KNOB_WITHIN);
    const enum knob own = knob == KNOB_NODE_RADIX ? KNOB_RADIX
                          : knob == KNOB_NODE_HOP ? KNOB_HOP
                                                  : knob;
    return part ? part->knobs[own] : (struct knob_range){0};
}

void algorithm_prepare(const struct algorithm *algorithm, const struct knobs *knobs,
                       const struct problem *problem, struct plan *plan)
{
    plan->problem = *problem;
    plan->knobs = *knobs;
    plan->emit = algorithm->emit;
    plan->path = algorithm->path;
    plan->first_round = 0;
    plan->end_round = 1;
    plan->window = 1;
    plan->scratch_bytes = 0;
    if (algorithm->prepare)
        algorithm->prepare(plan);
}

const char *coll_op_name(coll_op op)
{
    static const char *const names[OP_COUNT] = {"bcast",     "alltoall",  "alltoallv", "exchange",
                                                "allgather", "multicast", "barrier"};
    return (unsigned)op < OP_COUNT ? names[op] : NULL;
}

const char *coll_algorithm_name(coll_op op, int index)
{
    const struct algorithm *algorithm = algorithm_at(op, index);
    return algorithm ? algorithm->name : NULL;
}

const char *coll_algorithm_summary(coll_op op, int index)
{
    const struct algorithm *algorithm = algorithm_at(op, index);
    return algorithm ? algorithm->summary : NULL;
}
