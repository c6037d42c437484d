/* Chooses an algorithm for a call: a forced one, else that of the first matching rule, else the
 * model's fastest. A choice depends only on what all ranks share, so they all make the same. */
#ifndef COLL_SELECT_SELECTOR_H
#define COLL_SELECT_SELECTOR_H

#include "select/gpu_path.h"
#include "select/profile.h"
#include "select/search.h"

#include <stdatomic.h>

/* The inputs that come from the user. Holds no pointers, so that it can be sent to other ranks. */
struct policy {
    struct preference forced[OP_COUNT];
    enum gpu_path gpu_path;
    bool checks_calls, compares, reproducible;
    coll_profile profile;
};

/* Similar sizes share a decision, made for the least of them. */
struct decision {
    struct interval bytes;
    struct spread spread;
    unsigned demands;
    struct choice choice;
    struct routing routing;  /* if the algorithm has one */
    const struct rule *rule; /* that decided, if one did */
    bool forced;
    struct decision *next; /* of the same size class, which a rule or an eager limit divides */
};

struct decision decide(const struct policy *policy, const struct comm_shape *shape, coll_op op,
                       int64_t bytes);
/* The same for a call in which a rank need not send to all others, or whose reducer has demands. */
struct decision decide_in_full(const struct policy *policy, const struct comm_shape *shape,
                               coll_op op, int64_t bytes, struct spread spread, unsigned demands);

/* What a policy makes of a reducer's demands. */
static inline unsigned demands_under(const struct policy *policy, unsigned demands)
{
    return policy->reproducible ? demands : demands & ~DEMAND_BRACKETS;
}

static inline struct spread spread_to_all(const struct comm_shape *shape)
{
    return (struct spread){shape->ranks - 1, 1};
}

/* Why a preference cannot be met in a job, or NULL if it can. */
const char *preference_refusal(const struct preference *preference, const struct machine *machine,
                               const struct comm_shape *shape, coll_op op);

enum { SIZE_CLASSES = 61 * 8 };

static inline int class_shift(int64_t bytes)
{
    return max_int(0, bit_length(bytes) - 4);
}

static inline int size_class(int64_t bytes)
{
    const int shift = class_shift(bytes);
    return 8 * shift + (int)(bytes >> shift);
}

/* The sizes that share a decision with this one: one class, or several. */
struct interval similar_sizes(const struct comm_shape *shape, coll_op op, int64_t bytes);

/* Remembers the decisions for one shape of communicator. Threads may choose through it at once. */
struct selector {
    struct comm_shape shape;
    struct decision *_Atomic decided[OP_COUNT][SIZE_CLASSES];
    struct policy policy;
};

const struct decision *selector_decide(struct selector *selector, coll_op op, int64_t bytes,
                                       struct spread spread, unsigned demands);
/* Call it after changing the policy or the shape, and to free the selector's memory. */
void selector_forget(struct selector *selector);

/* The result lasts until the thread next chooses. It has no algorithm if none meets the demands. */
static ALWAYS_INLINE const struct decision *
selector_choose_meeting(struct selector *selector, coll_op op, int64_t bytes, unsigned demands)
{
    for (const struct decision *known =
             atomic_load_explicit(&selector->decided[op][size_class(bytes)], memory_order_acquire);
         known; known = known->next)
        if (bytes >= known->bytes.least && bytes <= known->bytes.most && known->demands == demands)
            return known;
    return selector_decide(selector, op, bytes, spread_to_all(&selector->shape), demands);
}

static ALWAYS_INLINE const struct decision *selector_choose_for(struct selector *selector,
                                                                coll_op op, int64_t bytes,
                                                                const coll_reducer *reducer)
{
    return selector_choose_meeting(
        selector, op, bytes, reducer ? demands_under(&selector->policy, reducer->demands) : 0);
}

static inline const struct decision *selector_choose(struct selector *selector, coll_op op,
                                                     int64_t bytes)
{
    return selector_choose_for(selector, op, bytes, NULL);
}

/* The same for a call in a group. The caller frees *table, which begins as NULL. */
struct group_decision;
const struct decision *selector_choose_for_group(const struct selector *selector,
                                                 struct group_decision **table,
                                                 const struct comm_shape *shape, coll_op op,
                                                 int64_t bytes, const coll_reducer *reducer);
/* The same for an alltoallv or an exchange. */
const struct decision *selector_choose_sparse(struct selector *selector, coll_op op, int64_t bytes,
                                              struct spread spread);

coll_status explanation_create(const struct policy *policy, const struct comm_shape *shape,
                               coll_op op, size_t bytes, coll_explanation **explanation);

/* coll_explain_sparse, in the reproducible mode or not. */
coll_status explain_on_nodes(const struct policy *policy, coll_op op, size_t bytes, double density,
                             int ranks, int ranks_per_node, coll_explanation **explanation);

/* The size that a decision is modelled at. Beyond a limit, larger calls only repeat the pattern. */
struct cost_input cost_input_of(const struct policy *policy, const struct comm_shape *shape,
                                int64_t bytes);

#endif
