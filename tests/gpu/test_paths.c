/* Every operation, in every form, on the path that the case names. */
#include "support/trial.h"

#include <string.h>

/* Less than a slice, and several of staging and of CUDA IPC. */
static const size_t sizes[] = {1, 300001};

static void test_forced(coll_comm *comm, const char *path)
{
    COLL(coll_comm_use_gpus(comm, path));
    for (int i = 0; i < OPERATIONS * LENGTH(sizes); i++) {
        const enum operation operation = i % OPERATIONS;
        const size_t bytes = sizes[i / OPERATIONS];
        const enum kind send = (i + world_rank) % DEVICE_KINDS, receive = i / 2 % DEVICE_KINDS;
        try_blocking(comm, operation, bytes, send, receive, path);
        try_request(comm, operation, bytes, receive, send,
                    operation == MULTICAST ? "staged" : path);
    }
}

/* One rank's host memory keeps all of them off the links. */
static void test_mixed(coll_comm *comm, const char *path)
{
    COLL(coll_comm_use_gpus(comm, path));
    for (int i = 0; i < 2 * OPERATIONS; i++) {
        const enum kind send = (i + world_rank) % KINDS, receive = (i / 2 + 2 * world_rank) % KINDS;
        (i < OPERATIONS ? try_blocking : try_request)(comm, i % OPERATIONS, 70001, send, receive,
                                                      NULL);
    }
    const enum kind kind = world_rank == world_size - 1 ? HOST : DEVICE;
    try_blocking(comm, BCAST, 70001, kind, kind, world_size > 1 ? "staged" : NULL);
}

/* Each host algorithm carries slices, and where NCCL is open its plan is lowered if it has one. */
static void test_algorithms(coll_comm *comm, const char *path)
{
    const struct {
        coll_op op;
        enum operation first, last;
    } families[] = {{COLL_OP_BCAST, BCAST, BCAST},
                    {COLL_OP_ALLTOALL, ALLTOALL, ALLTOALL_IN_PLACE},
                    {COLL_OP_ALLTOALLV, ALLTOALLV, ALLTOALLV_IN_PLACE},
                    {COLL_OP_ALLGATHER, ALLGATHER_IN_PLACE, ALLGATHERV},
                    {COLL_OP_MULTICAST, MULTICAST, MULTICAST}};
    COLL(coll_comm_use_gpus(comm, path));
    for (int f = 0; f < LENGTH(families); f++) {
        const coll_op op = families[f].op;
        const char *name = NULL;
        if (strcmp(path, "nccl") == 0 && op != COLL_OP_ALLTOALL && op != COLL_OP_MULTICAST)
            continue;
        for (int i = 0; (name = coll_algorithm_name(op, i)); i++) {
            if (coll_comm_force(comm, op, name) != COLL_OK)
                continue;
            const bool native = strcmp(name, "native") == 0;
            for (enum operation tried = families[f].first; tried <= families[f].last; tried++)
                try_blocking(comm, tried, 35001, DEVICE, DEVICE, native ? "staged" : path);
            const enum kind kind = world_rank % 2 ? HOST : DEVICE;
            try_request(comm, families[f].first, 35001, kind, kind, NULL);
        }
    }
}

/* Nothing is set up beforehand: the first large call finds the path, and small ones are staged. */
static void test_model(coll_comm *comm, const char *path)
{
    for (enum operation operation = 0; operation < OPERATIONS; operation++)
        try_request(comm, operation, 70001, DEVICE, POOL, NULL);
    try_blocking(comm, BCAST, 1000, DEVICE, DEVICE, "staged");
    for (enum operation operation = 0; operation < OPERATIONS; operation++)
        try_blocking(comm, operation, operation == MULTICAST ? 1 << 20 : 300001, DEVICE, DEVICE,
                     path);
    try_request(comm, ALLTOALL, 300001, DEVICE, DEVICE, path);
    try_blocking(comm, ALLGATHER, 1000, DEVICE, DEVICE, "staged");

    /* Calls on the host make votes rare, until one of them hears of device memory again. */
    for (int i = 0; i < 8; i++)
        try_blocking(comm, BCAST, 70001, HOST, HOST, NULL);
    try_blocking(comm, BCAST, 300001, DEVICE, DEVICE, "staged");
    for (int i = 0; i < 8; i++)
        try_blocking(comm, BCAST, 70001, DEVICE, DEVICE, NULL);
    try_blocking(comm, BCAST, 300001, DEVICE, DEVICE, path);
}

/* Requests on two communicators, which odd ranks start in the other order, and a call meanwhile. */
static void test_overlap(coll_comm *comm, bool proxy)
{
    coll_comm *other = NULL;
    struct trial trials[2 * OPERATIONS];
    coll_request *requests[2 * OPERATIONS];
    COLL(coll_comm_create(MPI_COMM_WORLD, &other));
    COLL(coll_comm_use_gpus(comm, "auto"));
    COLL(coll_comm_use_gpus(other, NULL));
    COLL(coll_comm_use_proxy(comm, proxy));
    for (int i = 0; i < LENGTH(trials); i++) {
        trial_open(&trials[i], i % 2 ? other : comm, i / 2, 70001, DEVICE, POOL);
        requests[i] = trial_request(&trials[i]);
    }
    for (int i = 0; i < LENGTH(trials); i++)
        if (requests[i ^ world_rank % 2])
            COLL(coll_start(requests[i ^ world_rank % 2]));
    if (proxy)
        MPI_Barrier(MPI_COMM_WORLD);
    struct trial blocking;
    trial_open(&blocking, comm, ALLTOALL, 70001, DEVICE, DEVICE);
    COLL(trial_run(&blocking));
    for (int i = LENGTH(trials) - 1; i >= 0; i--)
        if (requests[i])
            COLL(coll_wait(requests[i]));
    trial_check(&blocking);
    trial_close(&blocking);
    for (int i = 0; i < LENGTH(trials); i++) {
        trial_check(&trials[i]);
        coll_request_free(requests[i]);
        trial_close(&trials[i]);
    }
    coll_comm_free(other);
}

static void test_exchange(coll_comm *comm)
{
    coll_exchange *exchange = NULL;
    struct buffer payload = buffer_create(world_rank % KINDS, 5000);
    const int next = (world_rank + 1) % world_size;
    memset(payload.image, world_rank + 1, payload.bytes);
    buffer_upload(&payload);
    COLL(coll_exchange_create(comm, &exchange));
    COLL(coll_exchange_deposit(exchange, payload.data, payload.bytes, &next, 1));
    COLL(coll_exchange_deposit_all(exchange, payload.data, 7, 1));
    buffer_free(&payload);
    COLL(coll_exchange_run(exchange));
    size_t total = 0;
    for (const coll_message *message; (message = coll_exchange_next(exchange));)
        for (size_t i = 0; i < message->bytes; i++, total++)
            CHECK_EQUAL(((const unsigned char *)message->data)[i], message->source + 1);
    CHECK_EQUAL(total, 5000 + 7 * world_size);
    coll_exchange_free(exchange);
}

static void check_refused(coll_comm *comm, const char *path, coll_status status, const char *cause)
{
    CHECK_EQUAL(coll_comm_use_gpus(comm, path), status);
    CHECK(strstr(coll_last_error(), cause), "the cause is '%s'", coll_last_error());
}

int main(void)
{
    test_begin(test_case_is("proxy") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    cuda_begin();
    coll_comm *comm = NULL;
    COLL(coll_comm_create(MPI_COMM_WORLD, &comm));
    CHECK(!*coll_comm_last_gpu_path(comm), "there is a path before the first call");
    if (test_case_is("staged")) {
        check_refused(comm, "ncl", COLL_ERR_ARGUMENT, "'ncl' is not");
        test_exchange(comm);
        test_forced(comm, "staged");
        test_mixed(comm, "Staged ");
        test_algorithms(comm, "staged");
    } else if (test_case_is("nccl")) {
        test_forced(comm, "nccl");
        test_mixed(comm, "nccl");
        test_algorithms(comm, "nccl");
    } else if (test_case_is("ipc")) {
        check_refused(comm, "nccl", COLL_ERR_UNSUPPORTED, "on rank 0, the GPU is shared");
        test_forced(comm, "ipc");
        test_mixed(comm, "ipc");
    } else if (test_case_is("finds-nccl")) {
        test_model(comm, "nccl");
        test_overlap(comm, false);
    } else if (test_case_is("finds-ipc")) {
        test_model(comm, "ipc");
        test_overlap(comm, false);
    } else if (test_case_is("finds-staged")) {
        test_model(comm, "staged");
        test_mixed(comm, "auto");
        check_refused(comm, "ipc", COLL_ERR_UNSUPPORTED, "several nodes");
    } else if (test_case_is("proxy")) {
        test_overlap(comm, true);
    }
    coll_comm_free(comm);
    return test_end();
}
