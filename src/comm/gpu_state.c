#include "comm/gpu_state.h"

#include "algos/table.h"
#include "comm/gpu_votes.h"
#include "comm/group.h"
#include "gpu/memory.h"
#include "net/progress.h"
#include "observe/observation.h"

#include <coll/gpu.h>

#include <stdlib.h>
#include <string.h>

/* Open MPI and MPICH both have it, each in a header of its own. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
__attribute__((weak)) int MPIX_Query_cuda_support(void);

bool mpi_is_cuda_aware(void)
{
    return !COLL_SIMULATED && MPIX_Query_cuda_support && MPIX_Query_cuda_support();
}

static bool all_say(const coll_comm *comm, bool mine)
{
    return bootstrap_all_agree(&comm->ranks, mine);
}

static void idle(void *comm, unsigned polls)
{
    endpoint_idle(&((coll_comm *)comm)->endpoint, polls);
}

static void force(coll_comm *comm, enum gpu_path path)
{
    comm->gpu->forced = path;
    comm->gpu->votes_always = path != GPU_AUTO || has_only_links(comm);
}

coll_status gpu_state_create(coll_comm *comm, bool loaded, bool has_aware_mpi)
{
    const size_t gathered = endpoint_has_mpi(&comm->endpoint) ? 0 : comm->size;
    struct comm_gpu *gpu = comm->gpu = calloc(1, sizeof *gpu + gathered * sizeof *gpu->ballots);
    if (!gpu)
        return OUT_OF_MEMORY("a communicator");
    gpu->loaded = loaded;
    gpu->has_aware_mpi = has_aware_mpi;
    gpu->nccl = &gpu->no_nccl;
    gpu->interval = 1;
    gpu->last_path = "";
    force(comm, comm->selector->policy.gpu_path);
    return COLL_OK;
}

void gpu_state_free(coll_comm *comm)
{
    struct comm_gpu *gpu = comm->gpu;
    if (!gpu)
        return;
    vote_abandon(&gpu->watch);
    if (gpu->nccl != &gpu->no_nccl)
        nccl_release(gpu->nccl);
    ipc_close(&gpu->ipc);
    if (gpu->under_nccl)
        selector_forget(gpu->under_nccl);
    free(gpu->under_nccl);
    free(gpu->groups_under_nccl);
    free(gpu);
}

/* A launcher's callback may be slow, and drives no requests. */
static coll_status gather_ballots(void *context, struct ballot mine, const struct ballot **all)
{
    coll_comm *comm = context;
    struct ballot *ballots = comm->gpu->ballots;
    *all = ballots;
    if (!comm->endpoint.shm)
        return comm->ranks.allgather(comm->ranks.context, &mine, ballots, sizeof mine);
    const struct call call =
        plain_call(COLL_OP_ALLGATHER, comm->rank, comm->size, 0, &mine, ballots, sizeof mine);
    struct shm_transfer transfer;
    shm_start(&transfer, comm->endpoint.shm, &call, PATH_INLINE, INT64_MAX);
    return endpoint_finish_transfer(&comm->endpoint, &transfer);
}

coll_status comm_open_vote(coll_comm *comm, struct vote *vote, int tag, const coll_group *group)
{
    const struct lane lane = {&comm->endpoint, tag, group ? &group->members : NULL, false};
    if (endpoint_has_mpi(&comm->endpoint))
        return group ? vote_open(vote, lane, group->own_place, group->shape.ranks)
                     : vote_open(vote, lane, comm->rank, comm->size);
    vote_open_gathered(vote, gather_ballots, comm, comm->size);
    return COLL_OK;
}

/* Threads could give one NCCL communicator their stream-ordered calls in different orders. */
static bool needs_own_nccl(const coll_comm *comm)
{
    int threads = MPI_THREAD_MULTIPLE;
    if (comm->owns_mpi && has_world())
        PMPI_Query_thread(&threads);
    return (comm->owns_mpi || !endpoint_has_mpi(&comm->endpoint)) && threads == MPI_THREAD_MULTIPLE;
}

bool open_link(coll_comm *comm, enum gpu_path path, void *context)
{
    struct comm_gpu *gpu = comm->gpu;
    struct gpu_link *link = link_of_path(gpu, path);
    const struct gpu_peers peers = {comm->ranks, idle, comm};
    const char *refusal = gpu_path_refusal(path, COLL_OP_BCAST, &comm->selector->shape);
    if (link->state != LINK_UNTRIED)
        return link->state == LINK_OPEN;
    if (refusal) {
        link->state = LINK_REFUSED;
        snprintf(link->refusal, sizeof link->refusal, "%s", refusal);
    } else if (path == GPU_NCCL) {
        struct nccl_link *nccl = nccl_open(link, &peers, context, needs_own_nccl(comm));
        gpu->nccl = nccl ? nccl : gpu->nccl;
        link = &gpu->nccl->link;
    } else {
        ipc_open(&gpu->ipc, &peers, context,
                 ipc_slot_bytes(&comm->selector->policy.profile.machine));
    }
    if (link->state != LINK_OPEN && path == gpu->forced)
        warn_once(comm->rank == 0, "COLL_GPU: %s does not apply, because %s; the model chooses",
                  gpu_path_name(path), link->refusal);
    return link->state == LINK_OPEN;
}

void give_up_nccl(struct comm_gpu *gpu, enum link_state state)
{
    struct gpu_link *link = &gpu->nccl->link;
    if (link->state == LINK_OPEN)
        snprintf(link->refusal, sizeof link->refusal, "%s", coll_last_error());
    link->state = state;
    nccl_abort(gpu->nccl);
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

static struct selector *create_selector_under_nccl(const coll_comm *comm)
{
    struct selector *selector = calloc(1, sizeof *selector);
    if (selector) {
        selector->shape = comm->selector->shape;
        selector->shape.shared = selector->shape.single_copy = selector->shape.shared_only = false;
        selector->policy.profile.machine =
            machine_under_nccl(&comm->selector->policy.profile.machine);
    }
    return selector;
}

coll_status choose_under_nccl(coll_comm *comm, const struct call *call, struct choice *choice)
{
    struct comm_gpu *gpu = comm->gpu;
    *choice = (struct choice){0};
    if (!call_context(call) || (call->op != COLL_OP_ALLTOALL && !call->group))
        return COLL_OK;
    if (!gpu->under_nccl && !(gpu->under_nccl = create_selector_under_nccl(comm)))
        return OUT_OF_MEMORY("the decisions for NCCL");
    struct selector *selector = gpu->under_nccl;
    const struct preference *forced = &comm->selector->policy.forced[call->op];
    struct preference *known = &selector->policy.forced[call->op];
    if (known->given != forced->given || known->algorithm != forced->algorithm ||
        memcmp(&known->pinned, &forced->pinned, sizeof forced->pinned) != 0) {
        *known = *forced;
        selector_forget(selector);
        free(gpu->groups_under_nccl);
        gpu->groups_under_nccl = NULL;
    }
    const struct choice *best =
        &(call->group ? selector_choose_for_group(selector, &gpu->groups_under_nccl,
                                                  &call->group->shape, call->op, call->bytes, NULL)
                      : selector_choose(selector, call->op, call->bytes))
             ->choice;
    if (!algorithm_is_native(best->algorithm) && best->algorithm != &alltoall_direct &&
        best->algorithm != &alltoall_pairwise)
        *choice = *best;
    return COLL_OK;
}

coll_status coll_comm_use_gpus(coll_comm *comm, const char *path)
{
    if (!comm)
        return check_comm(comm);
    enum gpu_path wanted = GPU_AUTO;
    progress_drain(&comm->endpoint);
    const coll_status status = comm_share_setting(
        comm, comm->rank == 0 ? gpu_path_parse(path ? path : "", &wanted) : COLL_OK, &wanted,
        sizeof wanted);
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
    gpu->loaded = gpu->was_asked = true;
    schedule_next_vote(gpu, true);
    force(comm, wanted);
    return COLL_OK;
}

const char *coll_comm_last_gpu_path(const coll_comm *comm)
{
    return comm && comm->gpu ? comm->gpu->last_path : "";
}
