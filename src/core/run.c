/* Blocking calls: choose an algorithm, and run it to its end. */
#include "core/comm.h"

#include "core/consistency.h"
#include "core/device/device.h"
#include "core/group.h"
#include "core/launcher.h"
#include "core/shortcut.h"

static int64_t reported_bytes(const coll_comm *comm, const struct call *call)
{
    if (call->op == COLL_OP_BARRIER)
        return 0;
    if (call->starts)
        return call->starts[comm->size];
    return family_of(call->op) == COLL_OP_BCAST ? call->bytes : call->bytes * comm->size;
}

const struct choice *comm_choose(coll_comm *comm, const struct call *call)
{
    const struct choice *choice =
        call->group ? selector_choose_for_group(&comm->selector, &call->group->job, call->bytes)
                    : selector_choose(&comm->selector, call->op, call->bytes);
    return comm_record(comm, call->op, choice, reported_bytes(comm, call));
}

static coll_status run_plan(coll_comm *comm, const struct choice *choice, const struct call *call)
{
    struct runner *runner = &comm->runner;
    const int tag = call->group ? call->tag : lane_tag(0);
    const coll_status status = runner_plan(runner, comm, choice, call, tag);
    if (status != COLL_OK)
        return status;
    progress_make_way((struct claim){&comm->channel, tag, runner->plan->path != PATH_NONE});
    return executor_finish(&runner->executor);
}

static void run_staged_in_node(coll_comm *comm, enum node_path path, struct call call)
{
    if (tasks_are_pending())
        progress_make_way((struct claim){&comm->channel, lane_tag(0), true});
    call.input = comm->runner.input;
    call.output = comm->runner.output;
    run_in_node(comm, path, &call);
}

coll_status comm_run_on_host(coll_comm *comm, const struct choice *choice, const struct call *call)
{
    if (!choice->algorithm->path && !channel_has_mpi(&comm->channel))
        return call->op == COLL_OP_BARRIER ? launcher_barrier(comm)
                                           : check_runs_without_mpi(comm, call->op);
    coll_status status = runner_stage(&comm->runner, comm, choice, call);
    if (status != COLL_OK)
        return status;
    if (choice->algorithm->path)
        run_staged_in_node(comm, choice->algorithm->path, *call);
    else if (is_native(choice))
        status = runner_native(&comm->runner, comm, call, NULL);
    else
        status = run_plan(comm, choice, call);
    if (status == COLL_OK)
        runner_conclude(&comm->runner, comm->size, call);
    return status;
}

coll_status comm_run(coll_comm *comm, const struct choice *choice, const struct call *call)
{
    coll_status status = COLL_OK;
    if (comm->gpu && device_runs_call(comm, choice, call, &status))
        return status;
    return comm_run_on_host(comm, choice, call);
}

static coll_status check_and_run(coll_comm *comm, const struct call *call)
{
    const coll_status status = check_consistency(comm, call);
    return status == COLL_OK && call->bytes ? comm_run(comm, comm_choose(comm, call), call)
                                            : status;
}

coll_status call_run(coll_comm *comm, const struct call *call)
{
    if (!comm->reporting)
        return check_and_run(comm, call);
    observation_begin(call->op);
    return observation_end(check_and_run(comm, call));
}
