#include "net/mpi_bootstrap.h"

#include "base/large_stack.h"
#include "base/text.h"
#include "net/mpi_util.h"

/* SimGrid's own takes P^2 messages, and minutes to simulate. */
static coll_status gather_and_broadcast(MPI_Comm comm, const void *mine, void *all, int bytes)
{
    int size = 0;
    PMPI_Comm_size(comm, &size);
    const int error = PMPI_Gather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, 0, comm);
    return from_mpi(error ? error : PMPI_Bcast(all, bytes * size, MPI_BYTE, 0, comm));
}

static coll_status allgather(void *comm, const void *mine, void *all, size_t bytes)
{
    if (COLL_SIMULATED)
        return gather_and_broadcast(*(MPI_Comm *)comm, mine, all, (int)bytes);
    return from_mpi(
        PMPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm *)comm));
}

static coll_status broadcast(void *comm, void *data, size_t bytes)
{
    return from_mpi(PMPI_Bcast(data, (int)bytes, MPI_BYTE, 0, *(MPI_Comm *)comm));
}

/* The arguments of a call that needs a large stack. */
struct deep_call {
    MPI_Comm comm, made;
    int value, error;
};

static void find_least(void *argument)
{
    struct deep_call *call = argument;
    const int mine = call->value;
    call->error = PMPI_Allreduce(&mine, &call->value, 1, MPI_INT, MPI_MIN, call->comm);
}

static coll_status vote(void *comm, bool *agreed)
{
    struct deep_call call = {*(MPI_Comm *)comm, .value = *agreed};
    run_on_large_stack(find_least, &call);
    *agreed = call.value;
    return from_mpi(call.error);
}

/* MPICH's nodes are what its launcher says, whatever the hosts are called. Splitting by node takes
 * SimGrid P^2 messages, and deadlocks Open MPI while an MPI_Comm_idup is pending. */
static coll_status name_node(void *context, uint64_t *name)
{
#if defined(OPEN_MPI) || COLL_SIMULATED
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    (void)context;
    const int error = PMPI_Get_processor_name(host, &length);
    *name = text_hash(0, host);
#else
    MPI_Comm comm = *(MPI_Comm *)context, node = MPI_COMM_NULL;
    int lowest = 0;
    PMPI_Comm_rank(comm, &lowest);
    int error = PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, lowest, MPI_INFO_NULL, &node);
    if (error == MPI_SUCCESS)
        error = PMPI_Bcast(&lowest, 1, MPI_INT, 0, node);
    free_private_comm(&node);
    *name = lowest;
#endif
    return from_mpi(error);
}

struct bootstrap mpi_bootstrap(const MPI_Comm *comm)
{
    struct bootstrap ranks = {.context = (void *)comm, allgather, broadcast, vote, name_node};
    PMPI_Comm_rank(*comm, &ranks.rank);
    PMPI_Comm_size(*comm, &ranks.size);
    return ranks;
}

static void create(void *argument)
{
    struct deep_call *call = argument;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    PMPI_Comm_get_errhandler(call->comm, &handler);
    PMPI_Comm_set_errhandler(call->comm, MPI_ERRORS_RETURN);
    /* MPI_Comm_create's would hold a group, which MPICH leaks if the world's lasts to the end. */
    call->error = PMPI_Comm_split(call->comm, 0, 0, &call->made);
    PMPI_Comm_set_errhandler(call->comm, handler ? handler : MPI_ERRORS_ARE_FATAL);
    if (handler) /* SimGrid's default is a null pointer */
        PMPI_Errhandler_free(&handler);
}

coll_status create_private_comm(MPI_Comm ranks, MPI_Comm *made)
{
    struct deep_call call = {.comm = ranks};
    run_on_large_stack(create, &call);
    *made = call.error == MPI_SUCCESS ? call.made : MPI_COMM_NULL;
    return from_mpi(call.error == MPI_SUCCESS ? PMPI_Comm_set_errhandler(*made, MPI_ERRORS_RETURN)
                                              : call.error);
}

/* Open MPI deletes some attributes after it has stopped taking calls. */
void free_private_comm(MPI_Comm *comm)
{
    int finalized = 0;
    if (*comm != MPI_COMM_NULL && PMPI_Finalized(&finalized) == MPI_SUCCESS && !finalized)
        PMPI_Comm_free(comm);
}

bool has_world(void)
{
    int initialized = 0, finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    return initialized && !finalized;
}

static int on_delete(MPI_Comm comm, int key, void *attribute, void *function)
{
    (void)comm, (void)key, (void)attribute;
    if (has_world())
        (__extension__(void (*)(void)) function)();
    return MPI_SUCCESS;
}

/* The caller may be in a callback of MPI_COMM_SELF's, and MPICH hangs if that gains attributes
 * while it loses them. It deletes the world's next, where Open MPI no longer takes calls. */
void call_at_finalize(void (*function)(void))
{
#if defined(OPEN_MPI) || COLL_SIMULATED
    MPI_Comm comm = MPI_COMM_SELF;
#else
    MPI_Comm comm = MPI_COMM_WORLD;
#endif
    int key = MPI_KEYVAL_INVALID;
    if (has_world() && PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key,
                                               __extension__(void *) function) == MPI_SUCCESS) {
        PMPI_Comm_set_attr(comm, key, NULL);
        PMPI_Comm_free_keyval(&key);
    }
}
