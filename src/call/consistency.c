#include "call/consistency.h"

#include "base/error.h"
#include "base/error_output.h"
#include "base/text.h"
#include "net/mpi_util.h"
#include "net/watchdog.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_NAMED = 4 };

struct summary {
    int64_t op, root, bytes;
    uint64_t sizes;     /* a hash of those that vary */
    int64_t arithmetic; /* a reducer's operator and type, or the element size of a user's */
};

/* The first block of an alltoallv that a rank expects with another size than was sent. */
struct dispute {
    int64_t source, sent, expected;
};

coll_status comm_await(const coll_comm *comm, int error, MPI_Request *request)
{
    coll_status status = from_mpi(error);
    bool complete = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        status = request_advance(request, COLL_SIMULATED, &complete);
        if (complete)
            break;
        watchdog_note(comm->endpoint.mpi, MPI_ANY_SOURCE);
        status = status == COLL_OK ? endpoint_idle(&comm->endpoint, polls) : status;
    }
    return status;
}

static coll_status share(coll_comm *comm, const void *mine, int bytes, const void **all)
{
    struct workspace *space = &comm->arrays;
    const coll_status status = workspace_reserve(space, (int64_t)bytes * comm->size);
    if (status != COLL_OK)
        return status;
    MPI_Request request = MPI_REQUEST_NULL;
    *all = space->data;
    return comm_await(comm,
                      PMPI_Iallgather(mine, bytes, MPI_BYTE, space->data, bytes, MPI_BYTE,
                                      comm->endpoint.mpi, &request),
                      &request);
}

/* Collective. Any rank's error may end the job, so none returns before the cause is out. */
static coll_status refuse(const coll_comm *comm, const char *cause)
{
    MPI_Request request = MPI_REQUEST_NULL;
    warn_once(comm->rank == 0, "COLL_CHECK: %s", cause);
    if (comm->rank == 0)
        error_output_await_reader(MOST_MS_BEFORE_ABORT);
    comm_await(comm, PMPI_Ibarrier(comm->endpoint.mpi, &request), &request);
    return FAIL(COLL_ERR_ARGUMENT, "%s", cause);
}

static bool same(const struct summary *a, const struct summary *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* That of most ranks if there is one, by Boyer and Moore's vote. */
static const struct summary *prevailing(const struct summary *all, int ranks)
{
    const struct summary *leader = all;
    for (int rank = 0, lead = 0; rank < ranks; rank++) {
        if (lead == 0)
            leader = &all[rank];
        lead += same(leader, &all[rank]) ? 1 : -1;
    }
    return leader;
}

static void describe(const struct summary *call, char *text, size_t size)
{
    text_append(text, size, "%s%s", coll_op_name((coll_op)call->op),
                call->sizes && !call->arithmetic ? "v" : "");
    if (call->sizes)
        text_append(text, size, " of %" PRId64 " bytes in all, with sizes #%04x", call->bytes,
                    (unsigned)(call->sizes >> 48));
    else if (has_buffers((coll_op)call->op) && !is_irregular((coll_op)call->op))
        text_append(text, size, " of %" PRId64 " bytes", call->bytes);
    if (call->arithmetic)
        text_append(text, size, " by operator and type #%" PRId64, call->arithmetic);
    if (has_root((coll_op)call->op))
        text_append(text, size, " %s root %" PRId64,
                    flows_to_root((coll_op)call->op) ? "to" : "from", call->root);
}

static struct summary summarise(const struct call *call)
{
    const coll_reducer *reducer = call->reducer;
    const struct blocks *side = reducer ? &call->input : &call->output;
    const bool has_sizes = are_varied(side) && !is_irregular(call->op);
    struct summary summary = {call->op, call->root, has_sizes ? 0 : call->bytes, 0,
                              !reducer          ? 0
                              : reducer->op < 0 ? -reducer->size
                                                : 1 + reducer->op * TYPE_COUNT + reducer->type};
    for (int rank = 0; has_sizes && rank < call->ranks; rank++) {
        summary.bytes += block_bytes(side, rank);
        summary.sizes = (summary.sizes + summary.bytes + 1) * 0x9e3779b97f4a7c15U | 1;
    }
    return summary;
}

static coll_status compare_call(coll_comm *comm, const struct call *call)
{
    const struct summary mine = summarise(call);
    const void *shared = NULL;
    comm->endpoint.latest_op = call->op;
    const coll_status status = share(comm, &mine, sizeof mine, &shared);
    if (status != COLL_OK)
        return status;
    const struct summary *all = shared, *usual = prevailing(all, comm->size);
    char cause[ERROR_TEXT_SIZE] = "";
    int differing = 0;
    for (int rank = 0; rank < comm->size; rank++)
        if (!same(&all[rank], usual) && differing++ < MOST_NAMED) {
            text_append(cause, sizeof cause, "rank %d calls ", rank);
            describe(&all[rank], cause, sizeof cause);
            text_append(cause, sizeof cause, ", ");
        }
    if (differing == 0)
        return COLL_OK;
    if (differing > MOST_NAMED)
        text_append(cause, sizeof cause, "%d more differ, ", differing - MOST_NAMED);
    text_append(cause, sizeof cause, "but the other %d of %d call ", comm->size - differing,
                comm->size);
    describe(usual, cause, sizeof cause);
    return refuse(comm, cause);
}

static coll_status find_dispute(coll_comm *comm, const struct call *call, struct dispute *dispute)
{
    struct workspace *space = &comm->arrays;
    const int entry = sizeof(int64_t);
    coll_status status = workspace_reserve(space, 2 * (int64_t)entry * comm->size);
    if (status != COLL_OK)
        return status;
    MPI_Request request = MPI_REQUEST_NULL;
    int64_t *sent = (int64_t *)space->data, *own = sent + comm->size;
    for (int rank = 0; rank < comm->size; rank++)
        own[rank] = block_for(call, rank).bytes;
    status = comm_await(
        comm,
        PMPI_Ialltoall(own, entry, MPI_BYTE, sent, entry, MPI_BYTE, comm->endpoint.mpi, &request),
        &request);
    for (int rank = comm->size - 1; status == COLL_OK && rank >= 0; rank--)
        if (sent[rank] != block_from(call, rank).bytes)
            *dispute = (struct dispute){rank, sent[rank], block_from(call, rank).bytes};
    return status;
}

static coll_status compare_blocks(coll_comm *comm, const struct call *call)
{
    struct dispute mine = {0};
    const void *shared = NULL;
    coll_status status = find_dispute(comm, call, &mine);
    if (status == COLL_OK)
        status = share(comm, &mine, sizeof mine, &shared);
    const struct dispute *all = shared;
    char cause[ERROR_TEXT_SIZE] = "";
    for (int rank = 0, named = 0; status == COLL_OK && rank < comm->size; rank++)
        if (all[rank].sent != all[rank].expected && named++ < MOST_NAMED)
            text_append(cause, sizeof cause,
                        "%s%s%s rank %" PRId64 " sends rank %d %" PRId64 " bytes, not the %" PRId64
                        " that it expects",
                        *cause ? "" : "in ", *cause ? "" : coll_op_name(call->op),
                        *cause ? ";" : ",", all[rank].source, rank, all[rank].sent,
                        all[rank].expected);
    return *cause ? refuse(comm, cause) : status;
}

/* A multicast is not collective. */
coll_status check_consistency(coll_comm *comm, const struct call *call)
{
    if (!comm->checks_calls || call->group)
        return COLL_OK;
    const coll_status status = compare_call(comm, call);
    return status == COLL_OK && is_irregular(call->op) && has_buffers(call->op)
               ? compare_blocks(comm, call)
               : status;
}
