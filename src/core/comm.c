/* What a communicator tells about itself, and forcing its algorithms. */
#include "core/comm.h"

#include "base/error.h"
#include "core/launcher.h"
#include "net/mpi_util.h"

int coll_comm_rank(const coll_comm *comm)
{
    return comm ? comm->rank : COLL_NONE;
}

int coll_comm_size(const coll_comm *comm)
{
    return comm ? comm->size : COLL_NONE;
}

int coll_comm_node_count(const coll_comm *comm)
{
    return comm ? comm->channel.nodes.nodes : COLL_NONE;
}

int coll_comm_node_of(const coll_comm *comm, int rank)
{
    return comm && rank >= 0 && rank < comm->size ? comm->channel.nodes.node_of[rank] : COLL_NONE;
}

int coll_comm_node_leader(const coll_comm *comm, int node)
{
    const bool exists = comm && node >= 0 && node < comm->channel.nodes.nodes;
    return exists ? node_member(&comm->channel.nodes, node, 0) : COLL_NONE;
}

const char *coll_comm_last_algorithm(const coll_comm *comm)
{
    return comm ? comm->last_algorithm : "";
}

coll_status comm_broadcast(coll_comm *comm, void *data, int bytes)
{
    return channel_has_mpi(&comm->channel)
               ? from_mpi(PMPI_Bcast(data, bytes, MPI_BYTE, 0, comm->channel.mpi))
               : launcher_broadcast(comm, data, bytes);
}

static coll_status parse_forced(const coll_comm *comm, coll_op op, const char *text,
                                struct preference *preference)
{
    if (!coll_op_name(op))
        return FAIL(COLL_ERR_ARGUMENT, "%d is not an operation", (int)op);
    const coll_status status = preference_parse(op, text ? text : "", preference);
    if (status == COLL_OK && preference->given && check_runs_without_mpi(comm, op) != COLL_OK)
        return COLL_ERR_UNSUPPORTED;
    const struct selector *selector = &comm->selector;
    const char *refusal =
        preference_refusal(preference, &selector->policy.profile.machine, &selector->job, op);
    if (status == COLL_OK && refusal)
        return FAIL(COLL_ERR_UNSUPPORTED, "%s does not apply, because %s",
                    coll_algorithm_name(op, preference->algorithm), refusal);
    return status;
}

coll_status coll_comm_force(coll_comm *comm, coll_op op, const char *algorithm)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
    struct {
        coll_op op;
        coll_status status;
        struct preference preference;
        char cause[ERROR_TEXT_SIZE];
    } verdict = {.op = op};
    if (comm->rank == 0) {
        verdict.status = parse_forced(comm, op, algorithm, &verdict.preference);
        snprintf(verdict.cause, sizeof verdict.cause, "%s", coll_last_error());
    }
    const coll_status status = comm_broadcast(comm, &verdict, sizeof verdict);
    if (status != COLL_OK)
        return status;
    if (verdict.status != COLL_OK)
        return FAIL(verdict.status, "%s", verdict.cause);
    comm->selector.policy.forced[verdict.op] = verdict.preference;
    selector_forget(&comm->selector);
    return COLL_OK;
}

coll_status coll_comm_explain(const coll_comm *comm, coll_op op, size_t bytes,
                              coll_explanation **explanation)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
    if (coll_op_name(op) && check_runs_without_mpi(comm, op) != COLL_OK)
        return COLL_ERR_UNSUPPORTED;
    return explanation_create(&comm->selector.policy, &comm->selector.job, op, bytes, explanation);
}
