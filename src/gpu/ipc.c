#include "gpu/ipc.h"

#include "gpu/batch.h"
#include "gpu/memory.h"

#include <pthread.h>
#include <stdlib.h>

enum { SLOTS = 2, ALIGNMENT = 256 };

/* To free memory that a peer still has mapped is undefined, and a communicator is freed without
 * waiting for its peers. So a slab is never freed, but serves the next communicator. */
struct slab {
    void *memory, *context;
    uint64_t context_id;
    int64_t bytes;
    struct gpu_export handle;
    bool exported, taken;
    struct slab *next;
};

static struct slab *slabs;
static pthread_mutex_t slabs_lock = PTHREAD_MUTEX_INITIALIZER;

static struct slab *take_slab(const struct gpu_link *link, int64_t bytes)
{
    pthread_mutex_lock(&slabs_lock);
    struct slab *slab = slabs;
    while (slab && (slab->taken || slab->context != link->context ||
                    slab->context_id != link->context_id || slab->bytes < bytes))
        slab = slab->next;
    if (!slab && (slab = malloc(sizeof *slab))) {
        *slab = (struct slab){.context = link->context,
                              .context_id = link->context_id,
                              .bytes = bytes,
                              .next = slabs};
        slabs = slab;
    }
    if (slab)
        slab->taken = true;
    pthread_mutex_unlock(&slabs_lock);
    return slab;
}

static coll_status export_slab(struct ipc_link *ipc)
{
    struct slab *slab = ipc->own = take_slab(&ipc->link, SLOTS * ipc->slot_bytes);
    if (!slab || !(ipc->slabs = (void **)calloc(ipc->ranks, sizeof *ipc->slabs)))
        return OUT_OF_MEMORY("CUDA IPC");
    coll_status status =
        slab->memory ? COLL_OK : gpu_driver()->allocate(&slab->memory, slab->bytes);
    if (status == COLL_OK && !slab->exported)
        status = gpu_driver()->export_memory(slab->memory, &slab->handle);
    slab->exported = status == COLL_OK;
    ipc->slabs[ipc->rank] = slab->memory;
    return status;
}

static coll_status map_slabs(struct ipc_link *ipc, const struct bootstrap *ranks,
                             struct gpu_export *handles)
{
    if (ranks->allgather(ranks->context, &ipc->own->handle, handles, sizeof *handles) != COLL_OK)
        return FAIL(COLL_ERR_GPU, "the ranks could not exchange their handles");
    coll_status status = COLL_OK;
    for (int rank = 0; rank < ipc->ranks && status == COLL_OK; rank++)
        if (rank != ipc->rank)
            status = gpu_driver()->map(&handles[rank], &ipc->slabs[rank]);
    return status;
}

void ipc_open(struct ipc_link *ipc, const struct gpu_peers *peers, void *context,
              int64_t slot_bytes)
{
    ipc->rank = peers->ranks.rank;
    ipc->ranks = peers->ranks.size;
    ipc->slot_bytes = round_up(max64(slot_bytes, (int64_t)ALIGNMENT * ipc->ranks), ALIGNMENT);
    struct gpu_export *handles = calloc(ipc->ranks, sizeof *handles);
    const coll_status entered =
        handles ? link_enter(&ipc->link, context) : OUT_OF_MEMORY("handles");
    const coll_status status = entered == COLL_OK ? export_slab(ipc) : entered;
    if (link_agree(&ipc->link, peers, status) && status == COLL_OK &&
        link_agree(&ipc->link, peers, map_slabs(ipc, &peers->ranks, handles)))
        ipc->link.state = LINK_OPEN;
    else
        ipc_close(ipc);
    if (entered == COLL_OK)
        gpu_driver()->leave();
    free(handles);
}

void ipc_close(struct ipc_link *ipc)
{
    const struct gpu_driver *driver = ipc->slabs ? gpu_driver() : NULL;
    if (driver && driver->context_id(ipc->link.context) == ipc->link.context_id &&
        driver->enter(ipc->link.context) == COLL_OK) {
        for (int rank = 0; rank < ipc->ranks; rank++)
            if (rank != ipc->rank && ipc->slabs[rank])
                driver->unmap(ipc->slabs[rank]);
        driver->leave();
    }
    free((void *)ipc->slabs);
    ipc->slabs = NULL;
    pthread_mutex_lock(&slabs_lock);
    if (ipc->own)
        ipc->own->taken = false;
    pthread_mutex_unlock(&slabs_lock);
    ipc->own = NULL;
}

/* A slot has a cell for each block of the input. */
static int64_t cell_bytes(const struct ipc_link *ipc, const struct call *transfer)
{
    return ipc->slot_bytes / (is_personal(transfer->op) ? transfer->ranks : 1) / ALIGNMENT *
           ALIGNMENT;
}

int64_t ipc_slices(const struct ipc_link *ipc, const struct call *transfer, int64_t largest_block)
{
    return ceil_div(largest_block, cell_bytes(ipc, transfer));
}

static unsigned char *slot_of(const struct ipc_link *ipc, int rank, int64_t slice)
{
    return (unsigned char *)ipc->slabs[rank] + slice % SLOTS * ipc->slot_bytes;
}

static coll_status offer(const struct ipc_link *ipc, const struct call *transfer,
                         const struct copier *copier, int64_t slice)
{
    const int64_t cell = cell_bytes(ipc, transfer);
    struct batch batch = batch_begin(copier->context, copier->streams[FROM_CALLER]);
    for (int i = 0; i < transfer->input.count; i++) {
        const struct block part = block_part(&transfer->input, i, slice * cell, cell);
        if (!is_personal(transfer->op) || i != transfer->rank)
            batch_add(&batch, slot_of(ipc, ipc->rank, slice) + i * cell, part.data, part.bytes);
    }
    return batch_end(&batch);
}

/* Each rank begins with itself, so that they do not all read one slab at once. */
static coll_status fetch(const struct ipc_link *ipc, const struct call *transfer,
                         const struct copier *copier, int64_t slice)
{
    const int64_t cell = cell_bytes(ipc, transfer);
    const int own_cell = is_personal(transfer->op) ? transfer->rank : 0;
    struct batch batch = batch_begin(copier->context, copier->streams[TO_CALLER]);
    for (int i = 0; i < transfer->ranks && transfer->output.count; i++) {
        const int source = ring_ahead(transfer->rank, i, transfer->ranks);
        if (block_from(transfer, source).bytes == 0)
            continue;
        const struct block part = block_part(
            &transfer->output, transfer->output.count > 1 ? source : 0, slice * cell, cell);
        const unsigned char *from =
            source == transfer->rank
                ? block_part(&transfer->input, own_cell, slice * cell, cell).data
                : slot_of(ipc, call_rank_at(transfer, source), slice) + own_cell * cell;
        batch_add(&batch, part.data, from, part.bytes);
        batch_flush(&batch);
    }
    return batch_end(&batch);
}

coll_status ipc_copy(const struct ipc_link *ipc, const struct call *transfer,
                     const struct copier *copier, int64_t step)
{
    const coll_status status = offer(ipc, transfer, copier, step);
    return status == COLL_OK && step > 0 ? fetch(ipc, transfer, copier, step - 1) : status;
}
