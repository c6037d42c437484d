#include "process/decisions.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared_policy *policies;
static struct kept_selector {
    const struct policy *policy;
    int users;
    struct kept_selector *next; /* the latest to be taken come first */
    struct selector selector;
} * selectors;

const struct policy *policy_keep(struct shared_policy *given)
{
    pthread_mutex_lock(&lock);
    struct shared_policy *kept = policies;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): a miss only keeps a second */
    while (kept && memcmp(&kept->policy, &given->policy, sizeof kept->policy) != 0)
        kept = kept->next;
    if (kept) {
        free(given);
    } else {
        given->next = policies;
        policies = kept = given;
    }
    pthread_mutex_unlock(&lock);
    return &kept->policy;
}

static bool same_shape(const struct comm_shape *a, const struct comm_shape *b)
{
    return a->ranks == b->ranks && a->nodes == b->nodes && a->per_node == b->per_node &&
           a->blocked == b->blocked && a->shared == b->shared && a->single_copy == b->single_copy &&
           a->shared_only == b->shared_only && a->regular == b->regular;
}

struct selector *shared_selector(const struct policy *policy, const struct comm_shape *shape)
{
    pthread_mutex_lock(&lock);
    struct kept_selector **link = &selectors, *kept = NULL;
    while (*link && ((*link)->policy != policy || !same_shape(&(*link)->selector.shape, shape)))
        link = &(*link)->next;
    if ((kept = *link)) {
        *link = kept->next;
    } else if ((kept = calloc(1, sizeof *kept))) {
        kept->policy = policy;
        kept->selector.policy = *policy;
        kept->selector.shape = *shape;
    }
    if (kept) {
        kept->users++;
        kept->next = selectors;
        selectors = kept;
    }
    pthread_mutex_unlock(&lock);
    return kept ? &kept->selector : NULL;
}

/* A few that nobody uses stay, for a program that makes like communicators in a loop. */
void shared_selector_release(const struct selector *selector)
{
    enum { MOST_IDLE = 4 };
    int idle = 0;
    pthread_mutex_lock(&lock);
    for (struct kept_selector **link = &selectors, *kept = NULL; (kept = *link);) {
        kept->users -= &kept->selector == selector;
        if (kept->users == 0 && ++idle > MOST_IDLE) {
            *link = kept->next;
            selector_forget(&kept->selector);
            free(kept);
        } else {
            link = &kept->next;
        }
    }
    pthread_mutex_unlock(&lock);
}
