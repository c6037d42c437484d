#include "support/mpi_workload.h"

#include "support/expect.h"

/* Defines a function that makes any of the calls with one kind of count. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it takes types */
#define DEFINE_CALL(name, suffix, count_type, place_type)                                        \
    static int name(enum kind kind, const struct argument *in, const struct argument *out,       \
                    int root, MPI_Comm comm)                                                     \
    {                                                                                            \
        count_type sent[MOST_RANKS], received[MOST_RANKS];                                       \
        place_type from[MOST_RANKS], to[MOST_RANKS];                                             \
        for (int i = 0; i < MOST_RANKS; i++) {                                                   \
            sent[i] = (count_type)in->counts[i];                                                 \
            received[i] = (count_type)out->counts[i];                                            \
            from[i] = (place_type)in->displacements[i];                                          \
            to[i] = (place_type)out->displacements[i];                                           \
        }                                                                                        \
        const count_type in_count = (count_type)in->count, out_count = (count_type)out->count;   \
        const bool junk = in->count < 0;                                                         \
        if (kind == BCAST)                                                                       \
            return MPI_Bcast##suffix(out->buffer, out_count, out->type, root, comm);             \
        if (kind == ALLTOALLV)                                                                   \
            return MPI_Alltoallv##suffix(in->buffer, junk ? NULL : sent, junk ? NULL : from,     \
                                         in->type, out->buffer, received, to, out->type, comm);  \
        if (kind == ALLGATHERV)                                                                  \
            return MPI_Allgatherv##suffix(in->buffer, in_count, in->type, out->buffer, received, \
                                          to, out->type, comm);                                  \
        return (kind == ALLTOALL ? MPI_Alltoall##suffix : MPI_Allgather##suffix)(                \
            in->buffer, in_count, in->type, out->buffer, out_count, out->type, comm);            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_CALL(call_with_ints, , int, int)
#if MPI_VERSION >= 4
DEFINE_CALL(call_with_large_counts, _c, MPI_Count, MPI_Aint)
#else
DEFINE_CALL(call_with_large_counts, , int, int)
#endif

int typed_mpi_call(enum kind kind, const struct argument *send, const struct argument *receive,
                   int root, MPI_Comm comm, bool large)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const struct argument junk = {.buffer = MPI_IN_PLACE, .type = MPI_DATATYPE_NULL, .count = -7};
    return (large ? call_with_large_counts : call_with_ints)(kind, send ? send : &junk, receive,
                                                             root, comm);
}

static struct argument argument_of(const struct side *side, size_t count)
{
    struct argument argument = {.buffer = side->buffer, .type = MPI_BYTE, .count = (int64_t)count};
    for (int i = 0; i < MOST_RANKS; i++) {
        argument.counts[i] = (int64_t)side->bytes[i];
        argument.displacements[i] = (int64_t)side->offsets[i];
    }
    return argument;
}

/* The seed picks the kind of count. */
static int mpi_call_workload(const struct workload *work, MPI_Comm comm)
{
    const struct test_call *call = &work->call;
    const struct argument send = argument_of(&work->send, work->send.bytes[0]);
    const struct argument receive = argument_of(&work->receive, call->bytes);
    return typed_mpi_call(call->kind, call->in_place ? NULL : &send, &receive, call->root, comm,
                          call->seed / 8 % 2);
}

bool is_reported(const struct workload *work)
{
    /* No rank of an alltoallv can tell that it is empty everywhere. */
    bool reported = work->call.kind == ALLTOALLV;
    for (int peer = 0; peer < work->size; peer++)
        reported |= work->receive.bytes[peer] > 0;
    return reported;
}

bool mpi_run(MPI_Comm comm, struct test_call call)
{
    int rank = 0, size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    struct workload work;
    workload_create(&work, call, rank, size);
    workload_fill(&work);
    CHECK_EQUAL(mpi_call_workload(&work, comm), MPI_SUCCESS);
    workload_check(&work);
    workload_free(&work);
    return is_reported(&work);
}

void mpi_run_by_coll(MPI_Comm comm, struct test_call call)
{
    call_set_context(&call, "intercepted");
    expect_calls(operation_name(call.kind), BY_COLL, mpi_run(comm, call));
}
