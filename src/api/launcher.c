/* Communicators whose ranks meet through the caller's callbacks instead of MPI. */
#include <coll/launcher.h>

#include "base/error.h"
#include "base/text.h"
#include "comm/create.h"
#include "launch/job.h"
#include "shm/meeting_table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct launcher {
    coll_launcher calls;
    const char *failed_call;
    int failure;
    struct meeting_table table; /* while the communicator is made, on one node */
    bool is_at_table;
    uint64_t blocks[]; /* room for one allgather */
};

static bool succeeded(struct launcher *launcher, const char *call, int result)
{
    launcher->failed_call = call;
    launcher->failure = result;
    return result == 0;
}

static bool gather_block(struct launcher *launcher, const void *mine, void *all, size_t bytes)
{
    const coll_launcher *calls = &launcher->calls;
    if (launcher->is_at_table)
        table_allgather(&launcher->table, mine, all, bytes);
    return launcher->is_at_table ||
           (!launcher->failure &&
            succeeded(launcher, "allgather", calls->allgather(calls->context, mine, all, bytes)));
}

static size_t next_piece(size_t bytes, size_t done)
{
    return (size_t)min64((int64_t)(bytes - done), COLL_LAUNCHER_MAX_BYTES);
}

static coll_status status_of(const struct launcher *launcher)
{
    if (launcher->failure && launcher->calls.allgather == launched_job_allgather)
        return COLL_ERR_LAUNCHER; /* which has described its cause */
    return launcher->failure ? FAIL(COLL_ERR_LAUNCHER, "the launcher's %s returned %d",
                                    launcher->failed_call, launcher->failure)
                             : COLL_OK;
}

static coll_status allgather(void *context, const void *mine, void *all, size_t bytes)
{
    struct launcher *launcher = context;
    for (size_t done = 0, piece = 0; (piece = next_piece(bytes, done)); done += piece) {
        if (!gather_block(launcher, (const char *)mine + done, launcher->blocks, piece))
            break;
        for (int rank = 0; rank < launcher->calls.size; rank++)
            memcpy((char *)all + rank * bytes + done, (char *)launcher->blocks + rank * piece,
                   piece);
    }
    return status_of(launcher);
}

static coll_status broadcast(void *context, void *data, size_t bytes)
{
    struct launcher *launcher = context;
    for (size_t done = 0, piece = 0; (piece = next_piece(bytes, done)); done += piece)
        if (gather_block(launcher, (char *)data + done, launcher->blocks, piece))
            memcpy((char *)data + done, launcher->blocks, piece);
    return status_of(launcher);
}

static coll_status vote(void *context, bool *agreed)
{
    struct launcher *launcher = context;
    *agreed = gather_block(launcher, agreed, launcher->blocks, sizeof *agreed) &&
              !memchr(launcher->blocks, false, launcher->calls.size * sizeof *agreed);
    return status_of(launcher);
}

static uint64_t name_host(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return text_hash(0, host);
}

static coll_status name_node(void *context, uint64_t *name)
{
    const struct launcher *launcher = context;
    *name = launcher->calls.node ? text_hash(0, launcher->calls.node) : name_host();
    return COLL_OK;
}

static coll_status barrier(void *context)
{
    struct launcher *launcher = context;
    if (!launcher->failure)
        succeeded(launcher, "barrier", launcher->calls.barrier(launcher->calls.context));
    return status_of(launcher);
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

static coll_status move_to_table(struct launcher *launcher, struct table_address address)
{
    bool is_open = table_open(&launcher->table, address);
    const coll_status status = vote(launcher, &is_open);
    launcher->is_at_table = is_open;
    return status;
}

/* A launcher that numbers its ranks wrongly would otherwise corrupt the shared memory. */
static coll_status call_roll(struct launcher *launcher, coll_status mine)
{
    const coll_launcher *calls = &launcher->calls;
    launcher->table =
        (struct meeting_table){.rank = calls->rank, calls->size, COLL_LAUNCHER_MAX_BYTES};
    bool has_one_host = true;
    const struct answer {
        int64_t rank, size, is_ready;
        uint64_t host;
        struct table_address table;
    } answer = {calls->rank, calls->size, mine == COLL_OK, name_host(),
                calls->rank == 0 ? table_create(&launcher->table) : (struct table_address){0}},
      *all = (void *)launcher->blocks;
    if (!gather_block(launcher, &answer, launcher->blocks, sizeof answer))
        return status_of(launcher);
    for (int i = 0; i < answer.size && mine == COLL_OK; i++) {
        if (all[i].rank != i || all[i].size != answer.size)
            return FAIL(COLL_ERR_ARGUMENT, "block %d of the allgather's %d is from rank %d of %d",
                        i, calls->size, (int)all[i].rank, (int)all[i].size);
        has_one_host &= all[i].host == answer.host;
        if (!all[i].is_ready)
            return FAIL(COLL_ERR_MEMORY, "rank %d could not create the communicator", i);
    }
    return mine == COLL_OK && has_one_host ? move_to_table(launcher, all->table) : mine;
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
    const int64_t start = start_observing(launcher->rank, launcher->size);
    coll_comm *made = NULL;
    status = call_roll(own, comm_allocate(launcher->rank, launcher->size, &made));
    if (status == COLL_OK) {
        made->ranks = (struct bootstrap){made->rank, made->size, own,     allgather, broadcast,
                                         vote,       name_node,  barrier, free};
        status = bootstrap_share_failure(&made->ranks, comm_join(made, &(unsigned){0}));
    }
    table_close(&own->table);
    own->is_at_table = false;
    if (!made || !made->ranks.close)
        free(own);
    if (status == COLL_OK)
        comm_finish(*comm = made, start);
    else
        coll_comm_free(made);
    return status;
}

coll_status coll_comm_create_from_launcher(coll_comm **comm)
{
    coll_launcher launcher = {sizeof launcher, .allgather = launched_job_allgather,
                              .barrier = launched_job_barrier};
    const coll_status status = comm ? launched_job_open(&launcher.rank, &launcher.size) : COLL_OK;
    if (status != COLL_OK)
        *comm = NULL;
    return status == COLL_OK ? coll_comm_create_without_mpi(&launcher, comm) : status;
}
