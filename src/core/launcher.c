#include <coll/launcher.h>

#include "core/launcher.h"
#include "core/settings.h"
#include "core/setup.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct launcher {
    coll_launcher calls;
    const char *failed_call;
    int failure;
    uint64_t blocks[]; /* room for one allgather */
};

_Static_assert(sizeof(cpu_set_t) <= COLL_LAUNCHER_MAX_BYTES, "it is gathered as one block");

static bool succeeded(struct launcher *launcher, const char *call, int result)
{
    launcher->failed_call = call;
    launcher->failure = result;
    return result == 0;
}

static bool gather_block(struct launcher *launcher, const void *mine, void *all, size_t bytes)
{
    const coll_launcher *calls = &launcher->calls;
    return !launcher->failure &&
           succeeded(launcher, "allgather", calls->allgather(calls->context, mine, all, bytes));
}

static size_t next_piece(size_t bytes, size_t done)
{
    return (size_t)min64((int64_t)(bytes - done), COLL_LAUNCHER_MAX_BYTES);
}

static bool gather(void *context, const void *mine, void *all, size_t bytes)
{
    struct launcher *launcher = context;
    if (bytes <= COLL_LAUNCHER_MAX_BYTES)
        return gather_block(launcher, mine, all, bytes);
    for (size_t done = 0, piece = 0; (piece = next_piece(bytes, done)); done += piece) {
        if (!gather_block(launcher, (const char *)mine + done, launcher->blocks, piece))
            return false;
        for (int rank = 0; rank < launcher->calls.size; rank++)
            memcpy((char *)all + rank * bytes + done, (char *)launcher->blocks + rank * piece,
                   piece);
    }
    return true;
}

static bool vote(void *context, bool mine)
{
    struct launcher *launcher = context;
    return gather_block(launcher, &mine, launcher->blocks, sizeof mine) &&
           !memchr(launcher->blocks, false, launcher->calls.size * sizeof mine);
}

static coll_status status_of(const struct launcher *launcher)
{
    return launcher->failure ? FAIL(COLL_ERR_LAUNCHER, "the launcher's %s returned %d",
                                    launcher->failed_call, launcher->failure)
                             : COLL_OK;
}

coll_status launcher_status(const coll_comm *comm)
{
    return channel_has_mpi(&comm->channel) ? COLL_OK : status_of(comm->everyone.context);
}

coll_status launcher_broadcast(coll_comm *comm, void *data, size_t bytes)
{
    struct launcher *launcher = comm->everyone.context;
    for (size_t done = 0, piece = 0; (piece = next_piece(bytes, done)); done += piece)
        if (gather_block(launcher, (char *)data + done, launcher->blocks, piece))
            memcpy((char *)data + done, launcher->blocks, piece);
    return status_of(launcher);
}

coll_status launcher_barrier(coll_comm *comm)
{
    struct launcher *launcher = comm->everyone.context;
    if (!launcher->failure)
        succeeded(launcher, "barrier", launcher->calls.barrier(launcher->calls.context));
    return status_of(launcher);
}

coll_status check_runs_without_mpi(const coll_comm *comm, coll_op op)
{
    const struct job *job = &comm->selector.job;
    const bool needs_messages = op == COLL_OP_MULTICAST || op == COLL_OP_EXCHANGE;
    if (channel_has_mpi(&comm->channel) || (job->shared_only && !needs_messages))
        return COLL_OK;
    return FAIL(COLL_ERR_UNSUPPORTED, "the communicator has no MPI, which this %s needs%s",
                coll_op_name(op),
                needs_messages   ? ""
                : job->nodes > 1 ? " because the ranks are on several nodes"
                                 : " because shared memory is not available");
}

static bool is_crowded(struct launcher *launcher)
{
    cpu_set_t all = allowed_cores();
    const cpu_set_t *each = (void *)launcher->blocks;
    if (!gather_block(launcher, &all, launcher->blocks, sizeof all))
        return false;
    for (int rank = 0; rank < launcher->calls.size; rank++)
        CPU_OR(&all, &all, &each[rank]);
    return launcher->calls.size > CPU_COUNT(&all);
}

static coll_status set_up(coll_comm *comm, struct launcher *launcher)
{
    const int64_t start = observing_start_as(comm->rank, comm->size);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    coll_status status = setup_share_policy(comm);
    if (status == COLL_OK)
        status = setup_map_named_nodes(comm, launcher->calls.node ? launcher->calls.node : host,
                                       launcher->blocks);
    if (status != COLL_OK)
        return status;
    if (comm->channel.nodes.nodes == 1) {
        comm->channel.crowded = is_crowded(launcher);
        setup_shared_memory(comm, &comm->everyone);
    }
    comm->selector.job.shared_only = comm->selector.job.shared;
    if (comm->selector.policy.checks_calls)
        warn_once(comm->rank == 0, "COLL_CHECK: a communicator without MPI is not checked");
    comm->selector.policy.checks_calls = false;
    if (launcher->failure)
        return status_of(launcher);
    if ((status = setup_finish(comm)) == COLL_OK)
        observing_end_set_up(comm, start);
    return status;
}

static coll_status check_launcher(const coll_launcher *calls)
{
    if (!calls)
        return FAIL(COLL_ERR_ARGUMENT, "the launcher is null");
    if (calls->struct_bytes < sizeof *calls)
        return FAIL(COLL_ERR_ARGUMENT, "struct_bytes is %zu, not sizeof(coll_launcher)",
                    calls->struct_bytes);
    for (size_t i = sizeof *calls; i < calls->struct_bytes; i++)
        if (((const char *)calls)[i])
            return FAIL(COLL_ERR_UNSUPPORTED, "the launcher sets a member of a later coll");
    if (calls->size < 1)
        return FAIL(COLL_ERR_ARGUMENT, "there cannot be %d ranks", calls->size);
    if (calls->rank < 0 || calls->rank >= calls->size)
        return FAIL(COLL_ERR_ARGUMENT, "rank %d is outside 0..%d", calls->rank, calls->size - 1);
    if (!calls->allgather || !calls->barrier)
        return FAIL(COLL_ERR_ARGUMENT, "the launcher's %s is null",
                    calls->allgather ? "barrier" : "allgather");
    return COLL_OK;
}

/* A launcher that numbers its ranks wrongly would otherwise corrupt the shared memory. */
static coll_status call_roll(struct launcher *launcher, coll_status mine)
{
    const struct answer {
        int rank, size, is_ready;
    } answer = {launcher->calls.rank, launcher->calls.size, mine == COLL_OK},
      *all = (void *)launcher->blocks;
    if (!gather_block(launcher, &answer, launcher->blocks, sizeof answer))
        return status_of(launcher);
    for (int i = 0; i < answer.size && mine == COLL_OK; i++) {
        if (all[i].rank != i || all[i].size != answer.size)
            return FAIL(COLL_ERR_ARGUMENT, "block %d of the allgather's %d is from rank %d of %d",
                        i, answer.size, all[i].rank, all[i].size);
        if (!all[i].is_ready)
            return FAIL(COLL_ERR_MEMORY, "rank %d could not create the communicator", i);
    }
    return mine;
}

coll_status coll_comm_create_without_mpi(const coll_launcher *launcher, coll_comm **comm)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new communicator is null");
    *comm = NULL;
    coll_status status = check_launcher(launcher);
    if (status != COLL_OK)
        return status;
    struct launcher *own =
        calloc(1, sizeof *own + (size_t)launcher->size * COLL_LAUNCHER_MAX_BYTES);
    if (!own)
        return OUT_OF_MEMORY("the launcher's blocks");
    own->calls = *launcher;
    coll_comm *made = NULL;
    status = call_roll(own, setup_allocate(launcher->rank, launcher->size, &made));
    if (status == COLL_OK) {
        made->everyone = (struct bootstrap){made->rank, made->size, own, gather, vote};
        status = set_up(made, own);
    } else {
        free(own);
    }
    if (status == COLL_OK)
        *comm = made;
    else
        coll_comm_free(made);
    return status;
}
