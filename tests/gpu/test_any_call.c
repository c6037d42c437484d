/* Every intercepted operation on device memory: of all ranks, or of the last one only. */
#include "support/any_call.h"
#include "support/expect.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

struct moved {
    uint32_t *host;
    CUdeviceptr device;
};

static struct moved move_to_device(struct any_side *side)
{
    struct moved moved = {.host = side->words};
    const size_t bytes = side->length * sizeof *side->words;
    CUDA(cuMemAlloc(&moved.device, bytes + 1));
    CUDA(cuMemcpyHtoD(moved.device, side->words, bytes));
    side->words = (uint32_t *)moved.device; /* NOLINT(performance-no-int-to-ptr) */
    return moved;
}

static void move_back(struct any_side *side, struct moved moved)
{
    CUDA(cuMemcpyDtoH(side->words = moved.host, moved.device, side->length * sizeof *side->words));
    CUDA(cuMemFree(moved.device));
}

static void run(struct any_call call, bool is_on_device)
{
    struct moved in = {0}, out = {0};
    any_prepare(&call);
    if (is_on_device) {
        in = move_to_device(&call.in);
        out = move_to_device(&call.out);
    }
    any_start(&call);
    if (call.form != ANY_BLOCKING)
        MPI_Wait(&call.request,
                 MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    if (is_on_device) {
        move_back(&call.in, in);
        move_back(&call.out, out);
    }
    any_check(&call);
    any_free(&call);
}

/* On a ring, where each rank gets its neighbours' ranks. */
static void run_among_neighbors(bool is_on_device)
{
    MPI_Comm ring = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &world_size, &(int){1}, 0, &ring);
    for (int turn = 0; turn < 4; turn++) {
        struct buffer send = buffer_create(is_on_device ? DEVICE : HOST, 2);
        struct buffer receive = buffer_create(is_on_device ? POOL : HOST, 2);
        memset(send.image, world_rank, 2);
        buffer_upload(&send);
        buffer_upload(&receive);
        (turn % 2 ? MPI_Neighbor_allgather
                  : MPI_Neighbor_alltoall)(send.data, 1, MPI_BYTE, receive.data, 1, MPI_BYTE, ring);
        receive.image[0] = (unsigned char)((world_rank + world_size - 1) % world_size);
        receive.image[1] = (unsigned char)((world_rank + 1) % world_size);
        buffer_check(&receive);
        buffer_free(&send);
        buffer_free(&receive);
    }
    MPI_Comm_free(&ring);
}

static void expect_path(enum any_kind kind, const char *forced)
{
    const bool is_on_host = kind == ANY_SCAN || kind == ANY_EXSCAN || kind == ANY_REDUCE_SCATTER ||
                            (kind >= ANY_REDUCE && strcmp(forced, "ipc") == 0);
    expect_calls_at_least(any_operation(kind),
                          is_on_host || *forced == 's' ? "gpu-staged"
                          : *forced == 'n'             ? "gpu-nccl"
                                                       : "gpu-ipc",
                          1);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const bool is_on_device = !test_case_is("one-rank") || world_rank == world_size - 1;
    const char *forced = getenv("COLL_GPU");
    if (is_on_device)
        cuda_begin();
    for (int turn = 0; turn < 6; turn++)
        for (enum any_kind kind = 0; kind < ANY_BARRIER; kind++) {
            const enum any_typing typing = turn < 4 ? ADJOINING : ROW_ELEMENTS;
            run((struct any_call){kind, ANY_BLOCKING, turn % 4 < 2 ? 70 : 2, 300, turn % world_size,
                                  turn % 2, turn, typing, typing, .comm = MPI_COMM_WORLD},
                is_on_device);
            if (turn == 0 && forced && is_on_device)
                expect_path(kind, forced);
        }
    /* Those that go to the MPI need one that takes device memory. */
    for (enum any_kind kind = 0; !forced && test_node_count() == 1 && kind < ANY_BARRIER; kind++)
        for (int form = ANY_IMMEDIATE; form < ANY_FORMS; form++)
            run((struct any_call){kind, form, 70, 300, .comm = MPI_COMM_WORLD}, is_on_device);
    run_among_neighbors(is_on_device);
    return test_end();
}
