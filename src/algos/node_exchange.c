#include "algos/node_exchange.h"

/* A rank works for `own`, and every peer after the first adds `latency`, unless the ranks' `copies`
 * of a block each exhaust the node's memory first. */
static struct cost bounded(const struct cost_input *call, int64_t first_latency, int64_t latency,
                           int64_t own, int64_t copies)
{
    const int ranks = call->shape.ranks;
    const struct cost alone = {.latency = saturating_product(latency, max_int(ranks - 2, 0)),
                               .copies = own};
    const struct cost crowded = {.copies =
                                     time_at_rate(saturating_product(call->bytes, ranks * copies),
                                                  call->machine->node.node_bandwidth)};
    return cost_sum(cost_sum((struct cost){.latency = first_latency}, cost_max(alone, crowded)),
                    cost_copy(call, call->bytes, 1));
}

/* The rates are a broadcast's, which overlaps most of the copy in with the copy out. Here a rank
 * makes both in turn, so a write measures half a read more. Cache misses overlap between peers. */
static struct cost through_ring(const struct cost_input *call, int64_t latency, int64_t rate,
                                int64_t writes)
{
    const int64_t reads = call->shape.ranks - 1;
    return bounded(call, latency, latency / 4,
                   saturating_product(time_at_rate(call->bytes, rate) / 2, 2 * reads + writes),
                   reads + writes);
}

/* Most of the latency is a system call, which each peer takes. */
static struct cost single_copy(const struct cost_input *call)
{
    const struct shared_memory *shm = &call->machine->shm;
    const int64_t reads = call->shape.ranks - 1;
    return bounded(call, shm->single_copy_latency, shm->single_copy_latency / 4 * 3,
                   saturating_product(time_at_rate(call->bytes, shm->single_copy_bandwidth), reads),
                   reads);
}

struct cost cost_node_exchange(const struct cost_input *call, enum node_path path, int offered)
{
    const struct shared_memory *shm = &call->machine->shm;
    if (path == PATH_INLINE)
        return through_ring(call, shm->latency, shm->inline_bandwidth, offered);
    if (path == PATH_SINGLE_COPY)
        return single_copy(call);
    const struct cost pipeline =
        through_ring(call, shm->pipeline_latency, shm->pipeline_bandwidth, offered);
    return path == PATH_TIMED ? cost_of_timing(call, pipeline, single_copy(call)) : pipeline;
}

/* Through a ring the root copies every block. With a single copy the others each take their own,
 * while it copies its. */
struct cost cost_node_rooted(const struct cost_input *call, enum node_path path)
{
    if (path == PATH_INLINE || path == PATH_PIPELINE)
        return cost_node_exchange(call, path, 0);
    const struct shared_memory *shm = &call->machine->shm;
    const int64_t all = time_at_rate(saturating_product(call->bytes, call->shape.ranks),
                                     call->machine->node.node_bandwidth);
    const struct cost side_by_side = {
        shm->single_copy_latency,
        .copies = max64(time_at_rate(call->bytes, shm->single_copy_bandwidth), all)};
    return path == PATH_TIMED
               ? cost_of_timing(call, cost_node_exchange(call, PATH_PIPELINE, 0), side_by_side)
               : side_by_side;
}
