/* Whether the pipeline or the single copy is faster depends on where the ranks run and on where
 * their buffers come from, by up to a half either way. So for each kind of transfer and power of
 * two of the size, a writer now and then times a few on each path, and then keeps to the faster.
 * Ranks need not agree: readers follow each writer's choice. */
#include "shm/timing.h"

#include "base/arith.h"

#include <stdlib.h>

/* Only a path's last calls are timed. The pipeline's window takes several to get into the cache,
 * and what a single copy costs the writer of its source falls in the call after. */
enum { PIPELINE_CALLS = 8, TRIAL_CALLS = PIPELINE_CALLS + 3, TIMED_CALLS = 2 };
enum { FIRST_REST = 32, LONGEST_REST = 512 };

struct path_timing {
    int kind, range;
    int calls;       /* since the latest trials began */
    int rest;        /* calls between trials */
    int64_t best[2]; /* nanoseconds on the pipeline, and with the single copy */
    struct path_timing *next;
};

static struct path_timing *timing_of(struct path_timing **list, int kind, int64_t bytes)
{
    const int range = bit_length(bytes);
    struct path_timing *timing = *list;
    while (timing && (timing->kind != kind || timing->range != range))
        timing = timing->next;
    if (!timing && (timing = malloc(sizeof *timing))) {
        *timing = (struct path_timing){kind, range, .next = *list};
        *list = timing;
    }
    return timing;
}

bool timing_choose_path(struct path_timing **list, int kind, int64_t bytes,
                        struct path_timing **trial)
{
    struct path_timing *timing = timing_of(list, kind, bytes);
    if (!timing)
        return false;
    const int call = timing->calls++;
    if (call == 0) {
        timing->best[0] = timing->best[1] = INT64_MAX;
        timing->rest = min_int(max_int(FIRST_REST, 2 * timing->rest), LONGEST_REST);
    }
    if (call < TRIAL_CALLS) {
        const bool lends = call >= PIPELINE_CALLS;
        *trial = (lends ? TRIAL_CALLS : PIPELINE_CALLS) - call <= TIMED_CALLS ? timing : NULL;
        return lends;
    }
    if (timing->calls == TRIAL_CALLS + timing->rest)
        timing->calls = 0;
    return timing->best[1] < timing->best[0];
}

void timing_note(struct path_timing *trial, bool was_lent, int64_t nanoseconds)
{
    trial->best[was_lent] = min64(trial->best[was_lent], nanoseconds);
}

void timings_free(struct path_timing **list)
{
    for (struct path_timing *first; (first = *list); free(first))
        *list = first->next;
}
