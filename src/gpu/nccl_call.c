#include "gpu/nccl_call.h"

#include "gpu/batch.h"
#include "gpu/memory.h"
#include "gpu/nccl_thread.h"

bool nccl_takes_buffers(const struct call *transfer)
{
    const uintptr_t addresses = (transfer->input.count ? (uintptr_t)transfer->input.base : 0) |
                                (transfer->output.count ? (uintptr_t)transfer->output.base : 0);
    return !transfer->reducer || addresses % max_int(1, nccl_number_bytes(transfer->reducer)) == 0;
}

static int64_t plan_scratch(const struct nccl_call *call)
{
    return call->plan ? round_up(call->plan->scratch_bytes, 256) : 0;
}

static unsigned char *input_of(const struct nccl_call *call)
{
    return call->transfer->in_place && call->scratch ? call->scratch + plan_scratch(call)
                                                     : call->transfer->input.base;
}

/* A broadcast's root has its buffer as its input. */
static unsigned char *output_of(const struct call *transfer)
{
    return transfer->output.count ? transfer->output.base : transfer->input.base;
}

static coll_status copy_input(const struct nccl_call *call, struct batch *batch, bool restores)
{
    const struct call *transfer = call->transfer;
    unsigned char *packed = input_of(call);
    for (int i = 0; transfer->in_place && batch->status == COLL_OK && i < transfer->input.count;
         i++) {
        const struct block block = block_at(&transfer->input, i);
        batch_add(batch, restores ? block.data : packed, restores ? packed : block.data,
                  block.bytes);
        packed += block.bytes;
    }
    return batch_end(batch);
}

static bool sums_in_place(const struct call *transfer)
{
    return transfer->reducer && transfer->output.count &&
           transfer->input.base == transfer->output.base;
}

bool nccl_call_restore(struct nccl_call *call)
{
    if (call->next == 0 && !call->plan)
        return true;
    struct batch batch = batch_begin(call->nccl->link.context, call->stream);
    return copy_input(call, &batch, true) == COLL_OK && !sums_in_place(call->transfer);
}

coll_status nccl_call_start(struct nccl_call *call, const struct nccl_link *nccl,
                            const struct call *transfer, const struct plan *plan, void *stream)
{
    *call = (struct nccl_call){.nccl = nccl,
                               .transfer = transfer,
                               .plan = plan,
                               .stream = stream,
                               .next = plan ? plan->first_round : 0,
                               .end = plan ? plan->end_round : 1,
                               .round = call->round};
    const int64_t kept = transfer->in_place ? blocks_bytes(&transfer->input, INT64_MAX) : 0;
    if (kept + plan_scratch(call) == 0)
        return COLL_OK;
    struct batch batch = batch_begin(nccl->link.context, stream);
    if (batch.status == COLL_OK)
        batch.status =
            batch.driver->allocate_on(stream, (void **)&call->scratch, kept + plan_scratch(call));
    return copy_input(call, &batch, false);
}

/* NCCL would queue a message of no bytes. */
static coll_status post(const struct nccl_call *call, bool sending, struct block block, int place)
{
    const struct nccl_link *nccl = call->nccl;
    const int peer = call_rank_at(call->transfer, place);
    if (block.bytes == 0)
        return COLL_OK;
    return sending
               ? nccl->library->send(nccl->comm, call->stream, block.data, block.bytes, peer)
               : nccl->library->receive(nccl->comm, call->stream, block.data, block.bytes, peer);
}

static coll_status in_group(const struct nccl_call *call,
                            coll_status (*post_all)(const struct nccl_call *))
{
    coll_status status = call->nccl->library->begin_group();
    if (status != COLL_OK)
        return status;
    status = post_all(call);
    const coll_status ended = call->nccl->library->end_group();
    return status == COLL_OK ? ended : status;
}

static coll_status post_blocks(const struct nccl_call *call)
{
    const struct call *transfer = call->transfer;
    coll_status status = COLL_OK;
    int64_t packed = 0;
    for (int peer = 0; peer < transfer->ranks && status == COLL_OK; peer++) {
        struct block sent = block_for(transfer, peer);
        if (transfer->in_place && sent.bytes)
            sent.data = input_of(call) + packed;
        packed += sent.bytes;
        if (peer != transfer->rank && (status = post(call, true, sent, peer)) == COLL_OK)
            status = post(call, false, block_from(transfer, peer), peer);
    }
    return status;
}

static coll_status exchange_directly(const struct nccl_call *call)
{
    const struct call *transfer = call->transfer;
    const struct block to = block_from(transfer, transfer->rank);
    const struct block from = block_for(transfer, transfer->rank);
    const coll_status status = to.data == from.data || to.bytes == 0
                                   ? COLL_OK
                                   : gpu_driver()->copy(call->stream, to.data, from.data, to.bytes);
    return status == COLL_OK ? in_group(call, post_blocks) : status;
}

/* In place, NCCL leaves a reduce-scatter's result at the rank's own block. */
static unsigned char *result_of(const struct call *transfer)
{
    return sums_in_place(transfer) ? block_of_rank(&transfer->input, transfer->rank).data
                                   : output_of(transfer);
}

static coll_status enqueue_whole(const struct nccl_call *call)
{
    const struct nccl_library *library = call->nccl->library;
    const struct call *transfer = call->transfer;
    void *comm = call->nccl->comm, *output = output_of(transfer);
    const int64_t each = transfer->output.each;
    if (transfer->reducer)
        return library->reduce(comm, call->stream, transfer->op, transfer->input.base,
                               result_of(transfer), transfer->bytes, transfer->reducer,
                               transfer->root);
    if (transfer->op == COLL_OP_BCAST)
        return library->bcast(comm, call->stream, output, transfer->bytes, transfer->root);
    if (transfer->op == COLL_OP_ALLGATHER && !are_varied(&transfer->output))
        return library->allgather(comm, call->stream, input_of(call), output, each);
    if (transfer->op == COLL_OP_ALLTOALL && call->nccl->has_alltoall)
        return library->alltoall(comm, call->stream, input_of(call), output, each);
    return exchange_directly(call);
}

static struct block block_of(const struct nccl_call *call, struct region region)
{
    unsigned char *base = region.buffer == BUFFER_INPUT    ? input_of(call)
                          : region.buffer == BUFFER_OUTPUT ? output_of(call->transfer)
                                                           : call->scratch;
    return (struct block){base + region.offset, region.bytes, NULL};
}

static coll_status post_messages(const struct nccl_call *call)
{
    coll_status status = COLL_OK;
    for (int i = 0; i < call->round.count && status == COLL_OK; i++) {
        const struct step *step = &call->round.steps[i];
        if (step->kind == STEP_SEND)
            status = post(call, true, block_of(call, step->from), step->peer);
        else if (step->kind == STEP_RECEIVE)
            status = post(call, false, block_of(call, step->to), step->peer);
    }
    return status;
}

static coll_status copy_step(const struct nccl_call *call, const struct step *step)
{
    struct batch batch = batch_begin(call->nccl->link.context, call->stream);
    unsigned char *to = block_of(call, step->to).data, *from = block_of(call, step->from).data;
    for (int64_t i = 0; i < step->repeats; i++)
        batch_add(&batch, to + i * step->to_stride, from + i * step->from_stride, step->from.bytes);
    return batch_end(&batch);
}

/* No step of a round depends on one of its messages, so the copies may all go first. The stream
 * runs the rounds one after another, which any plan's window allows. */
static coll_status enqueue_round(struct nccl_call *call)
{
    struct round *round = &call->round;
    round->count = 0;
    round->out_of_memory = false;
    call->plan->emit(call->plan, call->next, round);
    coll_status status = round->out_of_memory ? OUT_OF_MEMORY("a round's steps") : COLL_OK;
    for (int i = 0; i < round->count && status == COLL_OK; i++)
        if (round->steps[i].kind == STEP_COPY)
            status = copy_step(call, &round->steps[i]);
    return status == COLL_OK && round->count ? in_group(call, post_messages) : status;
}

static coll_status enqueue_next(void *argument)
{
    struct nccl_call *call = argument;
    const coll_status status = call->plan ? enqueue_round(call) : enqueue_whole(call);
    call->next++;
    return status;
}

static coll_status move_result(const struct nccl_call *call)
{
    const struct call *transfer = call->transfer;
    if (!sums_in_place(transfer))
        return COLL_OK;
    struct batch batch = batch_begin(call->nccl->link.context, call->stream);
    batch_add(&batch, transfer->output.base, result_of(transfer), transfer->bytes);
    return batch_end(&batch);
}

coll_status nccl_call_advance(struct nccl_call *call, bool *enqueued)
{
    const struct nccl_link *nccl = call->nccl;
    bool ready = false;
    coll_status status = COLL_OK;
    while (status == COLL_OK && (status = nccl->library->test(nccl->comm, &ready)) == COLL_OK &&
           ready && !call->is_enqueued)
        status = (call->is_enqueued = call->next >= call->end)
                     ? move_result(call)
                     : on_nccl_thread(nccl->link.context, enqueue_next, call);
    *enqueued = call->is_enqueued && status == COLL_OK;
    return status;
}

void nccl_call_end(struct nccl_call *call)
{
    if (call->scratch && gpu_driver()->enter(call->nccl->link.context) == COLL_OK) {
        gpu_driver()->free_on(call->stream, call->scratch);
        gpu_driver()->leave();
    }
    call->scratch = NULL;
}

void nccl_call_destroy(struct nccl_call *call)
{
    round_destroy(&call->round);
}
