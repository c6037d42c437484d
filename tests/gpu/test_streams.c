/* The stream-ordered calls. */
#include "support/trial.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static CUstream stream;

static struct buffer copy_of(const struct buffer *buffer)
{
    struct buffer copy = buffer_create(DEVICE, buffer->bytes);
    buffer_upload(&copy);
    memcpy(copy.image, buffer->image, buffer->bytes);
    return copy;
}

static void copy_on_stream(const struct buffer *to, const struct buffer *from)
{
    CUDA(cuMemcpyDtoDAsync(device_address(to->data), device_address(from->data), from->bytes,
                           stream));
}

/* The input is put in place, and the output taken, by the stream's own work. */
static void test_order(coll_comm *comm, enum operation operation, const char *path)
{
    struct trial trial;
    trial_open(&trial, comm, operation, 150001, DEVICE, POOL);
    struct buffer sent = copy_of(&trial.send), received = copy_of(&trial.receive);
    CUDA(cuCtxSynchronize());
    copy_on_stream(&sent, &trial.send);
    copy_on_stream(&received, &trial.receive);
    CUDA(cuStreamSynchronize(stream));
    CUDA(cuMemsetD8(device_address(trial.send.data), 0, trial.send.bytes));
    CUDA(cuMemsetD8(device_address(trial.receive.data), 0, trial.receive.bytes));
    CUDA(cuCtxSynchronize());

    copy_on_stream(&trial.send, &sent);
    copy_on_stream(&trial.receive, &received);
    COLL(trial_enqueue(&trial, stream));
    copy_on_stream(&received, &trial.receive);
    COLL(coll_comm_synchronize(comm, stream));
    buffer_check(&received);
    trial_check(&trial);
    check_path(&trial, path);
    buffer_free(&sent);
    buffer_free(&received);
    trial_close(&trial);
}

static void hold_stream(void *released)
{
    while (!*(atomic_bool *)released)
        usleep(100);
}

/* A call that waited for its stream would never return. NCCL has made its connections before. */
static void test_returns_early(coll_comm *comm)
{
    static atomic_bool released;
    struct trial trial;
    trial_open(&trial, comm, ALLGATHER, 150001, DEVICE, DEVICE);
    CUDA(cuCtxSynchronize());
    CUDA(cuLaunchHostFunc(stream, hold_stream, &released));
    COLL(trial_enqueue(&trial, stream));
    released = true;
    COLL(coll_comm_synchronize(comm, stream));
    trial_check(&trial);
    trial_close(&trial);
}

/* Each launch moves the data that the buffers hold then. */
static void test_graph(coll_comm *comm, enum operation operation)
{
    struct trial trial;
    CUgraph graph = NULL;
    CUgraphExec launchable = NULL;
    trial_open(&trial, comm, operation, 150001, DEVICE, DEVICE);
    CUDA(cuCtxSynchronize());
    CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    COLL(trial_enqueue(&trial, stream));
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphInstantiate(&launchable, graph, 0));
    for (int launch = 0; launch < 2; launch++) {
        trial_refill(&trial);
        CUDA(cuCtxSynchronize());
        CUDA(cuGraphLaunch(launchable, stream));
        COLL(coll_comm_synchronize(comm, stream));
        trial_check(&trial);
    }
    CUDA(cuGraphExecDestroy(launchable));
    CUDA(cuGraphDestroy(graph));
    trial_close(&trial);
}

static void test_refusals(coll_comm *comm, bool can_capture)
{
    struct trial trial;
    trial_open(&trial, comm, ALLTOALL, 100, PINNED, DEVICE);
    CHECK_EQUAL(trial_enqueue(&trial, stream), COLL_ERR_ARGUMENT);
    CHECK(strstr(coll_last_error(), "host memory"), "the cause is '%s'", coll_last_error());
    CUDA(cuCtxSynchronize());
    if (!can_capture) {
        CUgraph graph = NULL;
        CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        CHECK_EQUAL(coll_bcast_on_stream(trial.receive.data, 100, 0, comm, stream),
                    COLL_ERR_UNSUPPORTED);
        CUDA(cuStreamEndCapture(stream, &graph));
        CUDA(cuGraphDestroy(graph));
    }
    trial_close(&trial);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    cuda_begin();
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    coll_comm *comm = NULL;
    COLL(coll_comm_create(MPI_COMM_WORLD, &comm));
    const bool has_nccl = test_case_is("nccl");
    const char *path = has_nccl ? "nccl" : test_case_is("ipc") ? "ipc" : "staged";
    if (test_case_is("staged") || test_case_is("ipc"))
        COLL(coll_comm_use_gpus(comm, path));
    for (enum operation operation = 0; operation < OPERATIONS; operation++)
        test_order(comm, operation, path);
    if (has_nccl)
        test_returns_early(comm);
    for (enum operation operation = 0; has_nccl && operation < OPERATIONS; operation++)
        test_graph(comm, operation);
    test_refusals(comm, has_nccl);
    try_blocking(comm, ALLTOALL, 150001, DEVICE, DEVICE, path);
    coll_comm_free(comm);
    CUDA(cuStreamDestroy(stream));
    return test_end();
}
