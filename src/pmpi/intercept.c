#include "pmpi/intercept.h"

#include "pmpi/admission.h"
#include "pmpi/topology.h"

#include <stdlib.h>

static int conclude(struct comm_facts *facts, coll_op op, coll_status status)
{
    if (status == COLL_OK || is_tolerated(op, status))
        return MPI_SUCCESS;
    if (status != COLL_ERR_MPI || error_detail() != DETAIL_REVOKED)
        return raise_status(facts->comm->endpoint.mpi, status);
    facts->bypassed = true;
    observation_note_reason(facts->reason = REASON_UNSERVED);
    return PASS_THROUGH;
}

/* Another rank may pass counts of 0, for which the MPIs send nothing; for this they might. */
static int pass_empty(const struct mpi_call *given, const struct call *call)
{
    if (blocks_bytes(&call->input, 1) || blocks_bytes(&call->output, 1))
        return PASS_THROUGH;
    struct mpi_call without = *given;
    without.send.count = without.receive.count = 0;
    observation_note_reason(REASON_INVALID); /* which success turns into its being empty */
    return given->receive_varies ? MPI_SUCCESS : given->pass(&without);
}

/* The wrappers' fast path, for any operation. */
static __attribute__((noinline)) bool run_fast(coll_comm *comm, coll_op op, const void *input,
                                               void *output, int64_t bytes,
                                               const coll_reducer *reducer, int root,
                                               coll_status *status)
{
    return call_run_fast(comm, op, input, output, bytes, reducer, root, status);
}

static int run(struct comm_facts *facts, const struct call *call)
{
    coll_comm *comm = facts->comm;
    const struct decision *decision = NULL;
    coll_status status = COLL_OK;
    if (call_is_plain(call) && run_fast(comm, call->op, call->input.base, call->output.base,
                                        call->bytes, call->reducer, call->root, &status))
        return conclude(facts, call->op, status);
    status = call_decide(comm, call, FORM_BLOCKING, &decision);
    if (status == COLL_OK && (!decision || (is_native(decision) && !must_reproduce(comm, call))))
        return PASS_THROUGH;
    if (status == COLL_OK)
        status = call_execute(comm, decision, call);
    if (status == COLL_OK && comm->gpu && comm->gpu->leaves_call) {
        comm->gpu->leaves_call = false;
        return PASS_THROUGH;
    }
    return conclude(facts, call->op, status);
}

int describe_on(const struct mpi_call *given, struct comm_facts *facts, struct call *call)
{
    const bool has_neighbors = is_among_neighbors(given->op);
    const int error = has_neighbors && !facts->neighbors
                          ? topology_neighbors(given->comm, &facts->neighbors)
                          : MPI_SUCCESS;
    if (error == MPI_ERR_TOPOLOGY)
        return PASS_THROUGH;
    const struct neighbors *neighbors = has_neighbors ? facts->neighbors : NULL;
    if (error != MPI_SUCCESS ||
        (has_arrays(given) &&
         workspace_reserve(&facts->arrays, call_arrays_bytes(side_width(facts->size, neighbors))) !=
             COLL_OK)) {
        raise_error(given->comm, MPI_ERR_NO_MEM);
        return MPI_ERR_NO_MEM;
    }
    return describe_call(given, facts->rank, facts->size, neighbors, facts->arrays.data,
                         &facts->user_op, call);
}

/* The MPIs copy a plain call's bytes as fast. The report counts it as the first algorithm, shared
 * memory. */
static int copy_alone(const struct mpi_call *given, struct comm_facts *facts)
{
    struct call call;
    const int result = describe_on(given, facts, &call);
    if (result != MPI_SUCCESS)
        return result;
    if (plain_call_bytes(given, 0, 1, &call.reducer) || call_is_empty(&call) || call.aliased ||
        block_for(&call, 0).bytes != block_from(&call, 0).bytes ||
        gpu_may_hold(blocks_first_byte(&call.input)) ||
        gpu_may_hold(blocks_first_byte(&call.output)))
        return PASS_THROUGH;
    call_copy_own_block(&call);
    observation_note_reason(REASON_NONE);
    return MPI_SUCCESS;
}

static int examine_and_run(const struct mpi_call *given, struct comm_facts *facts)
{
    const coll_reducer *reducer = NULL;
    const int64_t bytes = plain_call_bytes(given, facts->rank, facts->size, &reducer);
    const int admitted = bytes && !facts->comm
                             ? admission_count_call(given->comm, facts, !reduces(given->op))
                             : MPI_SUCCESS;
    coll_status status = COLL_OK;
    if (admitted != MPI_SUCCESS)
        return admitted;
    if (bytes && run_fast(facts->comm, given->op, input_of(given), (void *)given->receive.buffer,
                          bytes, reducer, given->root, &status))
        return conclude(facts, given->op, status);

    struct call call;
    int result = describe_on(given, facts, &call);
    if (result != MPI_SUCCESS)
        return result;
    if (!facts->comm)
        result = admission_count_call(given->comm, facts, !reduces(given->op));
    if (result == MPI_SUCCESS)
        result = run(facts, &call);
    return result == PASS_THROUGH && call_is_empty(&call) ? pass_empty(given, &call) : result;
}

/* The size of a call that went to the MPI unexamined comes from its arguments, which its success
 * has shown to be valid. */
void end_observation(const struct mpi_call *given, int result)
{
    struct observation *observation = observation_stop();
    if (!observation)
        return;
    struct call call;
    void *arrays = NULL;
    const bool was_valid = result == MPI_SUCCESS && observation->key.reason != REASON_INVALID;
    if (!observation->is_sized && was_valid &&
        describe_passed_call(given, &arrays, &call) == MPI_SUCCESS)
        observation_set_size(observation, call_total_bytes(&call),
                             blocks_at_rank(call.op, call.ranks, call.rank == call.root));
    free(arrays);
    observation_record(observation, result == MPI_SUCCESS);
}

int intercept_in_full(const struct mpi_call *given, coll_status status)
{
    const bool is_observed = is_observing();
    struct comm_facts *facts = NULL;
    int result = comm_state_find(given->comm, &facts);
    if (result == MPI_SUCCESS)
        result =
            status == COLL_OK ? examine_and_run(given, facts) : conclude(facts, given->op, status);
    if (result == PASS_THROUGH && facts && may_copy_alone(given, facts))
        result = copy_alone(given, facts);
    if (result == PASS_THROUGH)
        result = may_have_device_memory(given) ? pass_through_host(given) : given->pass(given);
    if (is_observed)
        end_observation(given, result);
    return result;
}
