/* Whether the pipeline or the single copy is faster depends on where the ranks run and on where
 * their buffers come from, by up to a half either way. So for each operation and power of two of
 * the size, the ranks now and then time a few calls on each path, and then keep to the faster.
 *
 * A call lasts from the latest start to the latest end, so no path is charged for a late rank. The
 * vote gives all ranks those times, but they need not agree: readers follow each writer's choice.
 */
#include "observe/clock.h"
#include "shm/steps.h"

#include <stdlib.h>

enum { TRIES = 3, FIRST_REST = 32, LONGEST_REST = 256 };

struct path_timing {
    coll_op op;
    int range;
    int calls;       /* since the latest trials began */
    int rest;        /* calls between trials */
    int64_t best[2]; /* nanoseconds on the pipeline, and with the single copy */
    struct path_timing *next;
};

static struct path_timing *timing_of(struct shm_group *group, const struct call *call,
                                     int64_t bytes)
{
    const int range = bit_length(bytes);
    struct path_timing *timing = group->timings;
    while (timing && (timing->op != call->op || timing->range != range))
        timing = timing->next;
    if (!timing && (timing = malloc(sizeof *timing))) {
        *timing = (struct path_timing){call->op, range, .next = group->timings};
        group->timings = timing;
    }
    return timing;
}

bool timing_choose(struct shm_transfer *transfer, int64_t bytes)
{
    struct path_timing *timing = timing_of(transfer->group, transfer->call, bytes);
    if (!timing)
        return false;
    const int call = timing->calls++;
    if (call == 0) {
        timing->best[0] = timing->best[1] = INT64_MAX;
        timing->rest = min_int(max_int(FIRST_REST, 2 * timing->rest), LONGEST_REST);
    }
    if (call < 2 * TRIES) {
        transfer->timing = timing;
        transfer->ballot.start = clock_now();
        return call >= TRIES;
    }
    if (timing->calls == 2 * TRIES + timing->rest)
        timing->calls = 0;
    return timing->best[1] < timing->best[0];
}

/* The least of a path's times counts, since the first call on it runs cold. */
void timing_record(struct shm_transfer *transfer)
{
    const struct node_ballot *all = &transfer->ballot;
    int64_t *best = &transfer->timing->best[(all->flags & (LENT | OFFERED)) != 0];
    if (!(all->flags & REFUSED))
        *best = min64(*best, all->end - all->start);
}

void timings_free(struct shm_group *group)
{
    for (struct path_timing *first; (first = group->timings); free(first))
        group->timings = first->next;
}
