/* A transfer moves its data, and then votes if any rank lent a buffer or asked for the time. The
 * vote tells a lender that nobody uses its buffer any more. If the kernel refused any copy, as it
 * does for some device mappings, all ranks see that and start over without lending. */
#include "base/caches.h"
#include "observe/clock.h"
#include "shm/message.h"
#include "shm/timing.h"

static shm_phase *first_phase(coll_op op)
{
    return !has_buffers(op)     ? node_vote
           : reduces(op)        ? node_reduce
           : has_one_buffer(op) ? one_to_all
           : flows_to_root(op)  ? all_to_one
                                : all_to_all;
}

/* Member by member, as a compiler clears a struct of this size with a slow instruction. */
static void begin_attempt(struct attempt *at)
{
    at->own = (struct node_message){0};
    at->written = at->credit = at->own_copied = at->consumed = at->position = at->pass_end =
        at->longest = 0;
    at->stage = at->distance = at->shortages = 0;
    at->is_announced = at->has_wrapping_source = false;
}

/* Whether the transfer is to lend its blocks. A timed one lasts from the latest start to the latest
 * end, so no path is charged for a late rank. */
static bool timing_choose(struct shm_transfer *transfer, int64_t bytes)
{
    const bool lends =
        timing_choose_path(&transfer->group->timings, transfer->call->op, bytes, &transfer->timing);
    if (transfer->timing)
        transfer->ballot.start = clock_now();
    return lends;
}

/* The buffers of the ranks that may share a cache. */
static int64_t footprint(const struct call *call)
{
    const int blocks = has_one_buffer(call->op) ? 1 : call->input.count + call->output.count;
    return min64(call->bytes, GIB) * blocks * min_int(call->ranks, TEAM_SIZE);
}

void shm_start(struct shm_transfer *transfer, struct shm_group *group, const struct call *call,
               enum node_path path, int64_t lent_from)
{
    transfer->group = group;
    transfer->call = call;
    transfer->phase = path == PATH_SLICES ? reduce_in_slices : first_phase(call->op);
    transfer->step = group->next_step++;
    transfer->attempt = 0;
    transfer->awaited = group->rank;
    transfer->path = path;
    transfer->is_uncached = call->bytes > KIB && is_best_uncached(footprint(call));
    transfer->timing = NULL;
    transfer->mismatch = (struct mismatch){0};
    transfer->ballot = (struct node_ballot){0};
    begin_attempt(&transfer->at);
    const bool lends =
        path == PATH_SINGLE_COPY || (path == PATH_TIMED && timing_choose(transfer, call->bytes));
    transfer->lent_from = lends ? 1 : lent_from;
    /* Mapped memory needs no trial. Other blocks of uneven sizes are timed by the longest, where
     * all ranks hear of the wish for a vote.
     */
    const int64_t longest =
        lent_from < INT64_MAX && is_personal(call->op) ? longest_block(&call->input) : 0;
    if (longest >= lent_from && shared_heap_locate(blocks_first_byte(&call->input)).segment < 0 &&
        !timing_choose(transfer, longest))
        transfer->lent_from = INT64_MAX;
}

static void pass_step(struct shm_group *group, uint64_t step)
{
    group->finished |= (uint64_t)1 << (step - group->passed);
    if (!(group->finished & 1))
        return;
    const int steps = __builtin_ctzll(~group->finished);
    group->finished >>= steps;
    group->passed += steps;
    atomic_store_explicit(&group->own->consumed, 0, memory_order_release);
    atomic_store_explicit(&group->own->passed, group->passed, memory_order_release);
}

/* Returns false if there is none. */
static bool enter_next_phase(struct shm_transfer *transfer)
{
    struct node_ballot *ballot = &transfer->ballot;
    if (transfer->phase != node_vote) {
        if (!(ballot->flags & (LENT | TIMED)))
            return false;
        ballot->end = transfer->timing ? clock_now() : 0;
        transfer->phase = node_vote;
        transfer->at.stage = transfer->at.distance = 0;
        return true;
    }
    if (transfer->timing && !(ballot->flags & REFUSED))
        timing_note(transfer->timing, ballot->flags & (LENT | OFFERED),
                    ballot->end - ballot->start);
    if (!(ballot->flags & REFUSED))
        return false;
    transfer->phase = first_phase(transfer->call->op);
    transfer->attempt = 1;
    transfer->lent_from = INT64_MAX;
    transfer->timing = NULL;
    begin_attempt(&transfer->at);
    *ballot = (struct node_ballot){0};
    return true;
}

bool shm_advance(struct shm_transfer *transfer, int spins)
{
    struct shm_group *group = transfer->group;
    transfer->spins = spins;
    while (transfer->step - group->passed < SLOTS) {
        if (!transfer->phase(transfer)) {
            /* What it read while an earlier step was unfinished has yet to be told. */
            if (transfer->at.consumed)
                message_tell_consumed(transfer);
            return false;
        }
        if (!enter_next_phase(transfer)) {
            pass_step(group, transfer->step);
            return true;
        }
    }
    return false;
}
