/* Device memory in a call that is left to the MPI. */
#include "pmpi/intercept.h"

#include "comm/gpu_state.h"
#include "gpu/block_copy.h"
#include "process/settings.h"

#include <stdlib.h>

struct reach {
    uintptr_t lowest, end;
};

static void extend(void *context, void *run, int64_t place, int64_t bytes)
{
    struct reach *reach = context;
    (void)place;
    reach->lowest = (uintptr_t)run < reach->lowest ? (uintptr_t)run : reach->lowest;
    reach->end = (uintptr_t)run + bytes > reach->end ? (uintptr_t)run + bytes : reach->end;
}

/* It has no copier if the side is host memory. */
struct host_copy {
    struct copier *copier;
    int64_t distance; /* from the device's bytes */
};

static coll_status open_copy(struct blocks *side, struct host_copy *copy)
{
    blocks_locate(side);
    if (!side->context)
        return COLL_OK;
    struct reach reach = {UINTPTR_MAX, 0};
    for (int i = 0; i < side->count; i++)
        if (block_bytes(side, i))
            layout_visit(block_at(side, i).layout, block_at(side, i).data, 0, block_bytes(side, i),
                         extend, &reach);
    coll_status status = copier_acquire(side->context, &copy->copier);
    if (status == COLL_OK &&
        (status = copier_reserve(copy->copier, (int64_t)(reach.end - reach.lowest))) == COLL_OK)
        copy->distance = (int64_t)((uintptr_t)copy->copier->memory - reach.lowest);
    return status;
}

static int pass_copies(const struct mpi_call *given, struct call *call)
{
    const bool in_place = is_in_place(given->send.buffer);
    struct host_copy in = {0}, out = {0};
    coll_status status =
        is_in_place(given->receive.buffer) ? COLL_OK : open_copy(&call->output, &out);
    if (status == COLL_OK && !in_place)
        status = open_copy(&call->input, &in);
    const struct host_copy *source = in_place ? &out : &in;
    if (status == COLL_OK && source->copier)
        status = blocks_copy_shifted(source->copier, FROM_CALLER, &call->input, source->distance);

    struct mpi_call on_host = *given;
    const bool sends_only_buffer = has_one_buffer(given->op) && call->input.count;
    on_host.send.buffer = shifted(given->send.buffer, in.distance);
    on_host.receive.buffer =
        shifted(given->receive.buffer, sends_only_buffer ? in.distance : out.distance);
    const int result = status == COLL_OK ? given->pass(&on_host) : MPI_SUCCESS;
    if (status == COLL_OK && result == MPI_SUCCESS && out.copier)
        status = blocks_copy_shifted(out.copier, TO_CALLER, &call->output, out.distance);
    copier_release(in.copier);
    copier_release(out.copier);
    return status == COLL_OK ? result : raise_status(given->comm, status);
}

int pass_through_host(const struct mpi_call *given)
{
    struct call call;
    void *arrays = NULL;
    int result = local_settings()->disable == DISABLE_ON || mpi_is_cuda_aware()
                     ? PASS_THROUGH
                     : describe_passed_call(given, &arrays, &call);
    if (result == MPI_SUCCESS)
        result = pass_copies(given, &call);
    free(arrays);
    return result == PASS_THROUGH ? given->pass(given) : result;
}
