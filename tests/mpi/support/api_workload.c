#include "support/api_workload.h"

#include <string.h>

#define IN_FORM(self, blocking, nonblocking, persistent, ...)                   \
    ((self)->form == BLOCKING      ? blocking(__VA_ARGS__)                      \
     : (self)->form == NONBLOCKING ? nonblocking(__VA_ARGS__, &(self)->request) \
                                   : persistent(__VA_ARGS__, &(self)->request))
#define CALL(self, name, ...) \
    IN_FORM(self, coll_##name, coll_i##name, coll_##name##_init, __VA_ARGS__)

coll_op op_of(enum kind kind)
{
    static const coll_op ops[KINDS] = {COLL_OP_BCAST,     COLL_OP_ALLTOALL,  COLL_OP_ALLTOALLV,
                                       COLL_OP_ALLGATHER, COLL_OP_ALLGATHER, COLL_OP_MULTICAST,
                                       COLL_OP_EXCHANGE,  COLL_OP_BARRIER};
    return ops[kind];
}

int list_members(const struct test_call *call, int rank, int size, int ranks[MOST_RANKS])
{
    int count = 0;
    for (int i = 0; i < size; i++) {
        const int member = (rank % 2 ? rank + size - i : rank + i) % size;
        if (is_member(call, member))
            ranks[count++] = member;
    }
    return count;
}

void api_create(struct api_call *self, coll_comm *comm, struct test_call call, enum form form)
{
    *self = (struct api_call){.form = form, .comm = comm};
    workload_create(&self->work, call, coll_comm_rank(comm), coll_comm_size(comm));
    if (call.kind == EXCHANGE)
        CHECK_OK(coll_exchange_create(comm, &self->exchange));
}

static coll_status multicast(struct api_call *self)
{
    const struct workload *work = &self->work;
    const struct test_call *call = &work->call;
    unsigned char *buffer = work->receive.buffer;
    if (self->group)
        return CALL(self, multicast_group, buffer, call->bytes, call->root, call->tag, self->group);
    int ranks[MOST_RANKS];
    const int count = list_members(call, work->rank, work->size, ranks);
    return CALL(self, multicast, buffer, call->bytes, call->root, ranks, count, call->tag,
                self->comm);
}

/* The arrays are copies on the stack, so a request that kept a pointer to them would go wrong. */
static coll_status make_call(struct api_call *self)
{
    const struct test_call *call = &self->work.call;
    const struct side in = self->work.send, out = self->work.receive;
    const unsigned char *all = call->in_place ? out.buffer : in.buffer;
    const unsigned char *own = all + (call->in_place ? out.offsets[self->work.rank] : 0);
    switch (call->kind) {
    case BCAST:
        return CALL(self, bcast, out.buffer, call->bytes, call->root, self->comm);
    case ALLTOALL:
        return CALL(self, alltoall, all, out.buffer, call->bytes, self->comm);
    case ALLTOALLV:
        return CALL(self, alltoallv, all, call->in_place ? NULL : in.bytes,
                    call->in_place ? NULL : in.offsets, out.buffer, out.bytes, out.offsets,
                    self->comm);
    case ALLGATHER:
        return CALL(self, allgather, own, out.buffer, call->bytes, self->comm);
    case ALLGATHERV:
        return CALL(self, allgatherv, own, out.buffer, out.bytes, out.offsets, self->comm);
    case MULTICAST:
        return multicast(self);
    case EXCHANGE:
        return IN_FORM(self, coll_exchange_run, coll_iexchange, coll_exchange_init, self->exchange);
    default:
        return CALL(self, barrier, self->comm);
    }
}

void api_start(struct api_call *self)
{
    struct workload *work = &self->work;
    if (!is_member(&work->call, work->rank))
        return;
    workload_fill(work);
    for (int peer = 0; self->exchange && peer < work->size; peer++)
        if (work->send.bytes[peer])
            CHECK_OK(coll_exchange_deposit(self->exchange,
                                           work->send.buffer + work->send.offsets[peer],
                                           work->send.bytes[peer], &peer, 1));
    const bool exists = self->request != NULL;
    if (!exists)
        CHECK_OK(make_call(self));
    if (exists || self->form == PERSISTENT)
        CHECK_OK(coll_start(self->request));
}

static void collect_messages(const struct api_call *self)
{
    const struct side *out = &self->work.receive;
    int unread = 0;
    for (int peer = 0; peer < self->work.size; peer++)
        unread += out->bytes[peer] > 0;
    for (const coll_message *message; (message = coll_exchange_next(self->exchange)); unread--) {
        CHECK_EQUAL(message->bytes, out->bytes[message->source]);
        memcpy(out->buffer + out->offsets[message->source], message->data, message->bytes);
    }
    CHECK_EQUAL(unread, 0);
}

void api_finish(struct api_call *self)
{
    if (self->request)
        CHECK_OK(coll_wait(self->request));
    if (self->exchange)
        collect_messages(self);
    workload_check(&self->work);
}

void api_free(struct api_call *self)
{
    coll_request_free(self->request);
    coll_exchange_free(self->exchange);
    workload_free(&self->work);
}

void api_run(coll_comm *comm, struct test_call call, enum form form)
{
    struct api_call self;
    api_create(&self, comm, call, form);
    for (int run = 0; run <= (form == PERSISTENT); run++) {
        api_start(&self);
        api_finish(&self);
    }
    api_free(&self);
}

bool force_next(coll_comm *comm, enum kind kind, int *index, const char **name)
{
    while ((*name = coll_algorithm_name(op_of(kind), (*index)++)))
        if (coll_comm_force(comm, op_of(kind), *name) == COLL_OK)
            return true;
    CHECK_OK(coll_comm_force(comm, op_of(kind), NULL));
    return false;
}
