/* The policies that this process has been given, and a selector for each shape of communicator
 * under each. They last as long as the process. Thread safe. */
#ifndef COLL_PROCESS_DECISIONS_H
#define COLL_PROCESS_DECISIONS_H

#include "process/settings.h"

/* What rank 0 sends the others. */
struct shared_policy {
    struct shared_policy *next;
    struct complaints complaints;
    struct policy policy;
};

/* Takes a policy from calloc, and returns it or an equal one. */
const struct policy *policy_keep(struct shared_policy *given);
/* For a policy that is kept. NULL if memory ran out. */
struct selector *shared_selector(const struct policy *policy, const struct comm_shape *shape);
/* Call it for each that was taken. Accepts NULL. */
void shared_selector_release(const struct selector *selector);

#endif
