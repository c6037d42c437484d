#include "algos/table.h"

static const struct {
    coll_op op;
    const struct algorithm *algorithm;
} table[] = {
#define ALGORITHM(op, symbol) {op, &(symbol)},
#include "algos/table.def"
#undef ALGORITHM
};

/* A group has no MPI communicator, and the only step that it can take through shared memory is a
 * broadcast. A barrier has next to no bytes. */
static bool serves(const struct algorithm *algorithm, coll_op op)
{
    if (operations[op].beyond_mpi)
        return (has_one_buffer(op) || !algorithm_needs_only_memory(algorithm)) &&
               !algorithm_is_native(algorithm);
    return has_buffers(op) || algorithm->path <= PATH_INLINE;
}

const struct algorithm *algorithm_at(coll_op op, int index)
{
    for (int i = 0; (unsigned)op < OP_COUNT && i < COUNT_OF(table); i++)
        if (table[i].op == family_of(op) && serves(table[i].algorithm, op) && index-- == 0)
            return table[i].algorithm;
    return NULL;
}

const struct algorithm *algorithm_in_param(const struct params *params, enum param param)
{
    return params->value[param] ? algorithm_at(COLL_OP_BCAST, (int)params->value[param] - 1) : NULL;
}

const char *algorithm_refusal(const struct algorithm *algorithm, const struct cost_input *call)
{
    if (call->demands & DEMAND_MESSAGES && algorithm_needs_only_memory(algorithm))
        return "the elements are too large for shared memory";
    if (call->demands & DEMAND_MEMORY && !algorithm_needs_only_memory(algorithm))
        return "it needs messages";
    if (call->demands & DEMAND_OWN_KERNEL && algorithm_is_native(algorithm))
        return "the MPI does not have this arithmetic";
    return algorithm->refusal ? algorithm->refusal(call) : NULL;
}

struct param_range algorithm_param_range(const struct algorithm *algorithm,
                                         const struct params *params, enum param param)
{
    if (!algorithm->params[PARAM_BETWEEN].most || param <= PARAM_WITHIN)
        return algorithm->params[param];
    const struct algorithm *part =
        algorithm_in_param(params, param >= PARAM_RADIX ? PARAM_BETWEEN : PARAM_WITHIN);
    const enum param own = param == PARAM_NODE_RADIX ? PARAM_RADIX
                           : param == PARAM_NODE_HOP ? PARAM_HOP
                                                     : param;
    return part ? part->params[own] : (struct param_range){0};
}

void algorithm_prepare(const struct algorithm *algorithm, const struct params *params,
                       const struct problem *problem, struct plan *plan)
{
    plan->problem = *problem;
    plan->params = *params;
    plan->emit = algorithm->emit;
    plan->path = algorithm->path;
    plan->first_round = 0;
    plan->end_round = 1;
    plan->window = 1;
    plan->scratch_bytes = 0;
    if (algorithm->prepare)
        algorithm->prepare(plan);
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
