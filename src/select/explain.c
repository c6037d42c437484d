/* The selector's reasoning, for people. */
#include "base/error.h"
#include "base/text.h"
#include "select/forecast.h"

#include <stdlib.h>

struct row {
    struct choice choice;
    struct params_text parameters;
    coll_candidate candidate;
};

struct coll_explanation {
    char reason[256];
    int count;
    struct row rows[];
};

static int by_promise(const void *a, const void *b)
{
    const struct choice *x = &((const struct row *)a)->choice,
                        *y = &((const struct row *)b)->choice;
    const int64_t first = x->refusal ? INT64_MAX : cost_total(x->cost);
    const int64_t second = y->refusal ? INT64_MAX : cost_total(y->cost);
    return first != second ? (first > second) - (first < second) : x->index - y->index;
}

static void publish(struct row *row)
{
    const double second = 1e12;
    const struct cost cost = row->choice.cost;
    row->parameters = params_format(&row->choice.params);
    row->candidate = (coll_candidate){.algorithm = row->choice.algorithm->name,
                                      .parameters = row->parameters.text,
                                      .refusal = row->choice.refusal,
                                      .seconds = (double)cost_total(cost) / second,
                                      .latency_seconds = (double)cost.latency / second,
                                      .bandwidth_seconds = (double)cost.bandwidth / second,
                                      .copy_seconds = (double)cost.copies / second};
}

static void give_reason(const struct decision *decision, char *text, size_t size)
{
    if (decision->forced)
        text_append(text, size, "it is forced");
    else if (decision->rule && decision->rule->preference.given)
        text_append(text, size, "the rule on line %d of the profile names it",
                    decision->rule->line);
    else if (decision->choice.algorithm->keeps &&
             algorithm_needs_only_memory(decision->choice.algorithm))
        text_append(text, size, "the model predicts it to be the fastest through shared memory");
    else
        text_append(text, size, "the model predicts it to be the fastest");
    if (decision->bytes.least < decision->bytes.most)
        text_append(text, size, "; sizes from %s to %s share this decision, made for the first",
                    format_quantity(decision->bytes.least, QUANTITY_BYTES).text,
                    format_quantity(decision->bytes.most, QUANTITY_BYTES).text);
}

static coll_status explain(const struct policy *policy, const struct comm_shape *shape, coll_op op,
                           size_t bytes, struct spread spread, coll_explanation **explanation)
{
    if (!explanation)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the explanation is null");
    if (!coll_op_name(op))
        return FAIL(COLL_ERR_ARGUMENT, "%d is not an operation", (int)op);
    if (bytes < 1 || bytes > INT64_MAX)
        return FAIL(COLL_ERR_ARGUMENT, "no algorithm runs for %zu bytes", bytes);
    int count = 0;
    while (algorithm_at(op, count))
        count++;
    coll_explanation *made = calloc(1, sizeof *made + count * sizeof *made->rows);
    if (!made)
        return OUT_OF_MEMORY("an explanation");

    const unsigned demands = reduces(op) ? demands_under(policy, DEMAND_BRACKETS) : 0;
    const struct decision decision =
        decide_in_full(policy, shape, op, (int64_t)bytes, spread, demands);
    struct cost_input call = cost_input_of(policy, shape, decision.bytes.least);
    call.spread = spread;
    call.demands = demands;
    made->rows[made->count++].choice = decision.choice;
    for (int i = 0; i < count; i++)
        if (i != decision.choice.index)
            made->rows[made->count++].choice = search_params(op, i, &call, NULL);
    qsort(made->rows + 1, count - 1, sizeof *made->rows, by_promise);
    for (int i = 0; i < count; i++)
        publish(&made->rows[i]);
    give_reason(&decision, made->reason, sizeof made->reason);
    *explanation = made;
    return COLL_OK;
}

coll_status explanation_create(const struct policy *policy, const struct comm_shape *shape,
                               coll_op op, size_t bytes, coll_explanation **explanation)
{
    return explain(policy, shape, op, bytes, spread_to_all(shape), explanation);
}

coll_status coll_explain(coll_op op, size_t bytes, int ranks, int ranks_per_node,
                         const coll_profile *profile, coll_explanation **explanation)
{
    return coll_explain_sparse(op, bytes, 1, ranks, ranks_per_node, profile, explanation);
}

coll_status coll_explain_sparse(coll_op op, size_t bytes, double density, int ranks,
                                int ranks_per_node, const coll_profile *profile,
                                coll_explanation **explanation)
{
    struct policy *policy = calloc(1, sizeof *policy);
    if (!policy)
        return OUT_OF_MEMORY("an explanation");
    if (profile)
        policy->profile = *profile;
    else
        policy->profile.machine = default_machine;
    const coll_status status =
        explain_on_nodes(policy, op, bytes, density, ranks, ranks_per_node, explanation);
    free(policy);
    return status;
}

coll_status explain_on_nodes(const struct policy *policy, coll_op op, size_t bytes, double density,
                             int ranks, int ranks_per_node, coll_explanation **explanation)
{
    if (check_density(density) != COLL_OK)
        return COLL_ERR_ARGUMENT;
    if (density < 1 && !is_irregular(op))
        return FAIL(COLL_ERR_ARGUMENT, "only an alltoallv or an exchange has a density");
    if (ranks < 1 || ranks_per_node < 1)
        return FAIL(COLL_ERR_ARGUMENT, "there cannot be %d ranks with %d on each node", ranks,
                    ranks_per_node);
    const struct comm_shape shape = {.ranks = ranks,
                                     .nodes = (int)ceil_div(ranks, ranks_per_node),
                                     .per_node = min_int(ranks, ranks_per_node),
                                     .blocked = true,
                                     .regular = true,
                                     .shared = !COLL_SIMULATED,
                                     .single_copy = !COLL_SIMULATED};
    const struct spread spread = {peers_at_density(density, ranks), 1};
    return explain(policy, &shape, op, bytes, spread, explanation);
}

const coll_candidate *coll_explanation_candidate(const coll_explanation *explanation, int index)
{
    const bool exists = explanation && index >= 0 && index < explanation->count;
    return exists ? &explanation->rows[index].candidate : NULL;
}

const char *coll_explanation_reason(const coll_explanation *explanation)
{
    return explanation ? explanation->reason : "";
}

void coll_explanation_free(coll_explanation *explanation)
{
    free(explanation);
}
