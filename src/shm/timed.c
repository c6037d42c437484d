/* Whether the pipeline or the single copy is faster depends on where the ranks run and on where
 * their buffers come from, by up to a half either way. So for each operation and power of two of
 * the size, the ranks now and then time a few calls on each path, and then keep to the faster.
 *
 * They count calls alike, and all take the slowest rank's time, so they reach the same verdict. */
#include "observe/clock.h"
#include "shm/rings.h"

enum { TRIES = 3, FIRST_REST = 32, LONGEST_REST = 256 };
enum stage { MEETING, RUNNING, REPORTING };

/* Makes trial.time the greatest of all ranks'. */
static bool share_time(struct shm_node *node)
{
    struct timed_trial *trial = &node->trial;
    if (trial->distance == 0) {
        if (!ring_has_room(node, LINE_RING, 1))
            return false;
        line_write(node, 0, &trial->time, sizeof trial->time);
        trial->distance = 1;
    }
    for (int64_t theirs = 0; trial->distance < node->size; trial->distance++) {
        if (!line_read(node, ring_behind(node->rank, trial->distance, node->size), 0, &theirs,
                       sizeof theirs))
            return false;
        trial->time = max64(trial->time, theirs);
    }
    ring_pass(node, LINE_RING, 1);
    trial->distance = 0;
    return true;
}

/* The least of a path's times counts, since the first call on it runs cold. */
static void enter_time(struct contest *contest, int64_t time)
{
    int64_t *best = &contest->best[contest->calls / TRIES];
    *best = contest->calls % TRIES == 0 ? time : min64(*best, time);
    if (++contest->calls == 2 * TRIES)
        contest->rest = min_int(max_int(FIRST_REST, 2 * contest->rest), LONGEST_REST);
}

/* The ranks meet first, so that no path is charged for a late one. */
static bool advance_trial(struct shm_node *node)
{
    struct timed_trial *trial = &node->trial;
    if (trial->stage == MEETING) {
        if (!share_time(node))
            return false;
        trial->time = clock_now();
        trial->stage = RUNNING;
    }
    if (trial->stage == RUNNING) {
        node->transfer.advance = trial->path;
        const bool is_over = trial->path(node);
        trial->path = node->transfer.advance; /* it may have fallen back to another */
        node->transfer.advance = advance_trial;
        if (!is_over)
            return false;
        trial->time = clock_now() - trial->time;
        trial->stage = REPORTING;
    }
    if (!share_time(node))
        return false;
    enter_time(trial->contest, trial->time);
    return true;
}

shm_path *timed_path(struct shm_node *node, enum contested operation, shm_path *pipeline,
                     shm_path *single_copy)
{
    const int range = min_int(bit_length(node->transfer.bytes), CONTESTED_SIZES - 1);
    struct contest *contest = &node->contests[operation][range];
    if (contest->calls < 2 * TRIES) {
        shm_path *path = contest->calls < TRIES ? pipeline : single_copy;
        node->trial = (struct timed_trial){.contest = contest, .path = path};
        return advance_trial;
    }
    if (++contest->calls == 2 * TRIES + contest->rest)
        contest->calls = 0;
    return contest->best[0] < contest->best[1] ? pipeline : single_copy;
}
