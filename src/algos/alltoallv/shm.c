/* Alltoallv within a node: each block takes the path through shared memory that suits its size.
 * Cost: that of equal blocks on the same path, and a cache line for each empty block. */
#include "algos/refusals.h"
#include "algos/table.h"

static struct cost on_path(const struct algorithm *path, struct cost_input call, int64_t bytes)
{
    const struct params none = {0};
    call.op = has_root(call.op) ? COLL_OP_GATHER : COLL_OP_ALLTOALL;
    call.bytes = bytes;
    return path->estimate(&call, &none).cost;
}

static int64_t least_single_copy(const struct cost_input *call)
{
    for (int64_t bytes = KIB; call->shape.single_copy && bytes <= GIB; bytes *= 2)
        if (cost_total(on_path(&blocks_shm_single_copy, *call, bytes)) <
            cost_total(on_path(&blocks_shm_pipeline, *call, bytes)))
            return bytes;
    return INT64_MAX;
}

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return (struct routing){.carrier = CARRIER_SHM, .large_bytes = least_single_copy(call)};
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct algorithm *path =
        call->bytes < least_single_copy(call) ? &blocks_shm_pipeline : &blocks_shm_single_copy;
    const struct cost lines = on_path(&blocks_shm_inline, *call, call->bytes);
    const struct cost other = on_path(path, *call, call->bytes);
    const struct cost dense = cost_total(lines) < cost_total(other) ? lines : other;
    const int others = max_int(1, call->shape.ranks - 1), peers = call->spread.peers;
    return (struct estimate){.cost = cost_sum(cost_scaled(dense, peers, others),
                                              cost_scaled(on_path(&blocks_shm_inline, *call, 0),
                                                          others - peers, others))};
}

const struct algorithm alltoallv_shm = {
    .name = "shm",
    .summary = "shared memory: each block inline, through a ring or by a single copy",
    .refusal = needs_shared_memory,
    .estimate = estimate,
    .routing = routing,
};
