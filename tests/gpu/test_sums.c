/* Reductions of device memory are added on the host, beside ranks that have none. */
#include "support/expect.h"
#include "support/memory.h"

#include <string.h>

/* An image is not aligned. */
static void store(unsigned char *image, int index, int value)
{
    memcpy(image + index * sizeof value, &value, sizeof value);
}

static void sum(enum kind from, enum kind to, int count, int turn)
{
    const size_t bytes = count * sizeof(int);
    struct buffer send = buffer_create(from, bytes), receive = buffer_create(to, bytes);
    const int operands = turn % 2 ? world_rank + 1 : world_size;
    for (int i = 0; i < count; i++)
        store(send.image, i, i + world_rank);
    buffer_upload(&send);
    buffer_upload(&receive);
    CUDA(cuCtxSynchronize());
    (turn % 2 ? MPI_Scan : MPI_Allreduce)(send.data, receive.data, count, MPI_INT, MPI_SUM,
                                          MPI_COMM_WORLD);
    expect_calls(turn % 2 ? "scan" : "allreduce", BY_COLL, 1);
    for (int i = 0; i < count; i++)
        store(receive.image, i, i * operands + operands * (operands - 1) / 2);
    buffer_check(&receive);
    buffer_check(&send);
    buffer_free(&send);
    buffer_free(&receive);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    cuda_begin();
    for (int turn = 0; turn < 4 * KINDS; turn++)
        sum((turn + world_rank) % KINDS, turn / 2 % KINDS, turn % 4 < 2 ? 3 : 90001, turn);
    return test_end();
}
