/* Fan-in and fan-out over the tree. The members of the top team read each other instead, so a small
 * node's vote takes one exchange of cache lines. */
#include "shm/steps.h"

enum { FROM_CHILDREN = OPENING, FROM_ABOVE = READING };

static struct vote_line *line_of(const struct shm_transfer *transfer, int rank)
{
    return &transfer->group->members[rank].control->votes[transfer->step % VOTE_LINES];
}

static bool hear(struct shm_transfer *transfer, int rank, struct stamped_ballot *theirs)
{
    struct node_ballot *ballot = &transfer->ballot;
    if (!await_stamp(transfer, rank, &theirs->stamp))
        return false;
    ballot->start = max64(ballot->start, theirs->ballot.start);
    ballot->end = max64(ballot->end, theirs->ballot.end);
    ballot->flags |= theirs->ballot.flags;
    return true;
}

static bool hear_neighbours(struct shm_transfer *transfer, int end)
{
    for (int *i = &transfer->at.distance; *i < end; ++*i) {
        const int rank = transfer->group->tree.neighbours[*i];
        if (!hear(transfer, rank, &line_of(transfer, rank)->up))
            return false;
    }
    return true;
}

static void tell(const struct shm_transfer *transfer, struct stamped_ballot *own)
{
    own->ballot = transfer->ballot;
    atomic_store_explicit(&own->stamp, stamp_of(transfer), memory_order_release);
}

bool node_vote(struct shm_transfer *transfer)
{
    const struct tree_place *tree = &transfer->group->tree;
    struct vote_line *own = line_of(transfer, transfer->group->rank);
    if (transfer->at.stage == FROM_CHILDREN) {
        if (!lap_is_free(transfer, VOTE_LINES) || !hear_neighbours(transfer, tree->child_count))
            return false;
        transfer->ballot.flags |= own_flags(transfer);
        tell(transfer, &own->up);
        transfer->at.stage = FROM_ABOVE;
    }
    if (tree->leader == COLL_NONE
            ? !hear_neighbours(transfer, tree->neighbour_count)
            : !hear(transfer, tree->leader, &line_of(transfer, tree->leader)->down))
        return false;
    if (tree->child_count)
        tell(transfer, &own->down);
    note_all_present(transfer);
    return true;
}
