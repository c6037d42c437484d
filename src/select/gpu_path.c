#include "select/gpu_path.h"

#include "base/error.h"
#include "base/text.h"

const char *gpu_path_name(enum gpu_path path)
{
    static const char *const names[GPU_PATHS] = {"auto", "staged", "nccl", "ipc"};
    return names[path];
}

coll_status gpu_path_parse(const char *text, enum gpu_path *path)
{
    for (enum gpu_path known = GPU_AUTO; known < GPU_PATHS; known++)
        if (same_name(text, gpu_path_name(known)) || same_name(text, "")) {
            *path = known;
            return COLL_OK;
        }
    return FAIL(COLL_ERR_ARGUMENT, "'%s' is not auto, staged, nccl or ipc", text);
}

int64_t staging_width(const struct machine *machine, int blocks)
{
    return max64(machine->gpu.segment / blocks, 4 * KIB);
}

/* A GPU copies so much faster that it takes more to hide the wait between steps. */
int64_t ipc_slot_bytes(const struct machine *machine)
{
    return 8 * staging_width(machine, 1);
}

const char *gpu_path_refusal(enum gpu_path path, coll_op op, const struct comm_shape *shape)
{
    if (path == GPU_IPC && reduces(op))
        return "it only copies";
    return path == GPU_IPC && shape->nodes > 1 ? "the ranks are on several nodes" : NULL;
}

/* What the busiest rank gives and takes, and what enters its node. */
struct volume {
    int64_t given, taken, entering;
    int blocks;
};

static struct volume volume_of(coll_op op, const struct cost_input *call)
{
    const struct comm_shape *shape = &call->shape;
    if (blocks_in_call(op, 2) == 1)
        return (struct volume){call->bytes, call->bytes, shape->nodes > 1 ? call->bytes : 0, 1};
    const int64_t all = saturating_product(call->bytes, shape->ranks);
    const int64_t far = saturating_product(call->bytes, shape->ranks - shape->per_node);
    if (!is_personal(op))
        return (struct volume){call->bytes, all, far, shape->ranks};
    return (struct volume){all, all, saturating_product(far, shape->per_node), shape->ranks};
}

int64_t gpu_path_time(enum gpu_path path, coll_op op, const struct cost_input *call)
{
    const struct machine *machine = call->machine;
    const struct gpu_costs *gpu = &machine->gpu;
    const struct volume volume = volume_of(op, call);
    const int64_t network = time_at_rate(volume.entering, machine->network.node_bandwidth);
    const int64_t from_peers = time_at_rate(volume.taken, gpu->peer_bandwidth);
    if (path == GPU_NCCL)
        return gpu->nccl_latency + max64(network, from_peers);
    if (path == GPU_IPC) {
        const int64_t steps = ceil_div(volume.given, ipc_slot_bytes(machine)) + 1;
        return saturating_product(steps, gpu->copy_latency) +
               time_at_rate(volume.given, gpu->device_bandwidth) + from_peers;
    }
    /* The slowest stage sets the pace, but for the first copy and the last. */
    const int64_t slices = max64(1, ceil_div(call->bytes, staging_width(machine, volume.blocks)));
    const int64_t copies = time_at_rate(volume.taken, gpu->host_bandwidth) +
                           saturating_product(slices, gpu->copy_latency);
    const int64_t hosts =
        max64(network, time_at_rate(volume.taken, machine->shm.pipeline_bandwidth));
    return max64(hosts, copies - copies / slices) + 2 * (copies / slices);
}

enum gpu_path gpu_path_choose(coll_op op, const struct cost_input *call, enum gpu_path forced,
                              unsigned ruled_out)
{
    enum gpu_path best = GPU_STAGED;
    for (enum gpu_path path = GPU_NCCL; path < GPU_PATHS && forced != GPU_STAGED; path++) {
        if (ruled_out & 1U << path || gpu_path_refusal(path, op, &call->shape))
            continue;
        if (path == forced)
            return path;
        if (gpu_path_time(path, op, call) < gpu_path_time(best, op, call))
            best = path;
    }
    return best;
}

/* A round is a kernel, which hides little of its latency behind the round before. */
static struct link link_under_nccl(struct link link, const struct gpu_costs *gpu)
{
    link.eager_limit = 0;
    link.latency = link.rendezvous_latency = gpu->nccl_latency;
    link.overhead = link.rendezvous_overhead = gpu->nccl_latency / 4;
    link.window = MAX_PEER_WINDOW;
    return link;
}

struct machine machine_under_nccl(const struct machine *machine)
{
    struct machine seen = *machine;
    seen.network = link_under_nccl(machine->network, &machine->gpu);
    seen.node = link_under_nccl(machine->node, &machine->gpu);
    seen.node.bandwidth = machine->gpu.peer_bandwidth;
    seen.node.node_bandwidth = seen.copy_bandwidth = machine->gpu.device_bandwidth;
    return seen;
}
