#include "call/host_job.h"

/* Within a node a slice stays in the cache; between nodes it must fill a pipeline. */
static int64_t slice_bytes(const struct host_job *job)
{
    const bool is_near = job->setting.comm->endpoint.nodes.nodes == 1 && !job->call->reducer;
    return is_near ? 256 * KIB : LONGEST_PACKED_CALL / 2;
}

/* Only the caller's thread may use a selector, so this is decided before it is known to be needed.
 */
static void plan_slices(struct host_job *job)
{
    const struct call *call = job->call;
    const int64_t element = call->reducer ? call->reducer->size : 1;
    int blocks = 0;
    for (int i = 0; i < call->input.count; i++)
        blocks += block_bytes(&call->input, i) > 0;
    job->longest_block = max64(call->bytes, longest_block(&call->input));
    job->range = (struct slice_range){0, max64(1, slice_bytes(job) / max_int(blocks, 1) / element) *
                                             element};
    const coll_comm *comm = job->setting.comm;
    const struct decision *sliced =
        call->group
            ? &job->whole
            : selector_choose_for(comm->selector, call->op, job->range.width, call->reducer);
    job->packed = needs_mpi(comm, call, &job->whole) && !is_native(sliced) ? *sliced : job->whole;
}

static struct decision directly(const coll_comm *comm, const struct decision *decision)
{
    const struct machine *machine = &comm->selector->policy.profile.machine;
    const int64_t own =
        decision->choice.algorithm->is_direct ? decision->choice.params.value[PARAM_WINDOW] : 0;
    const struct link *link = comm->endpoint.nodes.nodes > 1 ? &machine->network : &machine->node;
    struct decision direct = *decision;
    direct.routing = (struct routing){CARRIER_DIRECT, .window = (int)(own ? own : link->window)};
    return direct;
}

static coll_status prepare(struct host_job *job, const struct decision *decision)
{
    return execution_prepare(&job->execution, job->setting, decision, job->call,
                             job->stage == RUNS_SLICES ? job->range : WHOLE_CALL);
}

static void plan_long(struct host_job *job, const struct decision *decision)
{
    const struct call *call = job->call;
    job->whole = *decision;
    if (call->reducer || has_one_buffer(call->op))
        plan_slices(job);
    else
        job->packed = directly(job->setting.comm, decision);
    job->first = &job->packed;
    if (decision->choice.algorithm->is_direct && !call->reducer)
        return;
    job->stage = call->reducer ? RUNS_SLICES : VOTES;
    job->shm = job->setting.comm->endpoint.shm && !call->group ? SHM_MANY_STEPS : SHM_UNUSED;
}

void host_job_plan(struct host_job *job, struct call_setting setting,
                   const struct decision *decision, struct call *call)
{
    job->setting = setting;
    job->call = call;
    job->stage = RUNS_WHOLE;
    job->range = WHOLE_CALL;
    job->shm = SHM_UNUSED;
    /* Sides that may overlap, but are too long to copy, are right if they coincide or do not. */
    if (call->aliased && !call->reducer &&
        blocks_bytes(&call->input, INT64_MAX) > LONGEST_PACKED_CALL) {
        call->aliased = false;
        call->in_place = true;
    }
    const bool is_long =
        decision && is_long_call(call->op, call->ranks, call->bytes) && !is_native(decision) &&
        (call->reducer || (!call->group && needs_mpi(setting.comm, call, decision)));
    job->first = decision;
    if (is_long)
        plan_long(job, decision);
}

coll_status host_job_prepare(struct host_job *job)
{
    if (job->stage != RUNS_WHOLE)
        return COLL_OK;
    const coll_status status = prepare(job, job->first);
    job->shm = job->execution.shm;
    return status;
}

static coll_status begin_part(struct host_job *job, const struct decision *decision)
{
    const coll_status status = prepare(job, decision);
    if (status == COLL_OK)
        execution_begin(&job->execution);
    return status;
}

static bool needs_packing(const struct call *call, const struct blocks *side)
{
    if (!are_varied(side))
        return side->context ||
               !are_plain(side, are_varied(&call->output) ? side->each : call->bytes);
    const unsigned char *next = blocks_first_byte(side);
    for (int i = 0; i < side->count; next = shifted(next, block_bytes(side, i++)))
        if (block_bytes(side, i) && block_at(side, i).data != next)
            return true;
    return have_layouts(side);
}

coll_status host_job_begin(struct host_job *job)
{
    const struct call *call = job->call;
    if (job->stage == RUNS_WHOLE)
        execution_begin(&job->execution);
    if (job->stage != VOTES)
        return job->stage == RUNS_WHOLE ? COLL_OK : begin_part(job, &job->packed);
    const struct lane lane = {&job->setting.comm->endpoint, job->setting.tag, NULL, false};
    const coll_status status = vote_open(&job->vote, lane, call->rank, call->ranks);
    vote_cast(&job->vote, (struct ballot){.largest = call->in_place || call->aliased ||
                                                     needs_packing(call, &call->input) ||
                                                     needs_packing(call, &call->output)});
    return status;
}

static coll_status advance_vote(struct host_job *job, bool block)
{
    const coll_status status = (block ? vote_finish : vote_advance)(&job->vote);
    if (status != COLL_OK)
        vote_abandon(&job->vote);
    if (status != COLL_OK || job->vote.is_open)
        return status;
    const bool packs = job->vote.result.largest;
    job->stage = packs && has_one_buffer(job->call->op) ? RUNS_SLICES : RUNS_WHOLE;
    return begin_part(job, packs ? &job->packed : &job->whole);
}

coll_status host_job_advance(struct host_job *job, bool block, bool *complete)
{
    coll_status status = job->stage == VOTES ? advance_vote(job, block) : COLL_OK;
    *complete = false;
    while (status == COLL_OK && job->stage != VOTES &&
           (status = execution_advance(&job->execution, block, complete)) == COLL_OK && *complete &&
           job->stage == RUNS_SLICES && job->longest_block - job->range.first > job->range.width) {
        job->range.first += job->range.width;
        *complete = false;
        status = begin_part(job, &job->packed);
    }
    return status;
}

int64_t host_job_progress(const struct host_job *job)
{
    const struct execution *execution = &job->execution;
    const struct shm_group *shm = job->setting.comm->endpoint.shm;
    return (shm ? shm_message_progress(shm) : 0) + job->range.first + execution->executor.oldest +
           shm_progress(&execution->transfer) + shm_progress(&execution->executor.transfer) +
           (int64_t)execution->direct.in.completed.pieces;
}
