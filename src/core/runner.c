#include "core/runner.h"

#include "base/error.h"
#include "core/comm.h"
#include "core/group.h"

#include <stdlib.h>
#include <string.h>

/* The rings take each pass of blocks in before they give any out. */
static bool swaps_in_place(const struct choice *choice)
{
    const enum node_path path = choice->algorithm->path;
    return path != PATH_NONE && path != PATH_SINGLE_COPY;
}

coll_status runner_stage(struct runner *runner, const coll_comm *comm, const struct choice *choice,
                         const struct call *call)
{
    const bool keeps_input =
        call->op == COLL_OP_ALLTOALL && call->input == call->output && !swaps_in_place(choice);
    runner->input = call->input;
    runner->output = call->output;
    if (!keeps_input && !call->offsets && call->op != COLL_OP_BARRIER)
        return COLL_OK;

    const int64_t bytes = call->offsets ? call->starts[comm->size] : call->bytes * comm->size;
    const coll_status status = workspace_reserve(&runner->staging, bytes);
    if (status != COLL_OK)
        return status;
    if (keeps_input)
        runner->input = memcpy(runner->staging.data, call->input, bytes);
    else
        runner->output = runner->staging.data;
    if (call->op == COLL_OP_BARRIER) {
        runner->staging.data[comm->rank] = 0;
        runner->input = &runner->staging.data[comm->rank];
    }
    return COLL_OK;
}

/* A group or an array of sizes may have changed behind its pointer. */
static bool is_planned(const struct runner *runner, const struct choice *choice,
                       const struct call *call)
{
    const struct problem *old = &runner->plan->problem;
    return runner->planned == choice->algorithm && !call->group && !call->starts && !old->starts &&
           old->op == call->op && old->bytes == call->bytes && old->root == call->root &&
           memcmp(&runner->plan->knobs, &choice->knobs, sizeof choice->knobs) == 0;
}

struct problem problem_of_call(const coll_comm *comm, const struct call *call)
{
    const coll_group *group = call->group;
    return (struct problem){.op = call->op,
                            .rank = group ? group->own_place : comm->rank,
                            .ranks = group ? group->job.ranks : comm->size,
                            .root = call->root,
                            .bytes = call->bytes,
                            .starts = call->starts,
                            .nodes = group ? &group->nodes : &comm->channel.nodes,
                            .torus = &comm->selector.policy.profile.machine.torus};
}

coll_status runner_plan(struct runner *runner, const coll_comm *comm, const struct choice *choice,
                        const struct call *call, int tag)
{
    const coll_group *group = call->group;
    if (!runner->plan && !(runner->plan = plan_create()))
        return OUT_OF_MEMORY("a plan");
    if (!is_planned(runner, choice, call)) {
        const struct problem problem = problem_of_call(comm, call);
        algorithm_prepare(choice->algorithm, &choice->knobs, &problem, runner->plan);
        runner->planned = choice->algorithm;
    }
    const coll_status status = workspace_reserve(&runner->scratch, runner->plan->scratch_bytes);
    const struct venue venue = {&comm->channel, tag, group ? group->members : NULL};
    executor_start(&runner->executor, venue, runner->plan, runner->input, runner->output,
                   runner->scratch.data);
    return status;
}

void runner_conclude(struct runner *runner, int ranks, const struct call *call)
{
    for (int rank = 0; call->offsets && rank < ranks; rank++)
        if (call->starts[rank + 1] > call->starts[rank])
            memcpy((char *)call->output + call->offsets[rank],
                   runner->staging.data + call->starts[rank],
                   call->starts[rank + 1] - call->starts[rank]);
    workspace_release(&runner->scratch);
    workspace_release(&runner->staging);
}

void runner_destroy(struct runner *runner)
{
    executor_destroy(&runner->executor);
    workspace_free(&runner->scratch);
    workspace_free(&runner->staging);
    workspace_free(&runner->arguments);
    free(runner->plan);
}
