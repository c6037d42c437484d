#include "shm/messages/neighborhood.h"

struct pending_edge {
    struct shm_request *request;
    int rank;
    int64_t expected;
};

static struct pending_edge *pending_of(const struct neighborhood *self)
{
    return (void *)self->room.data;
}

static coll_status send_to(struct neighborhood *self, struct shm_group *group, int tag,
                           const int *ranks, int count, struct block data, int spins)
{
    struct pending_edge *edge = &pending_of(self)[self->count];
    const struct shm_sending sending = {ranks, count, tag, data, .spins = spins};
    const coll_status status = shm_send(group, &sending, &edge->request);
    if (edge->request) {
        *edge = (struct pending_edge){edge->request, *ranks, data.bytes};
        self->count++;
    }
    return status;
}

static coll_status send_all(struct neighborhood *self, struct shm_group *group, int tag,
                            const struct call *call, int spins)
{
    const struct neighbors *all = call->neighbors;
    if (operations[call->op].input == ONE_BLOCK && all->readers)
        return send_to(self, group, tag, all->readers, all->reader_count, block_at(&call->input, 0),
                       spins);
    coll_status status = COLL_OK;
    for (const struct edge *to = all->out.edges;
         to < all->out.edges + all->out.count && status == COLL_OK; to++)
        if (to->rank != call->rank)
            status = send_to(self, group, tag, &to->rank, 1, block_of_rank(&call->input, to->block),
                             spins);
    return status;
}

static void copy_own_blocks(struct neighborhood *self, const struct call *call)
{
    const struct edge_list *in = &call->neighbors->in, *out = &call->neighbors->out;
    for (int i = 0, o = 0; i < in->count; i++) {
        if (in->edges[i].rank != call->rank)
            continue;
        while (o < out->count && out->edges[o].rank != call->rank)
            o++;
        const struct block from =
            o < out->count ? block_of_rank(&call->input, out->edges[o++].block) : (struct block){0};
        const struct block to = block_at(&call->output, in->edges[i].block);
        mismatch_note(&self->mismatch, call->rank, from.bytes, to.bytes);
        block_copy(to, from);
    }
}

coll_status neighborhood_start(struct neighborhood *self, struct shm_group *group, int tag,
                               const struct call *call, int spins)
{
    const struct edge_list *in = &call->neighbors->in;
    self->count = self->completed = 0;
    self->mismatch = (struct mismatch){0};
    coll_status status =
        workspace_reserve(&self->room, (int64_t)sizeof(struct pending_edge) *
                                           (1 + in->count + call->neighbors->out.count));
    if (status != COLL_OK || (status = send_all(self, group, tag, call, spins)) != COLL_OK)
        return status;
    copy_own_blocks(self, call);
    for (const struct edge *from = in->edges; from < in->edges + in->count; from++) {
        if (from->rank == call->rank)
            continue;
        const struct block to = block_at(&call->output, from->block);
        struct shm_request *request = NULL;
        int64_t sent = to.bytes;
        if ((status = shm_receive(group, from->rank, tag, to, self->count ? 0 : spins, &request,
                                  &sent)) != COLL_OK)
            break;
        mismatch_note(&self->mismatch, from->rank, sent, to.bytes);
        if (request)
            pending_of(self)[self->count++] = (struct pending_edge){request, from->rank, to.bytes};
    }
    return status;
}

coll_status neighborhood_advance(struct neighborhood *self, bool *complete)
{
    for (*complete = false; self->completed < self->count; self->completed++) {
        struct pending_edge *edge = &pending_of(self)[self->completed];
        int64_t sent = 0;
        const coll_status status = shm_test(&edge->request, 0, &sent);
        self->awaited = edge->rank;
        if (edge->request)
            return status;
        mismatch_note(&self->mismatch, edge->rank, sent, edge->expected);
    }
    *complete = true;
    return mismatch_status(self->mismatch);
}

void neighborhood_abandon(struct neighborhood *self)
{
    while (self->completed < self->count)
        shm_abandon(&pending_of(self)[self->completed++].request);
}
