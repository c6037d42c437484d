/* Creates a communicator from one of MPI's. */
#include "core/setup.h"

#include "base/error.h"
#include "net/mpi_util.h"

#include <stdlib.h>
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

static bool gather(void *context, const void *mine, void *all, size_t bytes)
{
    return PMPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                          *(MPI_Comm *)context) == MPI_SUCCESS;
}

static bool vote(void *context, bool mine)
{
    return all_agree(*(MPI_Comm *)context, mine);
}

static struct bootstrap bootstrap_of(const MPI_Comm *comm)
{
    struct bootstrap ranks = {.context = (void *)comm, .allgather = gather, .all_agree = vote};
    PMPI_Comm_rank(*comm, &ranks.rank);
    PMPI_Comm_size(*comm, &ranks.size);
    return ranks;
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
    cpu_set_t mine = allowed_cores(), all;
    return PMPI_Allreduce(&mine, &all, sizeof mine, MPI_BYTE, MPI_BOR, node) == MPI_SUCCESS &&
           (ranks > CPU_COUNT(&all) || job_outnumbers_cores());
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
        status = setup_map_nodes(comm, lowest);
    if (status == COLL_OK) {
        const struct bootstrap ranks = bootstrap_of(&node);
        comm->channel.crowded = is_crowded(node, ranks.size);
        setup_shared_memory(comm, &ranks);
    }
    PMPI_Comm_free(&node);
    return status;
}

/* SimGrid takes P^2 messages to split by node, and its ranks would share memory at no cost. */
static coll_status find_simulated_nodes(coll_comm *comm)
{
    char name[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    PMPI_Get_processor_name(name, &length);
    uint64_t *hashes = calloc(comm->size, sizeof *hashes);
    const coll_status status =
        hashes ? setup_map_named_nodes(comm, name, hashes) : OUT_OF_MEMORY("the map of nodes");
    free(hashes);
    return status;
}

static coll_status allocate(MPI_Comm private, coll_comm **made)
{
    struct bootstrap everyone = bootstrap_of(&private);
    const coll_status status = setup_allocate(everyone.rank, everyone.size, made);
    if (*made) {
        (*made)->channel.mpi = private;
        everyone.context = &(*made)->channel.mpi;
        (*made)->everyone = everyone;
    }
    return status;
}

static coll_status create(MPI_Comm ranks, coll_comm **made)
{
    const int64_t start = observing_start(ranks);
    MPI_Comm private = MPI_COMM_NULL;
    coll_comm *comm = NULL;
    coll_status status = create_private(ranks, &private);
    if (status == COLL_OK)
        status = allocate(private, &comm);
    if (!all_agree(ranks, status == COLL_OK) && status == COLL_OK)
        status = FAIL(COLL_ERR_MEMORY, "another rank could not create the communicator");
    if (status == COLL_OK)
        status = setup_share_policy(comm);
    if (status == COLL_OK)
        status = COLL_SIMULATED ? find_simulated_nodes(comm) : find_nodes(comm);
    if (status == COLL_OK)
        status = setup_finish(comm);
    if (status != COLL_OK) {
        if (!comm && private != MPI_COMM_NULL)
            PMPI_Comm_free(&private);
        coll_comm_free(comm);
        return status;
    }
    observing_end_set_up(comm, start);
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
