#include "bare.h"

#include "calls.h"

#include "base/arith.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { RANKS = 2, PAGE = 4096, LINE = 64, SPINS_PER_YIELD = 4096 };
/* A rank can be one call ahead of the other, so calls alternate between two lines. */
enum { LINES = 2 };

/* Each line has a page to itself, out of the prefetchers' reach. */
struct area {
    struct {
        _Alignas(PAGE) _Atomic uint64_t stamp;
    } lines[LINES];
    _Alignas(PAGE) unsigned char buffers[];
};

struct buffers {
    unsigned char *send, *receive;
};

struct process {
    pid_t id;
    struct buffers buffers;
};

struct bare {
    MPI_Win window;
    struct area *own_area, *peer_area;
    struct buffers peer_mapped;
    struct process peer;
    uint64_t stamp;
    bool kernel_copies;
};

static void find_area(MPI_Win window, int rank, struct area **area)
{
    MPI_Aint bytes = 0;
    int unit = 0;
    char *start = NULL;
    PMPI_Win_shared_query(window, rank, &bytes, &unit, (void *)&start);
    *area = (struct area *)(start + (PAGE - (uintptr_t)start % PAGE) % PAGE);
}

enum direction { FROM_PEER, TO_PEER };

static bool copy_across(const struct bare *bare, enum direction direction, struct iovec here,
                        void *remote)
{
    for (struct iovec there = {remote, here.iov_len}; here.iov_len > 0;) {
        const ssize_t moved = (direction == TO_PEER ? process_vm_writev : process_vm_readv)(
            bare->peer.id, &here, 1, &there, 1, 0);
        if (moved <= 0)
            return false;
        here = (struct iovec){(char *)here.iov_base + moved, here.iov_len - moved};
        there = (struct iovec){(char *)there.iov_base + moved, here.iov_len};
    }
    return true;
}

/* In a container the peer's number may be another process's, so nothing is written until a read
 * has found the peer. */
static void meet_peer(struct bare *bare, const struct workload *work)
{
    struct process both[RANKS];
    const struct process own = {getpid(), {work->send, work->receive}};
    const int64_t mark = over_ranks(now_ns(), MPI_MAX), own_mark = mark + work->rank;
    int64_t found = 0;
    memcpy(work->send, &own_mark, sizeof own_mark);
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, both, sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    bare->peer = both[!work->rank];
    const struct iovec here = {&found, sizeof found};
    const bool works = copy_across(bare, FROM_PEER, here, bare->peer.buffers.send) &&
                       found == mark + !work->rank &&
                       copy_across(bare, TO_PEER, here, bare->peer.buffers.send);
    bare->kernel_copies = over_ranks(works, MPI_MIN);
}

struct bare *bare_open(struct workload *work, struct workload *mapped, int64_t buffer_bytes)
{
    struct bare *bare = work->bare = allocate_zeroed(1, sizeof *bare);
    const int64_t stride = round_up(buffer_bytes, PAGE);
    const int64_t area_bytes = (int64_t)sizeof(struct area) + 2 * stride;
    void *start = NULL;
    PMPI_Win_allocate_shared(area_bytes + PAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &start,
                             &bare->window);
    find_area(bare->window, work->rank, &bare->own_area);
    find_area(bare->window, !work->rank, &bare->peer_area);
    memset(bare->own_area, 0, area_bytes);
    bare->peer_mapped =
        (struct buffers){bare->peer_area->buffers, bare->peer_area->buffers + stride};
    *mapped = *work;
    mapped->send = bare->own_area->buffers;
    mapped->receive = bare->own_area->buffers + stride;
    meet_peer(bare, work);
    return bare;
}

void bare_close(struct bare *bare)
{
    PMPI_Win_free(&bare->window);
    free(bare);
}

bool bare_kernel_copies(const struct bare *bare)
{
    return bare->kernel_copies;
}

static coll_status do_nothing(const struct workload *work)
{
    (void)work;
    return COLL_OK;
}

/* A library can fetch its next line ahead of the call, so the floor does too. */
static void own_next_line(const struct workload *work)
{
    const struct bare *bare = work->bare;
    atomic_store(&bare->own_area->lines[(bare->stamp + 1) % LINES].stamp, 0);
}

static coll_status pass_lines(struct bare *bare, bool writes, bool reads)
{
    const uint64_t stamp = ++bare->stamp;
    if (writes)
        atomic_store_explicit(&bare->own_area->lines[stamp % LINES].stamp, stamp,
                              memory_order_release);
    const _Atomic uint64_t *theirs = &bare->peer_area->lines[stamp % LINES].stamp;
    for (unsigned spins = 1; reads && atomic_load_explicit(theirs, memory_order_acquire) != stamp;
         spins++)
        if (spins % SPINS_PER_YIELD == 0)
            sched_yield();
    return COLL_OK;
}

static coll_status bcast_line(const struct workload *work)
{
    return pass_lines(work->bare, work->rank == work->root, work->rank != work->root);
}

static coll_status alltoall_line(const struct workload *work)
{
    return pass_lines(work->bare, true, true);
}

/* The receiver reads the first `head` bytes while the root writes the rest. */
static coll_status bcast_copy(const struct workload *work, bool by_kernel, size_t head)
{
    const struct bare *bare = work->bare;
    const bool is_root = work->rank == work->root;
    const size_t start = is_root ? head : 0, bytes = is_root ? work->bytes - head : head;
    unsigned char *here = work->receive + start;
    unsigned char *there = (by_kernel ? bare->peer.buffers : bare->peer_mapped).receive + start;
    if (by_kernel)
        copy_across(bare, is_root ? TO_PEER : FROM_PEER, (struct iovec){here, bytes}, there);
    else
        memcpy(is_root ? there : here, is_root ? here : there, bytes);
    return COLL_OK;
}

static size_t half(const struct workload *work)
{
    return work->bytes - work->bytes / 2 / LINE * LINE;
}

static coll_status bcast_memcpy(const struct workload *work)
{
    return bcast_copy(work, false, work->bytes);
}

static coll_status bcast_memcpy_halves(const struct workload *work)
{
    return bcast_copy(work, false, half(work));
}

static coll_status bcast_kernel(const struct workload *work)
{
    return bcast_copy(work, true, work->bytes);
}

static coll_status bcast_kernel_halves(const struct workload *work)
{
    return bcast_copy(work, true, half(work));
}

static coll_status alltoall_copy(const struct workload *work, bool by_kernel)
{
    const struct bare *bare = work->bare;
    const size_t bytes = work->bytes, own = work->rank * bytes;
    unsigned char *here = work->receive + (work->rank ? 0 : bytes);
    memcpy(work->receive + own, work->send + own, bytes);
    if (by_kernel)
        copy_across(bare, FROM_PEER, (struct iovec){here, bytes}, bare->peer.buffers.send + own);
    else
        memcpy(here, bare->peer_mapped.send + own, bytes);
    return COLL_OK;
}

static coll_status alltoall_memcpy(const struct workload *work)
{
    return alltoall_copy(work, false);
}

static coll_status alltoall_kernel(const struct workload *work)
{
    return alltoall_copy(work, true);
}

static void add(float *sums, const float *a, const float *b, size_t count)
{
    typedef float vector __attribute__((vector_size(16), aligned(sizeof(float)), may_alias));
    size_t i = 0;
    for (; i + sizeof(vector) / sizeof *a <= count; i += sizeof(vector) / sizeof *a)
        *(vector *)&sums[i] = *(const vector *)&a[i] + *(const vector *)&b[i];
    for (; i < count; i++)
        sums[i] = a[i] + b[i];
}

/* For each to add half would move as much, since the other half of the sums must cross too. */
static coll_status allreduce_memcpy(const struct workload *work)
{
    add((float *)work->receive, (float *)work->send, (float *)work->bare->peer_mapped.send,
        work->bytes / sizeof(float));
    return COLL_OK;
}

static coll_status allreduce_kernel(const struct workload *work)
{
    float *sums = (float *)work->receive;
    copy_across(work->bare, FROM_PEER, (struct iovec){sums, work->bytes},
                work->bare->peer.buffers.send);
    add(sums, sums, (float *)work->send, work->bytes / sizeof *sums);
    return COLL_OK;
}

struct operation bare_operation(const struct operation *model, enum bare_method method)
{
    enum { BCAST, ALLTOALL, ALLREDUCE, MODELS };
    static coll_status (*const calls[BARE_METHODS][MODELS])(const struct workload *) = {
        [BARE_NOTHING] = {do_nothing, do_nothing, do_nothing},
        [BARE_LINE] = {bcast_line, alltoall_line, alltoall_line},
        [BARE_MEMCPY] = {bcast_memcpy, alltoall_memcpy, allreduce_memcpy},
        [BARE_MEMCPY_HALVES] = {bcast_memcpy_halves},
        [BARE_KERNEL] = {bcast_kernel, alltoall_kernel, allreduce_kernel},
        [BARE_KERNEL_HALVES] = {bcast_kernel_halves},
    };
    struct operation operation = *model;
    operation.call_coll = calls[method][model->has_root  ? BCAST
                                        : model->element ? ALLREDUCE
                                                         : ALLTOALL];
    if (method <= BARE_LINE)
        operation.write_input = own_next_line;
    return operation;
}
