/* The table of operations that coll-bench can time. Each has a file of its own. */
#ifndef COLL_BENCH_OPERATIONS_H
#define COLL_BENCH_OPERATIONS_H

#include "workload.h"

/* The options that only some operations take. */
enum feature {
    TAKES_GROUP = 1 << 0,
    TAKES_DENSITY = 1 << 1,
    TAKES_SIZE_SKEW = 1 << 2,
    TAKES_SEED = 1 << 3,
    TAKES_OVERLAP = 1 << 4,
    TAKES_IN_PLACE = 1 << 5,
    ONLY_ON_HOST = 1 << 6,
    NEEDS_PRELOAD = 1 << 7
};

/* The MPI's side calls PMPI_, which no preloaded library replaces. */
struct operation {
    const char *name;
    const char *title;
    const char *size_meaning;
    coll_op op;
    bool has_root;
    int64_t element; /* the bytes of one, in a reduction */
    unsigned features;
    /* The names that --call and --rival take, with the default first and NULL last; or NULL. */
    const char *const *forms, *const *rivals;

    struct footprint (*footprint)(const struct workload *work, int64_t bytes);
    /* Writes what this rank sends in the next call. */
    void (*write_input)(const struct workload *work);
    coll_status (*call_coll)(const struct workload *work);
    void (*call_mpi)(const struct workload *work);
    /* Names the functions that call_mpi calls. */
    const char *(*mpi_calls)(const struct workload *work);
    /* The rest may be NULL. This puts the same transfers on the stream of work->nccl. */
    void (*start_nccl)(const struct workload *work);
    bool (*result_is_right)(const struct workload *work);
    /* These two are collective, and make and free the workload's state. */
    void (*open)(struct workload *work);
    void (*close)(struct workload *work);
    /* Prints a line of the header. */
    void (*print_shape)(const struct workload *work);
    /* Follows a change of the message size. */
    void (*lay_out)(const struct workload *work);
    /* Sets the root and who sits out, for call `number` and after `root_moves` moves of the root.
     */
    void (*cast_roles)(struct workload *work, int64_t number, int64_t root_moves);
    /* Reads what coll's call delivered, where that is not in the receive buffer. */
    void (*read_coll_output)(const struct workload *work);
    /* The nonblocking forms, for TAKES_OVERLAP. */
    coll_status (*start_coll)(const struct workload *work, coll_request **request);
    void (*start_mpi)(const struct workload *work, MPI_Request *request);
};

extern const struct operation bcast_operation, alltoall_operation, alltoallv_operation,
    allgather_operation, multicast_operation, exchange_operation, allreduce_operation,
    reduce_operation, reduce_scatter_operation, reduce_scatter_block_operation, scan_operation,
    exscan_operation, barrier_operation, gather_operation, gatherv_operation, scatter_operation,
    scatterv_operation, alltoallw_operation, migration_operation, neighbor_allgather_operation,
    neighbor_alltoall_operation;

/* NULL past the last. */
const struct operation *operation_at(int index);
/* NULL for an unknown name. */
const struct operation *operation_named(const char *name);

#endif
