/* A call that is a single step through shared memory takes less time than the executor, or even the
 * general checks before it, would. */
#ifndef COLL_CORE_SHORTCUT_H
#define COLL_CORE_SHORTCUT_H

#include "core/consistency.h"
#include "gpu/memory.h"
#include "net/progress.h"

/* The algorithm for a call on host memory, or NULL if more than running it has to be done. */
static inline const struct algorithm *shortcut_choose(coll_comm *comm, coll_op op, int64_t bytes)
{
    if (bytes <= 0 || comm->reporting || is_checking(comm) || tasks_are_pending() ||
        (comm->gpu && bytes >= comm->least_voted_block))
        return NULL;
    const struct algorithm *algorithm = selector_choose(&comm->selector, op, bytes)->algorithm;
    comm->last_algorithm = algorithm->name;
    comm->channel.latest_op = op;
    return algorithm;
}

static inline void run_in_node(coll_comm *comm, enum node_path path, const struct call *call)
{
    struct shm_node *node = comm->channel.shm;
    if (call->op == COLL_OP_BCAST)
        shm_start_bcast(node, path, call->output, call->bytes, call->root);
    else if (call->op == COLL_OP_ALLTOALL)
        shm_start_alltoall(node, path, call->input, call->output, call->bytes);
    else
        shm_start_allgather(node, path, call->input, call->output, call->bytes, call->starts);
    channel_finish_transfer(&comm->channel);
}

#endif
