/* A derived type's layout hangs on it as an attribute, and so goes when it does. */
#include "pmpi/datatype.h"

#include <pthread.h>
#include <stdlib.h>

struct predefined_type predefined_types[PREDEFINED_SLOTS];
struct derived_type derived_types[1 << DERIVED_BITS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int key = MPI_KEYVAL_INVALID;

/* Under the lock. */
static void note_derived(MPI_Datatype handle, const struct datatype *type)
{
    struct derived_type *entry = derived_entry(handle);
    if (!entry->handle) {
        entry->type = type;
        entry->handle = (uintptr_t)handle;
    }
}

static int destroy(MPI_Datatype handle, int its_key, void *attribute, void *unused)
{
    (void)its_key, (void)unused;
    atomic_compare_exchange_strong(&derived_entry(handle)->handle, &(uintptr_t){(uintptr_t)handle},
                                   0);
    layout_store_release(((struct datatype *)attribute)->store);
    free(attribute);
    return MPI_SUCCESS;
}

void datatype_forget_key(void)
{
    key = MPI_KEYVAL_INVALID;
    for (int i = 0; i < COUNT_OF(derived_types); i++)
        derived_types[i].handle = 0;
}

/* Packing nothing checks the type, and unlike the queries it raises the error on `comm`. */
static int check_type(MPI_Datatype handle, MPI_Comm comm)
{
#if defined(OPEN_MPI) || COLL_SIMULATED
    char nothing[2] = "";
    int position = 0;
    return PMPI_Pack(nothing, 0, handle, nothing + 1, 1, &position, comm);
#else
    /* MPICH 5 returns success once the program's own error handler has returned. */
    int size = -1;
    const int error = PMPI_Pack_size(0, handle, comm, &size);
    return error == MPI_SUCCESS && size < 0 ? MPI_ERR_TYPE : error;
#endif
}

static const struct datatype *find_attached(MPI_Datatype handle)
{
    void *type = NULL;
    int found = 0;
    if (key != MPI_KEYVAL_INVALID)
        PMPI_Type_get_attr(handle, key, &type, &found);
    return found ? type : NULL;
}

/* The MPIs have about a hundred, so the table never fills. */
static const struct datatype *keep_predefined(MPI_Datatype handle, struct datatype *made)
{
    unsigned i = hash_handle((uintptr_t)handle, PREDEFINED_BITS);
    while (predefined_types[i].handle)
        i = (i + 1) % PREDEFINED_SLOTS;
    predefined_types[i].type = *made;
    predefined_types[i].handle = (uintptr_t)handle;
    free(made);
    return &predefined_types[i].type;
}

/* Under the lock. */
static int compile_and_keep(MPI_Datatype handle, const struct datatype **type)
{
    struct datatype *made = calloc(1, sizeof *made);
    if (!made)
        return MPI_ERR_NO_MEM;
    bool is_predefined = false;
    int error = datatype_compile(handle, made, &is_predefined), own_key = key;
    if (error == MPI_SUCCESS && is_predefined) {
        *type = keep_predefined(handle, made);
        return MPI_SUCCESS;
    }
    if (error == MPI_SUCCESS && own_key == MPI_KEYVAL_INVALID)
        error = PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, destroy, &own_key, NULL);
    key = own_key;
    if (error == MPI_SUCCESS && (error = PMPI_Type_set_attr(handle, own_key, made)) == MPI_SUCCESS)
        note_derived(handle, *type = made);
    else
        destroy(handle, own_key, made, NULL);
    return error;
}

int datatype_find(MPI_Datatype handle, MPI_Comm comm, const struct datatype **type)
{
    if ((*type = datatype_if_known(handle)))
        return MPI_SUCCESS;
    int error = check_type(handle, comm);
    if (error != MPI_SUCCESS || (*type = find_attached(handle)))
        return error;
    pthread_mutex_lock(&lock);
    if (!(*type = datatype_if_predefined(handle)) && !(*type = find_attached(handle)))
        error = compile_and_keep(handle, type);
    pthread_mutex_unlock(&lock);
    if (error != MPI_SUCCESS)
        PMPI_Comm_call_errhandler(comm, error);
    return error;
}
