/* A neighbourhood collective within a node: each block is a message through shared memory, and one
 * that goes to all neighbours is written once. Between nodes a call lasts as long as its messages
 * over the network, which the MPI sends as well as coll could.
 * Cost: that of an alltoallv in which only the neighbours have blocks. */
#include "algos/refusals.h"
#include "algos/table.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    (void)call, (void)params;
    return (struct routing){.carrier = CARRIER_NEIGHBORS};
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return alltoallv_shm.estimate(call, params);
}

const struct algorithm neighbor_shm = {
    .name = "shm",
    .summary = "shared memory: a message for each neighbour, and no other rank takes part",
    .stays_in_node = true,
    .refusal = needs_shared_memory,
    .estimate = estimate,
    .routing = routing,
};
