/* What a communicator tells about itself, and forcing its algorithms. */
#include "comm/comm.h"

#include "base/error.h"
#include "net/mpi_util.h"
#include "net/threads.h"

#include <stdlib.h>

coll_status check_comm(const coll_comm *comm)
{
    return comm ? COLL_OK : FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
}

coll_status check_runs_without_mpi(const coll_comm *comm, coll_op op)
{
    const struct comm_shape *shape = &comm->selector->shape;
    if (endpoint_has_mpi(&comm->endpoint) || (shape->shared && shape->nodes == 1))
        return COLL_OK;
    return FAIL(COLL_ERR_UNSUPPORTED, "the communicator has no MPI, which this %s needs because %s",
                coll_op_name(op),
                shape->nodes > 1 ? "the ranks are on several nodes"
                                 : "shared memory is not available");
}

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
    return comm ? comm->endpoint.nodes.nodes : COLL_NONE;
}

int coll_comm_node_of(const coll_comm *comm, int rank)
{
    return comm && rank >= 0 && rank < comm->size ? comm->endpoint.nodes.node_of[rank] : COLL_NONE;
}

int coll_comm_node_leader(const coll_comm *comm, int node)
{
    const bool exists = comm && node >= 0 && node < comm->endpoint.nodes.nodes;
    return exists ? node_member(&comm->endpoint.nodes, node, 0) : COLL_NONE;
}

const char *coll_comm_last_algorithm(const coll_comm *comm)
{
    return comm ? comm->last_algorithm : "";
}

coll_status comm_own_selector(coll_comm *comm)
{
    free(comm->group_decisions);
    comm->group_decisions = NULL;
    comm->policy_changes++;
    if (comm->owns_selector) {
        selector_forget(comm->selector);
        return COLL_OK;
    }
    struct selector *own = calloc(1, sizeof *own);
    if (!own)
        return OUT_OF_MEMORY("a communicator's decisions");
    own->shape = comm->selector->shape;
    own->policy = comm->selector->policy;
    comm->selector = own;
    comm->owns_selector = true;
    return COLL_OK;
}

coll_status comm_share_setting(coll_comm *comm, coll_status status, void *value, size_t bytes)
{
    struct {
        coll_status status;
        char cause[ERROR_TEXT_SIZE];
    } verdict = {.status = status};
    snprintf(verdict.cause, sizeof verdict.cause, "%s", coll_last_error());
    status = comm->ranks.broadcast(comm->ranks.context, &verdict, sizeof verdict);
    if (status == COLL_OK && verdict.status != COLL_OK)
        return FAIL(verdict.status, "%s", verdict.cause);
    return status == COLL_OK ? comm->ranks.broadcast(comm->ranks.context, value, bytes) : status;
}

static coll_status parse_forced(const coll_comm *comm, coll_op op, const char *text,
                                struct preference *preference)
{
    if (!coll_op_name(op))
        return FAIL(COLL_ERR_ARGUMENT, "%d is not an operation", (int)op);
    const coll_status status = preference_parse(op, text ? text : "", preference);
    if (status == COLL_OK && preference->given && check_runs_without_mpi(comm, op) != COLL_OK)
        return COLL_ERR_UNSUPPORTED;
    const struct selector *selector = comm->selector;
    const char *refusal =
        preference_refusal(preference, &selector->policy.profile.machine, &selector->shape, op);
    if (status == COLL_OK && refusal)
        return FAIL(COLL_ERR_UNSUPPORTED, "%s does not apply, because %s",
                    coll_algorithm_name(op, preference->algorithm), refusal);
    return status;
}

coll_status coll_comm_force(coll_comm *comm, coll_op op, const char *algorithm)
{
    if (!comm)
        return check_comm(comm);
    struct {
        coll_op op;
        struct preference preference;
    } forced = {.op = op};
    coll_status status =
        comm->rank == 0 ? parse_forced(comm, op, algorithm, &forced.preference) : COLL_OK;
    status = comm_share_setting(comm, status, &forced, sizeof forced);
    if (status == COLL_OK && (status = comm_own_selector(comm)) == COLL_OK)
        comm->selector->policy.forced[forced.op] = forced.preference;
    return status;
}

coll_status coll_comm_use_proxy(coll_comm *comm, int on)
{
    if (!comm)
        return check_comm(comm);
    if (comm->uses_proxy && !on)
        proxy_release();
    if (comm->uses_proxy || !on) {
        comm->uses_proxy = on;
        return COLL_OK;
    }
    if (!endpoint_has_mpi(&comm->endpoint))
        return FAIL(COLL_ERR_UNSUPPORTED, "the communicator has no MPI, which a proxy needs");
    int level = MPI_THREAD_SINGLE;
    coll_status status = from_mpi(PMPI_Query_thread(&level));
    if (status == COLL_OK && (level < MPI_THREAD_MULTIPLE || COLL_SIMULATED))
        return FAIL(COLL_ERR_UNSUPPORTED, "a proxy thread needs MPI_THREAD_MULTIPLE");
    if (status == COLL_OK)
        status = proxy_retain();
    comm->uses_proxy = status == COLL_OK;
    return status;
}

coll_status coll_comm_explain(const coll_comm *comm, coll_op op, size_t bytes,
                              coll_explanation **explanation)
{
    if (!comm)
        return check_comm(comm);
    if (coll_op_name(op) && check_runs_without_mpi(comm, op) != COLL_OK)
        return COLL_ERR_UNSUPPORTED;
    return explanation_create(&comm->selector->policy, &comm->selector->shape, op, bytes,
                              explanation);
}
