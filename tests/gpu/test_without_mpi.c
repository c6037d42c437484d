/* Device memory on a communicator that a launcher's callbacks made. */
#include "doubles/doubles.h"
#include "runtime.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 100001 };

enum form { BLOCKING, UNEVEN, ON_STREAM, FORMS };

static unsigned char image[MAX_RANKS * BLOCK];

static coll_comm *begin(bool on_one_node)
{
    CUcontext context = NULL;
    char node[16];
    snprintf(node, sizeof node, "node%d", on_one_node ? 0 : rank);
    CHECK(cuInit(0) == 0 && cuDevicePrimaryCtxRetain(&context, 0) == 0);
    CHECK(cuCtxSetCurrent(context) == 0);
    return create_on(node);
}

static coll_status transpose(coll_comm *comm, enum form form, void *data)
{
    size_t sizes[MAX_RANKS], offsets[MAX_RANKS];
    for (int i = 0; i < ranks; i++) {
        sizes[i] = BLOCK;
        offsets[i] = (size_t)i * BLOCK;
    }
    if (form == BLOCKING)
        return coll_alltoall(data, data, BLOCK, comm);
    if (form == UNEVEN)
        return coll_alltoallv(data, NULL, NULL, data, sizes, offsets, comm);
    /* A kernel may fail before the call that launched it returns. */
    const coll_status enqueued = coll_alltoall_on_stream(data, data, BLOCK, comm, NULL);
    const coll_status ended = coll_comm_synchronize(comm, NULL);
    return enqueued == COLL_OK ? ended : enqueued;
}

static coll_status try_form(coll_comm *comm, enum form form, const char *path)
{
    CUdeviceptr data = 0;
    for (int to = 0; to < ranks; to++)
        memset(image + to * BLOCK, 16 * rank + to, BLOCK);
    CHECK(cuMemAlloc(&data, sizeof image) == 0 && cuMemcpyHtoD(data, image, sizeof image) == 0);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const coll_status status = transpose(comm, form, (void *)data);
    CHECK(cuMemcpyDtoH(image, data, sizeof image) == 0 && cuMemFree(data) == 0);
    for (int i = 0; status == COLL_OK && i < ranks * BLOCK; i++)
        CHECK(image[i] == 16 * (i / BLOCK) + rank);
    CHECK(status != COLL_OK || strcmp(coll_comm_last_gpu_path(comm), path) == 0);
    return status;
}

static void on_one_node(void)
{
    const char *const paths[] = {"staged", "ipc", "nccl"};
    coll_comm *comm = begin(true);
    for (int i = 0; i < 3 * FORMS; i++) {
        CHECK_OK(coll_comm_use_gpus(comm, paths[i / FORMS]));
        CHECK_OK(try_form(comm, i % FORMS, paths[i / FORMS]));
    }
    coll_comm_free(comm);
}

static void across_nodes(void)
{
    for (enum form failing = 0; failing < FORMS; failing++) {
        coll_comm *comm = begin(false);
        for (enum form form = 0; form < FORMS; form++)
            CHECK_OK(try_form(comm, form, "nccl"));
        CHECK_ERROR(coll_bcast(image, 8, 0, comm), COLL_ERR_UNSUPPORTED, "has no MPI");
        if (rank == 1)
            doubles_fail("ncclKernel", 1);
        CHECK(try_form(comm, failing, "nccl") == COLL_ERR_GPU);
        CHECK_ERROR(try_form(comm, BLOCKING, "nccl"), COLL_ERR_UNSUPPORTED, "NCCL does not apply");
        coll_comm_free(comm);
    }
}

int main(void)
{
    CHECK(!*launch(3, on_one_node));
    CHECK(!*launch(3, across_nodes));
    return EXIT_SUCCESS;
}
