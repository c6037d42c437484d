/* Groups come in more shapes than could be kept, so their decisions share a table of fixed size. */
#include "select/selector.h"

#include <stdlib.h>

enum { SLOTS = 256 };

struct group_decision {
    struct job job;
    struct decision decision;
};

const struct choice *selector_choose_for_group(struct selector *selector, const struct job *job,
                                               int64_t bytes)
{
    if (!selector->groups && !(selector->groups = calloc(SLOTS, sizeof *selector->groups))) {
        selector->spare = decide(&selector->policy, job, COLL_OP_MULTICAST, bytes);
        return &selector->spare.choice;
    }
    const unsigned hash = ((size_class(bytes) * 131U + job->per_node) * 37U + job->nodes) * 6U;
    struct group_decision *slot = &selector->groups[(hash + job->ranks) % SLOTS];
    if (slot->job.ranks != job->ranks || slot->job.nodes != job->nodes ||
        slot->job.per_node != job->per_node || bytes < slot->decision.bytes.least ||
        bytes > slot->decision.bytes.most)
        *slot =
            (struct group_decision){*job, decide(&selector->policy, job, COLL_OP_MULTICAST, bytes)};
    return &slot->decision.choice;
}
