/* Creates and frees communicators. Whatever can fail on one rank alone is voted on, so that all
 * ranks end up with the same facts, or all with an error. */
#include "core/comm.h"

#include "base/text.h"
#include "core/report.h"
#include "core/request.h"
#include "core/settings.h"
#include "net/alltoallv.h"
#include "net/mpi_util.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Unlike a duplicate, this calls none of the program's attribute callbacks. Running out of
 * communicators must not reach the program's error handler either. */
static coll_status create_private(MPI_Comm ranks, MPI_Comm *private)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    PMPI_Comm_get_errhandler(ranks, &handler);
    PMPI_Comm_set_errhandler(ranks, MPI_ERRORS_RETURN);
    PMPI_Comm_group(ranks, &group);
    const int error = PMPI_Comm_create(ranks, group, private);
    PMPI_Group_free(&group);
    PMPI_Comm_set_errhandler(ranks, handler ? handler : MPI_ERRORS_ARE_FATAL);
    if (handler) /* SimGrid's default is a null pointer */
        PMPI_Errhandler_free(&handler);
    return from_mpi(error == MPI_SUCCESS ? PMPI_Comm_set_errhandler(*private, MPI_ERRORS_RETURN)
                                         : error);
}

static coll_status allocate(MPI_Comm private, coll_comm **made)
{
    coll_comm *comm = *made = calloc(1, sizeof *comm);
    if (!comm)
        return OUT_OF_MEMORY("a communicator");
    comm->channel.mpi = private;
    comm->last_algorithm = "";
    PMPI_Comm_rank(private, &comm->rank);
    PMPI_Comm_size(private, &comm->size);
    return node_map_create(&comm->channel.nodes, comm->size);
}

static coll_status share_policy(coll_comm *comm)
{
    MPI_Comm mpi = comm->channel.mpi;
    struct policy *policy = &comm->selector.policy;
    struct {
        uint64_t fingerprint;
        int policy_bytes;
        struct complaints complaints;
    } first = {.fingerprint = local_settings()->fingerprint};
    if (comm->rank == 0) {
        settings_policy(policy, &first.complaints);
        first.policy_bytes =
            (int)((char *)&policy->profile.rules[policy->profile.rule_count] - (char *)policy);
    }
    int error = PMPI_Bcast(&first, sizeof first, MPI_BYTE, 0, mpi);
    if (error == MPI_SUCCESS)
        error = PMPI_Bcast(policy, first.policy_bytes, MPI_BYTE, 0, mpi);
    if (error != MPI_SUCCESS)
        return from_mpi(error);
    for (int i = 0; i < first.complaints.count; i++)
        warn_once(comm->rank == 0, "%s", first.complaints.text[i]);
    if (!all_agree(mpi, first.fingerprint == local_settings()->fingerprint))
        warn_once(comm->rank == 0, "COLL_* settings differ between ranks; each communicator "
                                   "uses those of its rank 0");
    return COLL_OK;
}

static bool node_allgather(void *context, const void *mine, void *all, size_t bytes)
{
    return PMPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                          *(MPI_Comm *)context) == MPI_SUCCESS;
}

static bool node_all_agree(void *context, bool mine)
{
    return all_agree(*(MPI_Comm *)context, mine);
}

/* Launchers say how many ranks they started here, which counts those outside this communicator. */
static bool job_outnumbers_cores(void)
{
    const char *started = getenv("MPI_LOCALNRANKS");
    if (!started)
        started = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    return started && strtol(started, NULL, 10) > sysconf(_SC_NPROCESSORS_ONLN);
}

static bool is_crowded(MPI_Comm node, int ranks)
{
    cpu_set_t mine, all;
    if (sched_getaffinity(0, sizeof mine, &mine) != 0)
        memset(&mine, 0xff, sizeof mine);
    return PMPI_Allreduce(&mine, &all, sizeof mine, MPI_BYTE, MPI_BOR, node) == MPI_SUCCESS &&
           (ranks > CPU_COUNT(&all) || job_outnumbers_cores());
}

static void open_shared_memory(coll_comm *comm, MPI_Comm node)
{
    struct channel *channel = &comm->channel;
    struct job *job = &comm->selector.job;
    const struct bootstrap ranks = {channel->nodes.slot_of[comm->rank],
                                    node_size(&channel->nodes, channel->node), &node,
                                    node_allgather, node_all_agree};
    channel->crowded = is_crowded(node, ranks.size);
    /* A rank alone on its node needs none, unless that node is the whole job. */
    const bool needed = ranks.size > 1 || job->nodes == 1;
    if (needed)
        channel->shm = shm_open_node(&ranks, local_settings()->shm);
    job->shared = all_agree(channel->mpi, channel->shm || !needed);
    job->single_copy =
        job->shared && all_agree(channel->mpi, !channel->shm || shm_has_single_copy(channel->shm));
    if (!job->shared) {
        shm_close_node(channel->shm);
        channel->shm = NULL;
    }
}

static coll_status map_nodes(coll_comm *comm, int lowest_rank_here)
{
    struct node_map *map = &comm->channel.nodes;
    const int error =
        PMPI_Allgather(&lowest_rank_here, 1, MPI_INT, map->node_of, 1, MPI_INT, comm->channel.mpi);
    if (error != MPI_SUCCESS)
        return from_mpi(error);
    node_map_index(map);
    comm->channel.node = map->node_of[comm->rank];
    comm->selector.job = (struct job){.ranks = comm->size,
                                      .nodes = map->nodes,
                                      .per_node = map->largest,
                                      .blocked = map->blocked};
    return COLL_OK;
}

static coll_status find_nodes(coll_comm *comm)
{
    MPI_Comm node = MPI_COMM_NULL;
    coll_status status = from_mpi(PMPI_Comm_split_type(comm->channel.mpi, MPI_COMM_TYPE_SHARED,
                                                       comm->rank, MPI_INFO_NULL, &node));
    if (status != COLL_OK)
        return status;
    int lowest = 0;
    status = from_mpi(PMPI_Allreduce(&comm->rank, &lowest, 1, MPI_INT, MPI_MIN, node));
    if (status == COLL_OK)
        status = map_nodes(comm, lowest);
    if (status == COLL_OK)
        open_shared_memory(comm, node);
    PMPI_Comm_free(&node);
    return status;
}

/* SimGrid takes P^2 messages to split by node, and its ranks would share memory at no cost. */
static coll_status find_simulated_nodes(coll_comm *comm)
{
    char name[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0, lowest = 0;
    PMPI_Get_processor_name(name, &length);
    const uint64_t host = text_hash(0, name);
    uint64_t *hosts = calloc(comm->size, sizeof host);
    if (!hosts)
        return OUT_OF_MEMORY("the map of nodes");
    const int error =
        PMPI_Allgather(&host, 1, MPI_UINT64_T, hosts, 1, MPI_UINT64_T, comm->channel.mpi);
    while (lowest < comm->rank && hosts[lowest] != host)
        lowest++;
    free(hosts);
    return error == MPI_SUCCESS ? map_nodes(comm, lowest) : from_mpi(error);
}

static void warn_of_refusals(const coll_comm *comm)
{
    const struct policy *policy = &comm->selector.policy;
    for (int op = 0; op < OP_COUNT; op++) {
        const struct preference *forced = &policy->forced[op];
        const char *refusal =
            preference_refusal(forced, &policy->profile.machine, &comm->selector.job, op);
        if (refusal)
            warn_once(comm->rank == 0, "%s: %s does not apply, because %s; the model chooses",
                      forcing_variable(op), coll_algorithm_name(op, forced->algorithm), refusal);
    }
}

static coll_status create(MPI_Comm ranks, coll_comm **made)
{
    MPI_Comm private = MPI_COMM_NULL;
    coll_comm *comm = NULL;
    coll_status status = create_private(ranks, &private);
    if (status == COLL_OK)
        status = allocate(private, &comm);
    if (!all_agree(ranks, status == COLL_OK) && status == COLL_OK)
        status = FAIL(COLL_ERR_MEMORY, "another rank could not create the communicator");
    if (status == COLL_OK)
        status = share_policy(comm);
    if (status == COLL_OK)
        status = COLL_SIMULATED ? find_simulated_nodes(comm) : find_nodes(comm);
    if (status != COLL_OK) {
        if (!comm && private != MPI_COMM_NULL)
            PMPI_Comm_free(&private);
        coll_comm_free(comm);
        return status;
    }
    warn_of_refusals(comm);
    comm->reporting = report_begin(ranks);
    *made = comm;
    return COLL_OK;
}

coll_status coll_comm_create(MPI_Comm ranks, coll_comm **comm)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new communicator is null");
    *comm = NULL;
    if (ranks == MPI_COMM_NULL)
        return FAIL(COLL_ERR_ARGUMENT, "the MPI communicator is MPI_COMM_NULL");
    int is_inter = 0;
    const coll_status status = from_mpi(PMPI_Comm_test_inter(ranks, &is_inter));
    if (status == COLL_OK && is_inter)
        return FAIL(COLL_ERR_ARGUMENT, "the MPI communicator is an intercommunicator");
    return status == COLL_OK ? create(ranks, comm) : status;
}

void coll_comm_free(coll_comm *comm)
{
    if (!comm)
        return;
    progress_drain(&comm->channel);
    coll_comm_use_proxy(comm, false);
    /* Open MPI deletes the world's attributes after it has stopped taking calls. */
    int finalized = 0;
    PMPI_Finalized(&finalized);
    if (!finalized)
        PMPI_Comm_free(&comm->channel.mpi);
    shm_close_node(comm->channel.shm);
    node_map_destroy(&comm->channel.nodes);
    alltoallv_free(comm->alltoallv);
    runner_destroy(&comm->runner);
    workspace_free(&comm->starts);
    workspace_free(&comm->leaders);
    coll_group_free(comm->latest_group);
    selector_forget(&comm->selector);
    free(comm);
}
