#include "plain_nccl.h"

#include "device.h"
#include "values.h"

#include "base/error.h"
#include "gpu/symbols.h"

#if COLL_HAS_NCCL

#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY "libnccl.so.2"

/* clang-format off */
#define FUNCTIONS(X) \
    X(ncclGetVersion) X(ncclGetErrorString) X(ncclGetUniqueId) X(ncclCommInitRank) \
    X(ncclCommDestroy) X(ncclGroupStart) X(ncclGroupEnd) X(ncclSend) X(ncclRecv) \
    X(ncclBroadcast) X(ncclAllGather) X(ncclAllReduce)
/* clang-format on */

static struct {
    FUNCTIONS(SYMBOL_MEMBER)
    __typeof__(ncclAllGather) *ncclAlltoAll; /* which older headers do not declare */
} nccl;

static ncclComm_t comm;
static void *stream;

static void must(ncclResult_t result, const char *function)
{
    if (result != ncclSuccess)
        end_job(function, nccl.ncclGetErrorString(result));
}

#define MUST(function, ...) must(nccl.function(__VA_ARGS__), #function)

static void bcast(void *data, size_t bytes, int root)
{
    MUST(ncclBroadcast, data, data, bytes, ncclChar, root, comm, stream);
}

static void allgather(const void *send, void *receive, size_t block_bytes)
{
    MUST(ncclAllGather, send, receive, block_bytes, ncclChar, comm, stream);
}

static void alltoall(const void *send, void *receive, size_t block_bytes)
{
    MUST(ncclAlltoAll, send, receive, block_bytes, ncclChar, comm, stream);
}

static void allreduce(const void *send, void *receive, size_t floats)
{
    MUST(ncclAllReduce, send, receive, floats, ncclFloat, ncclSum, comm, stream);
}

static void begin_group(void)
{
    must(nccl.ncclGroupStart(), "ncclGroupStart");
}

static void send_to(const void *data, size_t bytes, int peer)
{
    if (bytes > 0)
        MUST(ncclSend, data, bytes, ncclChar, peer, comm, stream);
}

static void receive_from(void *data, size_t bytes, int peer)
{
    if (bytes > 0)
        MUST(ncclRecv, data, bytes, ncclChar, peer, comm, stream);
}

static void end_group(void)
{
    must(nccl.ncclGroupEnd(), "ncclGroupEnd");
}

static void close_comm(void)
{
    MUST(ncclCommDestroy, comm);
}

static bool load(void)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    if (!library)
        return FAIL(false, "%s", dlerror());
    nccl.ncclAlltoAll = __extension__(__typeof__(nccl.ncclAlltoAll)) dlsym(library, "ncclAlltoAll");
#define FIND(name) &&(SYMBOL_FIND(nccl, library, name) || FAIL(false, LIBRARY " has no " #name))
    return true FUNCTIONS(FIND);
}

/* NCCL takes ranks with different NCCL_HOSTIDs for ranks with different GPUs. */
static bool has_gpu_to_itself(const struct workload *work)
{
    struct identity {
        char uuid[sizeof work->device->uuid], host[64];
    } own = {0}, *all = allocate_zeroed(work->ranks, sizeof own);
    const char *host = getenv("NCCL_HOSTID");
    memcpy(own.uuid, work->device->uuid, sizeof own.uuid);
    snprintf(own.host, sizeof own.host, "%s", host ? host : "");
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    int users = 0;
    for (int rank = 0; rank < work->ranks; rank++)
        users += memcmp(&all[rank], &own, sizeof own) == 0;
    free(all);
    return users == 1 || FAIL(false, "NCCL refuses ranks that share a GPU");
}

const struct plain_nccl *plain_nccl_open(const struct workload *work)
{
    static struct plain_nccl opened = {.bcast = bcast,
                                       .allgather = allgather,
                                       .allreduce = allreduce,
                                       .begin_group = begin_group,
                                       .send = send_to,
                                       .receive = receive_from,
                                       .end_group = end_group,
                                       .close = close_comm};
    if (!all_succeeded(has_gpu_to_itself(work) && load()))
        return NULL;
    if (all_succeeded(nccl.ncclAlltoAll != NULL))
        opened.alltoall = alltoall;
    ncclUniqueId id = {{0}};
    if (work->rank == 0)
        MUST(ncclGetUniqueId, &id);
    PMPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    MUST(ncclGetVersion, &opened.version);
    MUST(ncclCommInitRank, &comm, work->ranks, id, work->rank);
    stream = work->device->stream;
    return &opened;
}

#else

const struct plain_nccl *plain_nccl_open(const struct workload *work)
{
    (void)work;
    return FAIL(NULL, "coll was built without nccl.h");
}

#endif
