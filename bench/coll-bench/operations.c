#include "operations.h"

#include "base/arith.h"
#include "base/text.h"

static const struct operation *const operations[] = {
    &bcast_operation,
    &alltoall_operation,
    &alltoallv_operation,
    &allgather_operation,
    &multicast_operation,
    &exchange_operation,
    &allreduce_operation,
    &reduce_operation,
    &reduce_scatter_operation,
    &reduce_scatter_block_operation,
    &scan_operation,
    &exscan_operation,
    &barrier_operation,
    &gather_operation,
    &gatherv_operation,
    &scatter_operation,
    &scatterv_operation,
    &alltoallw_operation,
    &migration_operation,
    &neighbor_allgather_operation,
    &neighbor_alltoall_operation,
};

const struct operation *operation_at(int index)
{
    return index < COUNT_OF(operations) ? operations[index] : NULL;
}

const struct operation *operation_named(const char *name)
{
    for (int i = 0; operation_at(i); i++)
        if (same_name(name, operation_at(i)->name))
            return operation_at(i);
    return NULL;
}
