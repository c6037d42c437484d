/* A rank cannot know whether another has device memory without a vote, and a program that has none
 * must not pay for one in every call. So ranks vote only where what they share says that it may be
 * worth it. In other calls a rank stages its device memory whole, and its peers never notice. */
#include "core/device/state.h"

#include "algos/table.h"
#include "core/device/device.h"
#include "core/group.h"
#include "core/launcher.h"
#include "gpu/memory.h"

#include <coll/gpu.h>

#include <stdlib.h>
#include <string.h>

/* Here a vote costs well under a hundredth of the call. */
#define ALWAYS_VOTED (4 * MIB)
enum { LONGEST_INTERVAL = 1024 };

static bool all_say(const coll_comm *comm, bool mine)
{
    return comm->everyone.all_agree(comm->everyone.context, mine);
}

static void idle(void *comm, unsigned polls)
{
    channel_idle(&((coll_comm *)comm)->channel, polls);
}

static void force(coll_comm *comm, enum gpu_path path)
{
    comm->gpu->forced = path;
    comm->least_voted_block =
        path == GPU_AUTO ? ceil_div(gpu_least_voted(COLL_OP_ALLTOALL), comm->size) : 1;
}

coll_status device_open(coll_comm *comm)
{
    if (COLL_SIMULATED || all_say(comm, !gpu_driver_is_installed()))
        return COLL_OK;
    const size_t gathered = channel_has_mpi(&comm->channel) ? 0 : comm->size;
    struct comm_gpu *gpu = comm->gpu = calloc(1, sizeof *gpu + gathered * sizeof *gpu->ballots);
    if (!all_say(comm, gpu != NULL) || !gpu)
        return launcher_status(comm) == COLL_OK ? OUT_OF_MEMORY("a communicator, on some rank")
                                                : launcher_status(comm);
    gpu->loaded = !all_say(comm, !gpu_driver());
    gpu->interval = 1;
    gpu->last_path = "";
    gpu->under_nccl.job = comm->selector.job;
    gpu->under_nccl.job.shared = gpu->under_nccl.job.single_copy = false;
    gpu->under_nccl.job.shared_only = false;
    gpu->under_nccl.policy.profile.machine =
        machine_under_nccl(&comm->selector.policy.profile.machine);
    force(comm, comm->selector.policy.gpu_path);
    return COLL_OK;
}

void device_close(coll_comm *comm)
{
    struct comm_gpu *gpu = comm->gpu;
    if (!gpu)
        return;
    vote_abandon(&gpu->watch);
    /* Open MPI deletes the world's attributes after it has stopped taking calls. */
    int finalized = 0;
    if (channel_has_mpi(&comm->channel))
        PMPI_Finalized(&finalized);
    nccl_close(&gpu->nccl, finalized ? NULL : &(struct gpu_peers){comm->everyone, idle, comm});
    ipc_close(&gpu->ipc);
    job_destroy(&gpu->blocking);
    selector_forget(&gpu->under_nccl);
    free(gpu);
}

/* Multicasts have no place in the order of collective calls, and requests complete in no common
 * order, so neither may move the schedule on; and a multicast may not even read it. */
bool call_needs_vote(coll_comm *comm, coll_op op, int64_t bytes, bool blocking)
{
    struct comm_gpu *gpu = comm->gpu;
    if (!channel_has_mpi(&comm->channel) && (!blocking || op == COLL_OP_MULTICAST))
        return false;
    if (gpu->forced != GPU_AUTO || has_only_links(comm))
        return true;
    if (bytes < gpu_least_voted(op))
        return false;
    if (op == COLL_OP_MULTICAST)
        return gpu->loaded;
    if (!blocking)
        return gpu->in_use || (gpu->loaded && bytes >= ALWAYS_VOTED);
    return --gpu->countdown <= 0 || bytes >= ALWAYS_VOTED;
}

/* A launcher's callback may be slow, and drives no requests. */
static coll_status gather_ballots(void *context, struct ballot mine, const struct ballot **all)
{
    coll_comm *comm = context;
    struct ballot *ballots = comm->gpu->ballots;
    *all = ballots;
    if (comm->channel.shm) {
        shm_start_allgather(comm->channel.shm, PATH_INLINE, &mine, ballots, sizeof mine, NULL);
        channel_finish_transfer(&comm->channel);
    } else {
        comm->everyone.allgather(comm->everyone.context, &mine, ballots, sizeof mine);
    }
    return launcher_status(comm);
}

coll_status comm_open_vote(coll_comm *comm, struct vote *vote, int tag, const coll_group *group)
{
    const struct venue venue = {&comm->channel, tag, group ? group->members : NULL};
    if (channel_has_mpi(&comm->channel))
        return group ? vote_open(vote, venue, group->own_place, group->job.ranks)
                     : vote_open(vote, venue, comm->rank, comm->size);
    vote_open_gathered(vote, gather_ballots, comm, comm->size);
    return COLL_OK;
}

void schedule_next_vote(struct comm_gpu *gpu, bool heard_of_device)
{
    gpu->in_use = heard_of_device;
    gpu->interval = heard_of_device ? 1 : min_int(2 * gpu->interval, LONGEST_INTERVAL);
    gpu->countdown = gpu->interval;
    gpu->missed = false;
}

bool open_link(coll_comm *comm, enum gpu_path path, void *context)
{
    struct comm_gpu *gpu = comm->gpu;
    struct gpu_link *link = link_of_path(gpu, path);
    const struct gpu_peers peers = {comm->everyone, idle, comm};
    const char *refusal = gpu_path_refusal(path, &comm->selector.job);
    if (link->state != LINK_UNTRIED)
        return link->state == LINK_OPEN;
    if (refusal) {
        link->state = LINK_REFUSED;
        snprintf(link->refusal, sizeof link->refusal, "%s", refusal);
    } else if (path == GPU_NCCL) {
        nccl_open(&gpu->nccl, &peers, context);
    } else {
        ipc_open(&gpu->ipc, &peers, context,
                 ipc_slot_bytes(&comm->selector.policy.profile.machine));
    }
    if (link->state != LINK_OPEN && path == gpu->forced)
        warn_once(comm->rank == 0, "COLL_GPU: %s does not apply, because %s; the model chooses",
                  gpu_path_name(path), link->refusal);
    return link->state == LINK_OPEN;
}

void give_up_nccl(struct comm_gpu *gpu, enum link_state state)
{
    struct gpu_link *link = &gpu->nccl.link;
    if (link->state == LINK_OPEN)
        snprintf(link->refusal, sizeof link->refusal, "%s", coll_last_error());
    link->state = state;
    nccl_abort(&gpu->nccl);
}

void record_path(coll_comm *comm, enum gpu_path path)
{
    if (path != GPU_STAGED)
        comm->last_algorithm = gpu_path_name(path);
    if (comm->reporting) {
        struct row_key *key = &observation_of_thread()->key;
        key->algorithm = FIRST_GPU_ROW + (int)path - GPU_STAGED;
        key->reason = REASON_NONE;
    }
}

struct choice choose_under_nccl(coll_comm *comm, const struct call *call)
{
    struct selector *selector = &comm->gpu->under_nccl;
    if (call->op != COLL_OP_ALLTOALL && !call->group)
        return (struct choice){0};
    const struct preference *forced = &comm->selector.policy.forced[call->op];
    struct preference *known = &selector->policy.forced[call->op];
    if (known->given != forced->given || known->algorithm != forced->algorithm ||
        memcmp(&known->pinned, &forced->pinned, sizeof forced->pinned) != 0) {
        *known = *forced;
        selector_forget(selector);
    }
    if (call->group)
        return *selector_choose_for_group(selector, &call->group->job, call->bytes);
    const struct choice *choice = selector_choose(selector, call->op, call->bytes);
    const bool is_direct = is_native(choice) || choice->algorithm == &alltoall_direct ||
                           choice->algorithm == &alltoall_pairwise;
    return is_direct ? (struct choice){0} : *choice;
}

static coll_status share_path(coll_comm *comm, const char *text, enum gpu_path *path)
{
    struct {
        coll_status status;
        enum gpu_path path;
        char cause[ERROR_TEXT_SIZE];
    } verdict = {COLL_OK};
    if (comm->rank == 0) {
        verdict.status = gpu_path_parse(text ? text : "", &verdict.path);
        snprintf(verdict.cause, sizeof verdict.cause, "%s", coll_last_error());
    }
    const coll_status status = comm_broadcast(comm, &verdict, sizeof verdict);
    *path = verdict.path;
    if (status != COLL_OK)
        return status;
    return verdict.status == COLL_OK ? COLL_OK : FAIL(verdict.status, "%s", verdict.cause);
}

coll_status coll_comm_use_gpus(coll_comm *comm, const char *path)
{
    if (!comm)
        return check_comm(comm);
    enum gpu_path wanted = GPU_AUTO;
    progress_drain(&comm->channel);
    const coll_status status = share_path(comm, path, &wanted);
    struct comm_gpu *gpu = comm->gpu;
    if (status != COLL_OK || (!gpu && wanted == GPU_AUTO))
        return status;
    if (!gpu)
        return FAIL(COLL_ERR_UNSUPPORTED, "no rank has a CUDA driver that coll can use");
    void *context = gpu_driver() ? gpu_driver()->current_context() : NULL;
    /* A program that has yet to make its contexts may still get the links later. */
    const bool have_contexts = all_say(comm, context != NULL);
    if (wanted == GPU_NCCL || wanted == GPU_IPC) {
        if (!have_contexts)
            return FAIL(COLL_ERR_UNSUPPORTED, "some rank has no current CUDA context");
        if (!all_say(comm, open_link(comm, wanted, context)))
            return FAIL(COLL_ERR_UNSUPPORTED, "%s does not apply, because %s",
                        gpu_path_name(wanted),
                        *link_of_path(gpu, wanted)->refusal ? link_of_path(gpu, wanted)->refusal
                                                            : "it has failed on another rank");
    } else if (wanted == GPU_AUTO && have_contexts &&
               !all_say(comm, open_link(comm, GPU_NCCL, context))) {
        open_link(comm, GPU_IPC, context);
    }
    gpu->loaded = true;
    schedule_next_vote(gpu, true);
    force(comm, wanted);
    return COLL_OK;
}

const char *coll_comm_last_gpu_path(const coll_comm *comm)
{
    return comm && comm->gpu ? comm->gpu->last_path : "";
}
