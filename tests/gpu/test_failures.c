/* What fails on one rank gives all of them a fallback or an error, and leaves none waiting. */
#include "doubles/doubles.h"
#include "support/trial.h"

#include <string.h>

enum { BYTES = 150001 };

static bool is_victim(void)
{
    return world_rank == 1;
}

static void fail_on_one_rank(const char *function, long nth)
{
    if (is_victim())
        doubles_fail(function, nth);
}

static coll_comm *create(const char *path)
{
    coll_comm *comm = NULL;
    COLL(coll_comm_create(MPI_COMM_WORLD, &comm));
    if (path)
        COLL(coll_comm_use_gpus(comm, path));
    return comm;
}

static void test_fallback(const char *function, const char *lost, const char *fallback)
{
    coll_comm *comm = create(NULL);
    doubles_fail(function, is_victim() || strcmp(function, "ncclGetUniqueId") == 0 ? 0 : -1);
    try_blocking(comm, ALLTOALL, BYTES, DEVICE, DEVICE, fallback);
    doubles_fail(function, -1);
    CHECK_EQUAL(coll_comm_use_gpus(comm, lost), COLL_ERR_UNSUPPORTED);
    CHECK(strstr(coll_last_error(), "on rank"), "the cause is '%s'", coll_last_error());
    try_request(comm, BCAST, BYTES, DEVICE, DEVICE, fallback);
    coll_comm_free(comm);
}

/* Without them, coll uses the default stream and pageable memory. It must be the first test. */
static void test_without_resources(void)
{
    const char *const functions[] = {"cuEventCreate", "cuStreamCreate", "cuMemHostAlloc"};
    coll_comm *comm = create("staged");
    for (int i = 0; i < LENGTH(functions); i++)
        fail_on_one_rank(functions[i], 0);
    for (int i = 0; i < LENGTH(functions); i++) {
        try_blocking(comm, ALLTOALL_IN_PLACE, BYTES, DEVICE, DEVICE, "staged");
        CHECK(doubles_calls(functions[i]) > 0, "%s was not tried", functions[i]);
        fail_on_one_rank(functions[i], -1);
    }
    coll_comm_free(comm);
}

enum form { BLOCKING, REQUEST, STREAM, FORMS };

static coll_status run_as(enum form form, const struct trial *trial)
{
    if (form == BLOCKING)
        return trial_run(trial);
    if (form == STREAM) {
        trial_enqueue(trial, NULL);
        trial_enqueue(trial, NULL);
        return coll_comm_synchronize(trial->comm, NULL);
    }
    coll_request *request = trial_request(trial);
    COLL(coll_start(request));
    const coll_status status = coll_wait(request);
    coll_request_free(request);
    return status;
}

static void test_error(const char *path, const char *function, enum operation operation,
                       enum form form, const char *afterwards)
{
    coll_comm *comm = create(path);
    struct trial trial;
    trial_open(&trial, comm, operation, BYTES, DEVICE, DEVICE);
    test_context("%s failing under %s, in operation %d of form %d", function, path, operation,
                 form);
    fail_on_one_rank(function, 1);
    const bool victim_takes_part = operation != MULTICAST || trial.root != 0;
    const bool knows = form == STREAM || trial_takes_part(&trial);
    const bool starts_again = strcmp(path, "nccl") == 0 && form != STREAM;
    const bool fails = victim_takes_part && knows && !starts_again;
    CHECK_EQUAL(run_as(form, &trial), fails ? COLL_ERR_GPU : COLL_OK);
    if (starts_again)
        trial_check(&trial);
    fail_on_one_rank(function, -1);
    trial_close(&trial);
    try_blocking(comm, ALLTOALL, BYTES, DEVICE, DEVICE, victim_takes_part ? afterwards : path);
    coll_comm_free(comm);
}

static void test_nccl_set_up(void)
{
    const char *const in_set_up[] = {"cuDeviceGetUuid", "ncclGetUniqueId", "ncclCommInitRankConfig",
                                     "ncclInitAsync",   "ncclAllReduce",   "ncclConnect"};
    for (int i = 0; i < LENGTH(in_set_up); i++)
        test_fallback(in_set_up[i], "nccl", "ipc");
}

static void test_nccl_calls(void)
{
    for (enum form form = 0; form < FORMS; form++) {
        test_error("nccl", "ncclKernel", ALLGATHER, form, "ipc");
        test_error("nccl", "ncclGroupEnd", ALLTOALLV, form, "ipc");
        test_error("nccl", "ncclKernel", ALLTOALL_IN_PLACE, form, "ipc");
        test_error("nccl", "ncclConnect", BCAST, form, "ipc");
        test_error("nccl", "cuMemAllocAsync", ALLTOALL_IN_PLACE, form,
                   form == STREAM ? "ipc" : "nccl");
    }
    for (int i = 0; i < 2; i++) {
        test_error("nccl", "ncclKernel", MULTICAST, BLOCKING, "ipc");
        test_error("nccl", "ncclKernel", MULTICAST, STREAM, "ipc");
    }
}

static void test_ipc(void)
{
    test_without_resources();
    const char *const in_set_up[] = {"cuMemAlloc", "cuIpcGetMemHandle", "cuIpcOpenMemHandle"};
    for (int i = 0; i < LENGTH(in_set_up); i++) {
        coll_comm *comm = create(NULL);
        fail_on_one_rank(in_set_up[i], 0);
        CHECK_EQUAL(coll_comm_use_gpus(comm, "ipc"), COLL_ERR_UNSUPPORTED);
        CHECK(strstr(coll_last_error(), in_set_up[i]), "the cause is '%s'", coll_last_error());
        fail_on_one_rank(in_set_up[i], -1);
        try_blocking(comm, ALLTOALL, BYTES, DEVICE, DEVICE, "staged");
        coll_comm_free(comm);
    }
    test_fallback("cuIpcOpenMemHandle", "ipc", "staged");
    for (enum form form = 0; form < STREAM; form++) {
        test_error("ipc", "cuMemcpyAsync", ALLGATHER, form, "ipc");
        test_error("staged", "cuMemcpyAsync", ALLGATHER, form, "staged");
        test_error("staged", "cuStreamQuery", ALLTOALL, form, "staged");
    }
}

static void cycle(const char *path)
{
    coll_comm *comm = create(path);
    try_blocking(comm, ALLTOALL_IN_PLACE, BYTES, DEVICE, DEVICE, path);
    try_request(comm, ALLGATHER, BYTES, DEVICE, DEVICE, path);
    coll_comm_free(comm);
    CUDA(cuCtxSynchronize());
}

static void test_nothing_piles_up(const char *path)
{
    cycle(path);
    const long objects = doubles_live_objects(), pinned = doubles_calls("cuMemHostAlloc");
    cycle(path);
    CHECK_EQUAL(doubles_live_objects(), objects);
    CHECK_EQUAL(doubles_calls("cuMemHostAlloc"), pinned);
}

/* A message of many slices needs no more pinned memory than one of three. */
static void test_memory_is_bounded(void)
{
    coll_comm *comm = create("staged");
    try_blocking(comm, BCAST, 48 << 10, DEVICE, DEVICE, "staged");
    const long pinned = doubles_calls("cuMemHostAlloc"), copies = doubles_calls("cuMemcpyAsync");
    try_blocking(comm, BCAST, 2 << 20, DEVICE, DEVICE, "staged");
    CHECK_EQUAL(doubles_calls("cuMemHostAlloc"), pinned);
    CHECK_EQUAL(doubles_calls("cuMemcpyAsync") - copies, (2 << 20) / (16 << 10));
    coll_comm_free(comm);
}

/* On a 2 x 2 grid a rank has two peers, and directly three. */
static void test_what_nccl_is_given(void)
{
    coll_comm *comm = create("nccl");
    try_blocking(comm, ALLTOALL, BYTES, DEVICE, DEVICE, "nccl");
    CHECK_EQUAL(doubles_calls("ncclAlltoAll"), 1);
    CHECK_EQUAL(doubles_calls("ncclSend"), 0);
    COLL(coll_comm_force(comm, COLL_OP_ALLTOALL, "grid:dimensions=2"));
    try_blocking(comm, ALLTOALL, BYTES, DEVICE, DEVICE, "nccl");
    CHECK_EQUAL(doubles_calls("ncclSend"), 2);
    coll_comm_free(comm);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    cuda_begin();
    if (test_case_is("set-up"))
        test_nccl_set_up();
    if (test_case_is("calls"))
        test_nccl_calls();
    if (test_case_is("ipc"))
        test_ipc();
    if (test_case_is("resources")) {
        test_memory_is_bounded();
        test_what_nccl_is_given();
        test_nothing_piles_up("nccl");
        test_nothing_piles_up("ipc");
        test_nothing_piles_up("staged");
    }
    return test_end();
}
