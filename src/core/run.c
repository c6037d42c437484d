/* Runs the chosen algorithm on contiguous bytes. */
#include "core/comm.h"

#include "core/report.h"

#include <string.h>

const struct choice *comm_choose(coll_comm *comm, coll_op op, int64_t bytes)
{
    const struct choice *choice = selector_choose(&comm->selector, op, bytes);
    comm->last_algorithm = choice->algorithm->name;
    if (comm->reporting)
        report_count(op, choice->index, op == COLL_OP_ALLTOALL ? bytes * comm->size : bytes);
    return choice;
}

static coll_status run_plan(coll_comm *comm, const struct choice *choice, coll_op op,
                            const void *input, void *output, int64_t bytes, int root)
{
    struct plan *plan = comm->plan;
    const struct problem *old = &plan->problem;
    if (comm->planned != choice || old->op != op || old->bytes != bytes || old->root != root) {
        const struct problem problem = {.op = op,
                                        .rank = comm->rank,
                                        .ranks = comm->size,
                                        .root = root,
                                        .bytes = bytes,
                                        .nodes = &comm->channel.nodes,
                                        .torus = &comm->selector.policy.profile.machine.torus};
        algorithm_prepare(choice->algorithm, &choice->knobs, &problem, plan);
        comm->planned = choice;
    }
    coll_status status = workspace_reserve(&comm->scratch, plan->scratch_bytes);
    if (status != COLL_OK)
        return status;
    const struct venue venue = {&comm->channel, lane_tag(0), NULL};
    executor_start(&comm->executor, venue, plan, input, output, comm->scratch.data);
    status = executor_finish(&comm->executor);
    if (status == COLL_OK)
        workspace_release(&comm->scratch);
    return status;
}

/* A plan that is a single step through shared memory takes less time than the executor would. */
coll_status comm_bcast(coll_comm *comm, const struct choice *choice, void *buffer, int64_t bytes,
                       int root)
{
    if (!choice->algorithm->path)
        return run_plan(comm, choice, COLL_OP_BCAST, NULL, buffer, bytes, root);
    shm_start_bcast(comm->channel.shm, choice->algorithm->path, buffer, bytes, root);
    channel_finish_transfer(&comm->channel);
    return COLL_OK;
}

coll_status comm_alltoall(coll_comm *comm, const struct choice *choice, const void *input,
                          void *output, int64_t block_bytes)
{
    const enum node_path path = choice->algorithm->path;
    coll_status status = COLL_OK;
    if (input == output && path != PATH_INLINE && path != PATH_PIPELINE) {
        status = workspace_reserve(&comm->input_copy, block_bytes * comm->size);
        if (status != COLL_OK)
            return status;
        input = memcpy(comm->input_copy.data, input, block_bytes * comm->size);
    }
    if (path) {
        shm_start_alltoall(comm->channel.shm, path, input, output, block_bytes);
        channel_finish_transfer(&comm->channel);
    } else {
        status = run_plan(comm, choice, COLL_OP_ALLTOALL, input, output, block_bytes, 0);
    }
    if (status == COLL_OK)
        workspace_release(&comm->input_copy);
    return status;
}
