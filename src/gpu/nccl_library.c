#include "gpu/nccl_library.h"

#include "base/arith.h"
#include "base/error.h"

int nccl_number_bytes(const coll_reducer *reducer)
{
    const int type = reducer->type;
    if (reducer->op < COLL_SUM || reducer->op > COLL_MAX)
        return 0;
    if (type == COLL_FLOAT_COMPLEX || type == COLL_DOUBLE_COMPLEX)
        return reducer->op == COLL_SUM ? (int)reducer->size / 2 : 0;
    return type <= COLL_DOUBLE && type != COLL_INT16 && type != COLL_UINT16 ? (int)reducer->size
                                                                            : 0;
}

#if COLL_HAS_NCCL

#include "base/loaded.h"
#include "gpu/symbols.h"

#include <nccl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define LIBRARY "libnccl.so.2"

/* clang-format off */
#define FUNCTIONS(X) \
    X(ncclGetVersion) X(ncclGetErrorString) X(ncclGetUniqueId) X(ncclCommInitRankConfig) \
    X(ncclCommGetAsyncError) X(ncclCommAbort) X(ncclGroupStart) X(ncclGroupEnd) X(ncclSend) \
    X(ncclRecv) X(ncclBroadcast) X(ncclAllGather) X(ncclAllReduce) X(ncclReduce) \
    X(ncclReduceScatter)
/* clang-format on */

static struct {
    FUNCTIONS(SYMBOL_MEMBER)
    __typeof__(ncclAllGather) *ncclAlltoAll; /* which older headers do not declare */
} nccl;

static coll_status checked(ncclResult_t result, const char *function)
{
    if (result == ncclSuccess || result == ncclInProgress)
        return COLL_OK;
    return FAIL(COLL_ERR_GPU, "%s failed: %s", function, nccl.ncclGetErrorString(result));
}

#define CALL(function, ...) checked(nccl.function(__VA_ARGS__), #function)

_Static_assert(sizeof(struct nccl_id) == sizeof(ncclUniqueId), "NCCL's id has changed");

static coll_status create_id(struct nccl_id *id)
{
    return CALL(ncclGetUniqueId, (ncclUniqueId *)id);
}

static coll_status join(const struct nccl_id *id, int rank, int ranks, void **comm)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    ncclUniqueId unique;
    config.blocking = 0;
    memcpy(&unique, id, sizeof unique);
    return CALL(ncclCommInitRankConfig, (ncclComm_t *)comm, ranks, unique, rank, &config);
}

static coll_status test(void *comm, bool *ready)
{
    ncclResult_t state = ncclSuccess;
    const coll_status status = CALL(ncclCommGetAsyncError, comm, &state);
    *ready = state == ncclSuccess;
    return status == COLL_OK ? checked(state, "NCCL") : status;
}

static void abort_comm(void *comm)
{
    nccl.ncclCommAbort(comm);
}

static coll_status begin_group(void)
{
    return checked(nccl.ncclGroupStart(), "ncclGroupStart");
}

static coll_status end_group(void)
{
    return checked(nccl.ncclGroupEnd(), "ncclGroupEnd");
}

static coll_status send_to(void *comm, void *stream, const void *data, int64_t bytes, int peer)
{
    return CALL(ncclSend, data, bytes, ncclChar, peer, comm, stream);
}

static coll_status receive_from(void *comm, void *stream, void *data, int64_t bytes, int peer)
{
    return CALL(ncclRecv, data, bytes, ncclChar, peer, comm, stream);
}

static coll_status bcast(void *comm, void *stream, void *data, int64_t bytes, int root)
{
    return CALL(ncclBroadcast, data, data, bytes, ncclChar, root, comm, stream);
}

static coll_status allgather(void *comm, void *stream, const void *input, void *output,
                             int64_t block_bytes)
{
    return CALL(ncclAllGather, input, output, block_bytes, ncclChar, comm, stream);
}

static coll_status alltoall(void *comm, void *stream, const void *input, void *output,
                            int64_t block_bytes)
{
    return CALL(ncclAlltoAll, input, output, block_bytes, ncclChar, comm, stream);
}

static coll_status reduce(void *comm, void *stream, coll_op op, const void *input, void *output,
                          int64_t block_bytes, const coll_reducer *reducer, int root)
{
    static const ncclDataType_t types[] = {[COLL_INT8] = ncclInt8,
                                           [COLL_INT32] = ncclInt32,
                                           [COLL_INT64] = ncclInt64,
                                           [COLL_UINT8] = ncclUint8,
                                           [COLL_UINT32] = ncclUint32,
                                           [COLL_UINT64] = ncclUint64,
                                           [COLL_FLOAT16] = ncclFloat16,
                                           [COLL_BFLOAT16] = ncclBfloat16,
                                           [COLL_FLOAT] = ncclFloat32,
                                           [COLL_DOUBLE] = ncclFloat64,
                                           [COLL_FLOAT_COMPLEX] = ncclFloat32,
                                           [COLL_DOUBLE_COMPLEX] = ncclFloat64};
    static const ncclRedOp_t operators[] = {[COLL_SUM] = ncclSum,
                                            [COLL_PRODUCT] = ncclProd,
                                            [COLL_MIN] = ncclMin,
                                            [COLL_MAX] = ncclMax};
    const size_t count = block_bytes / max_int(1, nccl_number_bytes(reducer));
    const ncclDataType_t type = types[reducer->type];
    const ncclRedOp_t operation = operators[reducer->op];
    if (op == COLL_OP_REDUCE)
        return CALL(ncclReduce, input, output, count, type, operation, root, comm, stream);
    return op == COLL_OP_ALLREDUCE
               ? CALL(ncclAllReduce, input, output, count, type, operation, comm, stream)
               : CALL(ncclReduceScatter, input, output, count, type, operation, comm, stream);
}

static atomic_bool is_colls, is_programs;

bool program_has_nccl(void)
{
    if (!is_programs && !is_colls && is_loaded(LIBRARY))
        is_programs = true;
    return is_programs;
}

static bool find_functions(struct nccl_library *found)
{
    enum { LEAST_VERSION = 21900 };
    is_colls = !program_has_nccl();
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    if (!library) {
        error_describe("%s", dlerror());
        return false;
    }
    nccl.ncclAlltoAll = __extension__(__typeof__(nccl.ncclAlltoAll)) dlsym(library, "ncclAlltoAll");
    found->alltoall = nccl.ncclAlltoAll ? alltoall : NULL;
#define FIND(name) &&(SYMBOL_FIND(nccl, library, name) || FAIL(false, LIBRARY " has no " #name))
    return true FUNCTIONS(FIND) && CALL(ncclGetVersion, &found->version) == COLL_OK &&
           (found->version >= LEAST_VERSION || FAIL(false, "NCCL is older than 2.19"));
}

const struct nccl_library *nccl_library(void)
{
    static struct nccl_library library = {.create_id = create_id,
                                          .join = join,
                                          .test = test,
                                          .abort = abort_comm,
                                          .begin_group = begin_group,
                                          .end_group = end_group,
                                          .send = send_to,
                                          .receive = receive_from,
                                          .bcast = bcast,
                                          .allgather = allgather,
                                          .reduce = reduce};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool found;
    pthread_mutex_lock(&lock);
    const bool usable = found = found || find_functions(&library);
    pthread_mutex_unlock(&lock);
    return usable ? &library : NULL;
}

#else

#include <stddef.h>

bool program_has_nccl(void)
{
    return false;
}

const struct nccl_library *nccl_library(void)
{
    error_describe("coll was built without nccl.h");
    return NULL;
}

#endif
