#include "pmpi/shadow.h"

#include "core/report.h"
#include "core/settings.h"
#include "net/mpi_util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Set-up costs as much as hundreds of small calls, so a communicator must first show that it is in
 * use. Each one set up takes one of the MPI's communicators, of which MPICH has 2,046. */
enum { CALLS_BEFORE_SETUP = 15, MAX_SET_UP = 32 };
#define BYTES_BEFORE_SETUP (16 * MIB)

static int keyval = MPI_KEYVAL_INVALID;
static atomic_int set_up_count;

/* MPI reuses handles, so a remembered one counts only while no communicator has been freed. */
static atomic_uint_fast64_t frees;
static _Thread_local struct {
    struct shadow *shadow;
    MPI_Comm handle;
    uint_fast64_t frees;
} latest __attribute__((tls_model("initial-exec")));

/* Shadows of communicators that are never freed last until exit: tearing them down in MPI_Finalize
 * would race with the program's own callbacks there. This list shows leak checkers that. */
static struct shadow *living;
static pthread_mutex_t living_lock = PTHREAD_MUTEX_INITIALIZER;

static void enlist(struct shadow *shadow)
{
    pthread_mutex_lock(&living_lock);
    shadow->link = &living;
    if ((shadow->next = living))
        living->link = &shadow->next;
    living = shadow;
    pthread_mutex_unlock(&living_lock);
}

static void delist(const struct shadow *shadow)
{
    pthread_mutex_lock(&living_lock);
    if ((*shadow->link = shadow->next))
        shadow->next->link = shadow->link;
    pthread_mutex_unlock(&living_lock);
}

static int on_comm_free(MPI_Comm handle, int key, void *attribute, void *unused)
{
    (void)handle, (void)key, (void)unused;
    struct shadow *shadow = attribute;
    atomic_fetch_add(&frees, 1);
    delist(shadow);
    if (shadow->comm)
        atomic_fetch_sub(&set_up_count, 1);
    coll_comm_free(shadow->comm);
    workspace_free(&shadow->packed_input);
    workspace_free(&shadow->packed_output);
    free(shadow);
    return MPI_SUCCESS;
}

static void create_keyval(void)
{
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_comm_free, &keyval, NULL);
}

int raise_error(MPI_Comm handle, int error)
{
    PMPI_Comm_call_errhandler(handle, error);
    return error;
}

static int attach_shadow(MPI_Comm handle, struct shadow **made)
{
    struct shadow *shadow = *made = calloc(1, sizeof *shadow);
    if (!shadow)
        return raise_error(handle, MPI_ERR_NO_MEM);
    int is_inter = 0;
    PMPI_Comm_test_inter(handle, &is_inter);
    PMPI_Comm_size(handle, &shadow->size);
    shadow->handle = handle;
    shadow->is_inter = shadow->declined = is_inter;
    shadow->reporting = report_begin(handle);
    const int error = PMPI_Comm_set_attr(handle, keyval, shadow);
    if (error == MPI_SUCCESS)
        enlist(shadow);
    else
        free(shadow);
    return error;
}

int shadow_find(MPI_Comm handle, struct shadow **shadow)
{
    const uint_fast64_t frees_now = atomic_load_explicit(&frees, memory_order_relaxed);
    if (latest.shadow && latest.handle == handle && latest.frees == frees_now) {
        *shadow = latest.shadow;
        return MPI_SUCCESS;
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keyval);
    int found = 0, error = PMPI_Comm_get_attr(handle, keyval, shadow, &found);
    if (error == MPI_SUCCESS && !found)
        error = attach_shadow(handle, shadow);
    if (error == MPI_SUCCESS) {
        latest.shadow = *shadow;
        latest.handle = handle;
        latest.frees = frees_now;
    }
    return error;
}

/* Ranks may have different environments, so rank 0's is asked for. */
static bool is_forced(const struct shadow *shadow)
{
    char forced = (char)local_settings()->forces_algorithm;
    PMPI_Bcast(&forced, 1, MPI_CHAR, 0, shadow->handle);
    return forced;
}

static void set_up(struct shadow *shadow)
{
    const bool has_room = atomic_fetch_add(&set_up_count, 1) < MAX_SET_UP;
    if (all_agree(shadow->handle, has_room))
        coll_comm_create(shadow->handle, &shadow->comm);
    shadow->declined = !shadow->comm;
    if (shadow->declined)
        atomic_fetch_sub(&set_up_count, 1);
}

void shadow_count_call(struct shadow *shadow, int64_t bytes)
{
    const bool is_world = shadow->handle == MPI_COMM_WORLD && shadow->size > 1;
    shadow->bytes += min64(bytes, BYTES_BEFORE_SETUP);
    if (shadow->calls++ == 0 && (is_world || is_forced(shadow)))
        set_up(shadow);
    else if (shadow->size == 1)
        shadow->declined = true;
    else if (shadow->calls > CALLS_BEFORE_SETUP || shadow->bytes >= BYTES_BEFORE_SETUP)
        set_up(shadow);
}
