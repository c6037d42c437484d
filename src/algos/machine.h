/* What the cost model knows of the hardware and of the job. Times are in picoseconds and rates in
 * bytes per second. */
#ifndef COLL_ALGOS_MACHINE_H
#define COLL_ALGOS_MACHINE_H

#include "topo/grid.h"

#include <coll/model.h>

/* MPI's messages between nodes, or within one. */
struct link {
    int64_t latency;             /* of an eager message, less the time spent in the two ranks */
    int64_t overhead;            /* each end's time for an eager message... */
    int64_t eager_copy;          /* ...and the rate at which it copies the bytes */
    int64_t eager_limit;         /* the least size that is sent by rendezvous */
    int64_t rendezvous_latency;  /* includes the handshake */
    int64_t rendezvous_overhead; /* each end's time for such a message */
    int64_t bandwidth;           /* of one message */
    int64_t node_bandwidth;      /* of all of one node's messages together */
    int64_t window;              /* how many peers a rank should exchange with at once */
};

/* coll's own paths through a node's memory. */
struct shared_memory {
    int64_t latency; /* of one cache line from core to core */
    int64_t inline_bandwidth;
    int64_t pipeline_latency;
    int64_t pipeline_bandwidth;
    int64_t single_copy_latency;
    int64_t single_copy_bandwidth;
};

struct gpu_costs {
    int64_t copy_latency;
    int64_t host_bandwidth, device_bandwidth, peer_bandwidth; /* of a copy to each */
    int64_t nccl_latency, nccl_set_up;
    int64_t segment; /* the bytes that staging moves at a time */
};

struct machine {
    struct link network, node;
    struct shared_memory shm;
    struct gpu_costs gpu;
    int64_t copy_overhead, copy_bandwidth; /* of memcpy */
    int64_t combine_bandwidth;             /* of each operand of a sum of doubles */
    struct grid torus;                     /* of nodes; no dimensions if the network is none */
    int64_t torus_hop;                     /* the latency added by each link after the first */
};

/* The facts about a communicator that all its ranks have agreed on. */
struct comm_shape {
    int ranks, nodes;
    int per_node;     /* on the fullest node */
    bool blocked;     /* each node's ranks are consecutive */
    bool shared;      /* every node has shared memory */
    bool single_copy; /* and its ranks may read and write each other's memory */
    bool shared_only; /* there is one node with shared memory, and no MPI */
    bool regular;     /* it is blocked, and all nodes but the last are full */
};

/* The busiest rank's part in an alltoallv or an exchange. */
struct spread {
    int peers;  /* that it sends a call's `bytes` to */
    int fanout; /* how many of them get the same payload */
};

/* One call to be costed. */
struct cost_input {
    const struct machine *machine;
    struct comm_shape shape;
    int64_t bytes;
    struct spread spread;
    coll_op op;
    unsigned demands; /* a reducer's */
};

static inline bool on_torus(const struct cost_input *call)
{
    return call->machine->torus.dimensions > 0 && call->machine->torus.size == call->shape.nodes;
}

#endif
