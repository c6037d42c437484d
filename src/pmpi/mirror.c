#include "pmpi/mirror.h"

#include "pmpi/disable.h"
#include "pmpi/operand.h"

#include <pthread.h>
#include <stdlib.h>

static bool disabled;

static void read_setting(void)
{
    disabled = read_disable_setting() == DISABLE_ON;
}

static int64_t count_of(const struct mirror *mirror, int rank)
{
    return mirror->blocks.counts ? count_at(&mirror->blocks, rank) : mirror->count;
}

static int64_t offset_of(const struct mirror *mirror, int rank, int64_t extent)
{
    return extent *
           (mirror->blocks.counts ? displacement_at(&mirror->blocks, rank) : rank * mirror->count);
}

struct reach {
    int64_t lowest, end;
};

static bool has_elements(const struct mirror *mirror)
{
    bool any = false;
    for (int rank = 0; rank < mirror->ranks; rank++) {
        if (count_of(mirror, rank) < 0)
            return false;
        any |= count_of(mirror, rank) > 0;
    }
    return any && mirror->blocks.type != MPI_DATATYPE_NULL;
}

static struct reach reach_of(const struct mirror *mirror)
{
    MPI_Count lower_bound = 0, extent = 0, start = 0, span = 0;
    PMPI_Type_get_extent_x(mirror->blocks.type, &lower_bound, &extent);
    PMPI_Type_get_true_extent_x(mirror->blocks.type, &start, &span);
    struct reach reach = {INT64_MAX, INT64_MIN};
    for (int rank = 0; span > 0 && rank < mirror->ranks; rank++) {
        const int64_t first = offset_of(mirror, rank, extent) + start;
        const int64_t last = first + (count_of(mirror, rank) - 1) * extent;
        if (count_of(mirror, rank))
            reach = (struct reach){min64(reach.lowest, min64(first, last)),
                                   max64(reach.end, max64(first, last) + span)};
    }
    return reach;
}

static coll_status copy_blocks(const struct mirror *mirror, enum direction way)
{
    const bool is_one = !mirror->blocks.counts;
    coll_status status = COLL_OK;
    for (int rank = 0; rank < (is_one ? 1 : mirror->ranks) && status == COLL_OK; rank++) {
        const int64_t offset = offset_of(mirror, rank, mirror->type.extent);
        status = typed_copy(mirror->copier, way, &mirror->type,
                            (uintptr_t)mirror->blocks.buffer + offset,
                            count_of(mirror, rank) * (is_one ? mirror->ranks : 1),
                            (uintptr_t)mirror->buffer + offset, false);
    }
    return status == COLL_OK ? copier_wait(mirror->copier) : status;
}

static coll_status open_mirror(struct mirror *mirror, bool filled)
{
    const void *buffer = mirror->blocks.buffer;
    if (!may_need_mirror(buffer) || !has_elements(mirror))
        return COLL_OK;
    const struct reach reach = reach_of(mirror);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM */
    const void *first = (void *)((uintptr_t)buffer + reach.lowest);
    void *context = reach.lowest < reach.end ? gpu_context_of(first) : NULL;
    if (!context)
        return COLL_OK;
    mirror->type = type_runs_of(mirror->blocks.type);
    coll_status status = mirror->type.status;
    if (status == COLL_OK)
        status = copier_acquire(context, &mirror->copier);
    if (status == COLL_OK)
        status = copier_reserve(mirror->copier, reach.end - reach.lowest);
    if (status != COLL_OK)
        return status;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the base may lie outside the memory */
    mirror->buffer = (void *)((uintptr_t)mirror->copier->memory - reach.lowest);
    return filled ? copy_blocks(mirror, FROM_CALLER) : COLL_OK;
}

/* The ranks that a call has blocks for, or 0 if nothing is to be mirrored. */
static int peers_in(MPI_Comm comm, bool *is_inter)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
    int inter = 0, peers = 0;
    if (!disabled && comm != MPI_COMM_NULL && PMPI_Comm_test_inter(comm, &inter) == MPI_SUCCESS)
        (inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &peers);
    *is_inter = inter;
    return peers;
}

static struct mirror of_equal(struct typed data)
{
    return (struct mirror){.blocks = {.buffer = data.buffer, .type = data.type},
                           .count = data.count,
                           .buffer = (void *)data.buffer};
}

/* Without its arrays it has no elements. */
static struct mirror of_varied(struct varied data)
{
    if (!data.displacements)
        data.counts = NULL;
    return (struct mirror){.blocks = data, .buffer = (void *)data.buffer};
}

static struct mirrors open_both(struct mirror send, bool personal, struct mirror receive,
                                MPI_Comm comm)
{
    bool is_inter = false;
    receive.ranks = peers_in(comm, &is_inter);
    send.ranks = personal ? receive.ranks : receive.ranks > 0;
    coll_status status = open_mirror(&send, true);
    if (status == COLL_OK)
        status = open_mirror(&receive, is_in_place(send.buffer));
    return (struct mirrors){send, receive, comm, to_mpi(status)};
}

struct mirrors mirror_bcast(struct typed data, int root, MPI_Comm comm)
{
    bool is_inter = false;
    int rank = 0;
    struct mirror mirror = of_equal(data);
    mirror.ranks = peers_in(comm, &is_inter) > 0 && root != MPI_PROC_NULL;
    if (mirror.ranks)
        PMPI_Comm_rank(comm, &rank);
    const bool is_root = root == (is_inter ? MPI_ROOT : rank);
    const int error = to_mpi(open_mirror(&mirror, is_root));
    const struct mirror unwritten = {.buffer = mirror.buffer};
    return is_root ? (struct mirrors){mirror, unwritten, comm, error}
                   : (struct mirrors){unwritten, mirror, comm, error};
}

struct mirrors mirror_alltoall(struct typed send, struct typed receive, MPI_Comm comm)
{
    return open_both(of_equal(send), true, of_equal(receive), comm);
}

struct mirrors mirror_allgather(struct typed send, struct typed receive, MPI_Comm comm)
{
    return open_both(of_equal(send), false, of_equal(receive), comm);
}

struct mirrors mirror_alltoallv(struct varied send, struct varied receive, MPI_Comm comm)
{
    return open_both(of_varied(send), true, of_varied(receive), comm);
}

struct mirrors mirror_allgatherv(struct typed send, struct varied receive, MPI_Comm comm)
{
    return open_both(of_equal(send), false, of_varied(receive), comm);
}

int mirrors_close(struct mirrors *mirrors, int result)
{
    if (mirrors->error == MPI_SUCCESS && result == MPI_SUCCESS && mirrors->receive.copier)
        mirrors->error = to_mpi(copy_blocks(&mirrors->receive, TO_CALLER));
    copier_release(mirrors->send.copier);
    copier_release(mirrors->receive.copier);
    free(mirrors->send.type.runs);
    free(mirrors->receive.type.runs);
    return mirrors->error == MPI_SUCCESS ? result : raise_error(mirrors->comm, mirrors->error);
}
