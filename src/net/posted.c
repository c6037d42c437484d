#include "net/posted.h"

#include "base/error.h"
#include "net/mpi_util.h"

/* Member by member, since the status is large. */
static void open_message(struct posted_message *message, int peer, bool near, bool is_receive,
                         int64_t bytes)
{
    message->mpi = MPI_REQUEST_NULL;
    message->near = NULL;
    message->peer = peer;
    message->is_near = near;
    message->is_receive = is_receive;
    message->is_cancelled = false;
    message->room = message->bytes = bytes;
}

coll_status post_send(const struct lane *lane, const void *data, int bytes, int peer, int tag,
                      bool synchronous, struct posted_message *message)
{
    const struct endpoint *endpoint = lane->endpoint;
    open_message(message, peer, is_near(lane, peer), false, bytes);
    if (!message->is_near)
        return endpoint_send(endpoint, data, bytes, peer, tag, synchronous, &message->mpi);
    const struct shm_sending sending = {&endpoint->nodes.slot_of[peer],
                                        1,
                                        tag,
                                        {(void *)data, bytes, NULL},
                                        .is_synchronous = synchronous};
    return shm_send(endpoint->shm, &sending, &message->near);
}

static coll_status receive_near(const struct endpoint *endpoint, struct block to, int tag,
                                int spins, struct posted_message *message)
{
    return shm_receive(endpoint->shm, endpoint->nodes.slot_of[message->peer], tag, to, spins,
                       &message->near, &message->bytes);
}

coll_status post_receive(const struct lane *lane, void *data, int bytes, int peer, int tag,
                         struct posted_message *message)
{
    open_message(message, peer, is_near(lane, peer), true, bytes);
    return message->is_near
               ? receive_near(lane->endpoint, (struct block){data, bytes, NULL}, tag, 0, message)
               : endpoint_receive(lane->endpoint, data, bytes, peer, tag, &message->mpi);
}

coll_status post_node_bcast(const struct lane *lane, struct block data, int root,
                            enum node_path path, int spins, struct posted_message *message)
{
    const struct endpoint *endpoint = lane->endpoint;
    const struct member_list *members = lane->members;
    open_message(message, root, true, root != endpoint->rank, data.bytes);
    if (message->is_receive)
        return receive_near(endpoint, data, lane->tag, spins, message);
    if (members->near_count == 0)
        return COLL_OK;
    message->peer = node_member(&endpoint->nodes, endpoint->node, members->near_slots[0]);
    const struct shm_sending sending = {members->near_slots,
                                        members->near_count,
                                        lane->tag,
                                        data,
                                        path,
                                        .has_idle_sender =
                                            members->near_count + 1 == members->count,
                                        .spins = spins};
    return shm_send(endpoint->shm, &sending, &message->near);
}

coll_status posted_advance(struct posted_message *message, bool block, bool *over)
{
    if (!message->is_near)
        return request_advance_with(&message->mpi, block, over, &message->status);
    const coll_status status = shm_test(&message->near, 0, &message->bytes);
    *over = !message->near;
    return *over && message->bytes > message->room
               ? mismatch_status((struct mismatch){message->peer, message->bytes, message->room})
               : status;
}

int64_t posted_bytes(const struct posted_message *message)
{
    int bytes = 0;
    if (!message->is_near)
        PMPI_Get_count(&message->status, MPI_BYTE, &bytes);
    return message->is_near ? message->bytes : bytes;
}

bool posted_abandon(struct posted_message *message)
{
    shm_abandon(&message->near);
    if (message->mpi == MPI_REQUEST_NULL)
        return true;
    int over = 1;
    if (!message->is_receive)
        PMPI_Request_free(&message->mpi);
    else if ((!message->is_cancelled && PMPI_Cancel(&message->mpi) != MPI_SUCCESS) ||
             PMPI_Test(&message->mpi, &over, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        over = 1;
    message->is_cancelled = true;
    message->mpi = over ? MPI_REQUEST_NULL : message->mpi;
    return over;
}

/* Only the API's communicators probe, and they have MPI's ranks and tags to themselves. */
coll_status lane_probe(const struct lane *lane, int tag, int *source)
{
    const struct endpoint *endpoint = lane->endpoint;
    const int near = lane->uses_rings && endpoint->shm ? endpoint->shm->size : 1;
    *source = COLL_NONE;
    for (int i = 1; i < near; i++) {
        const int slot = ring_behind(endpoint->shm->rank, i, near);
        struct shm_envelope found;
        const coll_status status = shm_probe(endpoint->shm, slot, tag, UINT64_MAX, &found);
        if (found.bytes >= 0)
            *source = node_member(&endpoint->nodes, endpoint->node, slot);
        if (found.bytes >= 0 || status != COLL_OK)
            return status;
    }
    MPI_Status about;
    int found = 0;
    const int error = near < endpoint->nodes.ranks
                          ? PMPI_Iprobe(MPI_ANY_SOURCE, tag, endpoint->private, &found, &about)
                          : MPI_SUCCESS;
    *source = found ? about.MPI_SOURCE : COLL_NONE;
    return from_mpi(error);
}
