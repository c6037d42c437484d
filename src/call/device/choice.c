#include "call/device/choice.h"

#include "comm/group.h"

enum { NO_LINKS = 1 << GPU_NCCL | 1 << GPU_IPC };

/* What calls have lost for want of NCCL, by the model. To set it up once they have lost as much as
 * that costs is at most twice as slow as foresight (Karlin et al., "Competitive snoopy caching").
 */
static _Atomic int64_t lost_without_nccl;

static bool has_runs_on_one_device(const struct call *call)
{
    const struct blocks *input = &call->input, *output = &call->output;
    return !is_on_host(input) && !is_on_host(output) && !have_layouts(input) &&
           !have_layouts(output) && !call->aliased && !input->is_absolute && !output->is_absolute &&
           (is_irregular(call->op) ||
            ((are_varied(input) || are_varied(output) || are_plain(input, call->bytes)) &&
             (are_varied(output) || are_plain(output, call->bytes)))) &&
           !(input->context && output->context && input->context != output->context);
}

/* Two NCCL communicators that are used at once can deadlock, and coll cannot order its own with the
 * program's. */
static bool nccl_applies(const struct device_job *job)
{
    const struct comm_gpu *gpu = job->comm->gpu;
    const bool is_wanted = gpu->was_asked || gpu->forced == GPU_NCCL || has_only_links(job->comm);
    return (is_wanted || !program_has_nccl()) && nccl_takes_buffers(job->call) &&
           !(job->call->reducer && are_varied(&job->call->input));
}

/* A multicast's request has no place in the order of stream-ordered calls, which use NCCL too. */
static unsigned paths_ruled_out(const struct device_job *job)
{
    if (!job->context || !has_runs_on_one_device(job->call) ||
        (job->call->members && !job->blocking))
        return NO_LINKS;
    unsigned ruled_out = nccl_applies(job) ? 0 : 1U << GPU_NCCL;
    for (enum gpu_path path = GPU_NCCL; path < GPU_PATHS; path++) {
        const struct gpu_link *link = link_of_path(job->comm->gpu, path);
        if (!link_serves(link, job->context) &&
            !(link->state == LINK_UNTRIED && may_open_links(job)))
            ruled_out |= 1U << path;
    }
    return ruled_out;
}

static int64_t set_up_time(const struct device_job *job)
{
    return job->comm->selector->policy.profile.machine.gpu.nccl_set_up;
}

struct ballot opening_ballot(const struct device_job *job)
{
    const coll_comm *comm = job->comm;
    const struct call *call = job->call;
    struct ballot ballot = {max64(longest_block(&call->input), longest_block(&call->output)),
                            paths_ruled_out(job)};
    if (call_context(call))
        ballot.flags |= HAS_DEVICE;
    if (call_context(call) && !(endpoint_has_mpi(&comm->endpoint) && mpi_is_cuda_aware()))
        ballot.flags |= LACKS_AWARE_MPI;
    if (may_open_links(job) && comm->gpu->missed)
        ballot.flags |= HAD_DEVICE;
    if (!(ballot.flags & 1U << GPU_NCCL) && comm->gpu->nccl->link.state == LINK_UNTRIED &&
        lost_without_nccl < set_up_time(job) && !nccl_may_be_shared(&comm->ranks, job->context))
        ballot.flags |= NCCL_IS_NOT_DUE;
    return ballot;
}

enum gpu_path choose_path(struct device_job *job)
{
    coll_comm *comm = job->comm;
    const coll_op op = job->call->op;
    const coll_group *group = job->call->group;
    const struct cost_input call =
        cost_input_of(&comm->selector->policy, group ? &group->shape : &comm->selector->shape,
                      job->result.largest);
    enum gpu_path forced = comm->gpu->forced;
    if ((has_only_links(comm) && forced != GPU_IPC) || (must_keep_path(job) && forced == GPU_AUTO))
        forced = GPU_NCCL;
    /* A link that was open may have broken on this rank alone, which the next vote will tell. */
    const unsigned untried = (comm->gpu->nccl->link.state == LINK_UNTRIED) << GPU_NCCL |
                             (comm->gpu->ipc.link.state == LINK_UNTRIED) << GPU_IPC;
    if (forced > GPU_STAGED && !(job->result.flags & 1U << forced))
        open_link(comm, forced, job->context);
    for (;;) {
        const unsigned ruled_out = job->result.flags & NO_LINKS;
        enum gpu_path path = gpu_path_choose(op, &call, forced, ruled_out);
        if (path == GPU_NCCL && forced != GPU_NCCL && job->result.flags & NCCL_IS_NOT_DUE) {
            const enum gpu_path other = gpu_path_choose(op, &call, forced, ruled_out | 1U << path);
            const int64_t loss = gpu_path_time(other, op, &call) - gpu_path_time(path, op, &call);
            lost_without_nccl += loss;
            path = loss < set_up_time(job) ? other : path;
        }
        if (!(untried & 1U << path) || open_link(comm, path, job->context))
            return path;
        job->result.flags |= 1U << path;
    }
}

/* No MPI adds on a device in every kind of reduction, so the API's are staged. */
bool is_for_aware_mpi(const struct device_job *job)
{
    const coll_comm *comm = job->comm;
    return may_open_links(job) && !(job->result.flags & LACKS_AWARE_MPI) &&
           comm->gpu->forced != GPU_STAGED &&
           (!comm->owns_mpi ||
            (!job->call->reducer && job->result.largest <= INT32_MAX / comm->size));
}
