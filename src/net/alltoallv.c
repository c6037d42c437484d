#include "net/alltoallv.h"

#include "base/error.h"
#include "route/small_blocks.h"

#include <stdlib.h>

#define LONGEST_MESSAGE GIB /* MPI's counts are ints */

struct alltoallv *alltoallv_create(const struct channel *channel, int rank)
{
    struct alltoallv *call = calloc(1, sizeof *call);
    if (call) {
        call->channel = channel;
        call->rank = rank;
    }
    return call;
}

void alltoallv_free(struct alltoallv *call)
{
    if (!call)
        return;
    arena_destroy(&call->input_copy);
    mail_destroy(&call->large);
    courier_destroy(&call->courier);
    free(call);
}

/* Makes a call in place into one that sends from a copy, and has no block for the rank itself. */
static coll_status copy_input(struct alltoallv *call)
{
    struct blocks *blocks = &call->blocks;
    const int ranks = call->channel->nodes.ranks;
    size_t *sizes = arena_take(&call->input_copy, 2 * (int64_t)ranks * (int64_t)sizeof *sizes);
    if (!sizes)
        return OUT_OF_MEMORY("a copy of the blocks");
    size_t *offsets = sizes + ranks, total = 0;
    for (int peer = 0; peer < ranks; total += sizes[peer++]) {
        sizes[peer] = peer == call->rank ? 0 : blocks->receive_bytes[peer];
        offsets[peer] = total;
    }
    unsigned char *copy = arena_take(&call->input_copy, (int64_t)total);
    if (!copy)
        return OUT_OF_MEMORY("a copy of the blocks");
    for (int peer = 0; peer < ranks; peer++)
        if (sizes[peer])
            copy_long(copy + offsets[peer], blocks->receive + blocks->receive_offsets[peer],
                      (int64_t)sizes[peer]);
    *blocks =
        (struct blocks){copy, sizes, offsets, blocks->receive, sizes, blocks->receive_offsets};
    return COLL_OK;
}

static bool goes_direct(const struct routing *routing, size_t bytes)
{
    return bytes > 0 && !is_routed(routing, bytes);
}

/* All receives for large blocks are posted before this rank waits for anything. So the sends cannot
 * deadlock, and nor can they hold up the router, whose envelopes go first. They take the tags of
 * the lane's plan, since this call has none. */
static coll_status start_messages(struct alltoallv *call, const struct routing *routing, int tag)
{
    const struct channel *channel = call->channel;
    const struct blocks *blocks = &call->blocks;
    const int rank = call->rank, ranks = channel->nodes.ranks;
    struct mail *large = &call->large;
    mail_begin(large, channel->mpi, routing->window);
    for (int distance = 1; distance < ranks; distance++) {
        const int from = ring_behind(rank, distance, ranks);
        if (goes_direct(routing, blocks->receive_bytes[from]))
            mail_receive_chunks(large, from, tag, blocks->receive + blocks->receive_offsets[from],
                                (int64_t)blocks->receive_bytes[from], LONGEST_MESSAGE);
    }
    call->routing = routing->carrier == CARRIER_STAGES;
    if (call->routing && mail_check(large, small_blocks_start(&call->courier.router, routing,
                                                              &channel->nodes, rank, blocks)))
        mail_check(large, courier_start(&call->courier, channel->mpi, tag, NULL));
    for (int distance = 1; distance < ranks; distance++) {
        const int to = ring_ahead(rank, distance, ranks);
        if (goes_direct(routing, blocks->send_bytes[to]))
            mail_send_chunks(large, to, tag, blocks->send + blocks->send_offsets[to],
                             (int64_t)blocks->send_bytes[to], LONGEST_MESSAGE);
    }
    blocks_copy_own(blocks, rank);
    return large->status;
}

static coll_status outcome(struct alltoallv *call, coll_status status)
{
    if (status != COLL_OK) {
        mail_abandon(&call->large);
        mail_abandon(&call->courier.mail);
    }
    return status;
}

coll_status alltoallv_start(struct alltoallv *call, const struct routing *routing, int tag,
                            const struct blocks *blocks)
{
    call->carrier = routing->carrier;
    call->blocks = *blocks;
    if (!blocks->send_bytes) {
        const coll_status status = copy_input(call);
        if (status != COLL_OK)
            return status;
    } else if (blocks->send_bytes[call->rank] != blocks->receive_bytes[call->rank]) {
        return describe_mismatch(call->rank, (int64_t)blocks->send_bytes[call->rank],
                                 blocks->receive_bytes[call->rank]);
    }
    if (call->carrier != CARRIER_SHM)
        return outcome(call, start_messages(call, routing, tag));
    shm_start_alltoallv(call->channel->shm, &call->blocks, routing->large_bytes);
    return COLL_OK;
}

static coll_status advance_messages(struct alltoallv *call, bool block, bool *complete)
{
    if (call->routing) {
        bool routed = false;
        if (mail_check(&call->large, courier_advance(&call->courier, block, &routed)) && routed)
            mail_check(&call->large, small_blocks_deliver(&call->courier.router, &call->blocks));
        call->routing = !routed;
    }
    *complete = mail_is_over(&call->large, block) && !call->routing;
    return outcome(call, call->large.status);
}

static coll_status advance_in_memory(const struct alltoallv *call, bool *complete)
{
    if (!(*complete = channel_advance_transfer(call->channel)))
        return COLL_OK;
    const struct mismatch wrong = shm_mismatch(call->channel->shm);
    return wrong.source < 0 ? COLL_OK
                            : describe_mismatch(wrong.source, wrong.bytes,
                                                call->blocks.receive_bytes[wrong.source]);
}

coll_status alltoallv_advance(struct alltoallv *call, bool block, bool *complete)
{
    const coll_status status = call->carrier == CARRIER_SHM
                                   ? advance_in_memory(call, complete)
                                   : advance_messages(call, block, complete);
    if (*complete && call->input_copy.current)
        arena_clear(&call->input_copy);
    return status;
}
