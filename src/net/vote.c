#include "net/vote.h"

#include "net/mpi_util.h"

enum { POLLS_PER_GATHER = 1 << 14 };

static int rank_at(const struct vote *vote, int place)
{
    return lane_rank_at(&vote->lane, place);
}

static int source_in(const struct vote *vote, int round)
{
    return rank_at(vote, ring_behind(vote->place, 1 << round, vote->voters));
}

static void count(struct vote *vote, struct ballot ballot)
{
    vote->result.largest = max64(vote->result.largest, ballot.largest);
    vote->result.flags |= ballot.flags;
}

coll_status vote_open(struct vote *vote, struct lane lane, int place, int voters)
{
    *vote = (struct vote){.lane = lane,
                          .place = place,
                          .voters = voters,
                          .rounds = ceil_log(voters, 2),
                          .is_open = true};
    coll_status status = COLL_OK;
    for (int round = 0; round < vote->rounds; round++) {
        vote->receives[round] = vote->sends[round] = MPI_REQUEST_NULL;
        if (status == COLL_OK)
            status = endpoint_receive(lane.endpoint, &vote->incoming[round], sizeof(struct ballot),
                                      source_in(vote, round), lane.tag, &vote->receives[round]);
    }
    return status;
}

void vote_open_gathered(struct vote *vote, ballot_gather *gather, void *context, int voters)
{
    *vote = (struct vote){.gather = gather, .context = context, .voters = voters, .is_open = true};
}

static coll_status gather_ballots(struct vote *vote)
{
    const uint64_t not_cast = (uint64_t)1 << 63;
    if (!vote->is_cast && ++vote->polls % POLLS_PER_GATHER)
        return COLL_OK;
    const struct ballot mine = vote->is_cast ? vote->result : (struct ballot){.flags = not_cast};
    const struct ballot *all = NULL;
    const coll_status status = vote->gather(vote->context, mine, &all);
    for (int i = 0; status == COLL_OK && i < vote->voters; i++)
        count(vote, all[i]);
    vote->is_open = vote->result.flags & not_cast && !vote_has_failed(vote);
    vote->result.flags &= ~not_cast;
    return status;
}

void vote_cast(struct vote *vote, struct ballot ballot)
{
    count(vote, ballot);
    vote->is_cast = true;
}

/* Sets *heard to the number of rounds from the first on whose ballots have all come. */
static coll_status receive_ballots(struct vote *vote, int *heard)
{
    coll_status status = COLL_OK;
    *heard = vote->rounds;
    for (int round = vote->rounds - 1; round >= 0 && status == COLL_OK; round--) {
        bool arrived = true;
        if (vote->receives[round] != MPI_REQUEST_NULL)
            status = request_advance(&vote->receives[round], false, &arrived);
        if (arrived)
            count(vote, vote->incoming[round]);
        else
            *heard = round;
    }
    return status;
}

static coll_status send_ballots(struct vote *vote, int due)
{
    coll_status status = COLL_OK;
    for (; vote->sent < due && status == COLL_OK; vote->sent++) {
        const int round = vote->sent;
        vote->outgoing[round] = vote->result;
        status = endpoint_send(vote->lane.endpoint, &vote->outgoing[round], sizeof(struct ballot),
                               rank_at(vote, ring_ahead(vote->place, 1 << round, vote->voters)),
                               vote->lane.tag, false, &vote->sends[round]);
    }
    return status;
}

coll_status vote_advance(struct vote *vote)
{
    if (!vote->is_open || vote->gather)
        return vote->is_open ? gather_ballots(vote) : COLL_OK;
    MPI_Comm mpi = vote->lane.endpoint->mpi;
    int heard = 0;
    coll_status status = receive_ballots(vote, &heard);
    if (!vote->is_cast)
        return status;
    if (status == COLL_OK)
        status = send_ballots(vote, vote_has_failed(vote) ? vote->rounds
                                                          : min_int(heard + 1, vote->rounds));
    bool over = heard == vote->rounds;
    if (!over)
        watchdog_note(mpi, source_in(vote, heard));
    for (int round = 0; round < vote->rounds && over && status == COLL_OK; round++)
        status = request_advance(&vote->sends[round], false, &over);
    vote->is_open = !over || status != COLL_OK;
    return status;
}

coll_status vote_finish(struct vote *vote)
{
    coll_status status = COLL_OK;
    bool over = false;
    for (int round = 0; round < vote->rounds && status == COLL_OK; round++)
        if ((status = send_ballots(vote, round + 1)) == COLL_OK &&
            (status = request_advance(&vote->receives[round], true, &over)) == COLL_OK)
            count(vote, vote->incoming[round]);
    for (int round = 0; round < vote->rounds && status == COLL_OK; round++)
        status = request_advance(&vote->sends[round], true, &over);
    vote->is_open = status != COLL_OK;
    return status;
}

/* A ballot is too short to need its sender once it is matched, so the wait ends by itself. */
void vote_abandon(struct vote *vote)
{
    for (int round = 0; vote->is_open && round < vote->rounds; round++) {
        MPI_Request *receive = &vote->receives[round];
        if (*receive != MPI_REQUEST_NULL && PMPI_Cancel(receive) == MPI_SUCCESS)
            PMPI_Wait(receive, MPI_STATUS_IGNORE);
        if (vote->sends[round] != MPI_REQUEST_NULL)
            PMPI_Request_free(&vote->sends[round]);
    }
    vote->is_open = false;
}
