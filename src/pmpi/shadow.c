#include "pmpi/shadow.h"

#include "core/settings.h"
#include "pmpi/disable.h"
#include "pmpi/intercept.h"
#include "pmpi/known.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Set-up costs as much as hundreds of small calls, so a communicator must first show that it is in
 * use. Each one set up takes one of the MPI's communicators, of which MPICH has 2,046. */
enum { CALLS_BEFORE_SETUP = 15, MAX_SET_UP = 32 };
#define BYTES_BEFORE_SETUP (16 * MIB)

static int keyval = MPI_KEYVAL_INVALID;
static atomic_int set_up_count;

/* It outlives its attribute, for the callbacks that MPI_Finalize runs. */
static struct shadow *world_shadow;

/* Every shadow, by its handle. Those of communicators that are never freed last until exit: tearing
 * them down in MPI_Finalize would race with the program's own callbacks there. */
enum { BUCKETS = 1021 };
static struct shadow *living[BUCKETS];
static pthread_mutex_t living_lock = PTHREAD_MUTEX_INITIALIZER;

struct known known_comms[1 << KNOWN_SLOT_BITS];

static enum disable_setting disable_setting;

/* Makes `shadow`, which may be NULL, the handle's one. Returns the one it had, or NULL. */
static struct shadow *exchange_shadow(MPI_Comm handle, struct shadow *shadow)
{
    pthread_mutex_lock(&living_lock);
    struct shadow **link = &living[(uintptr_t)handle % BUCKETS];
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    struct shadow *former = *link;
    if (former)
        *link = former->next;
    if (shadow) {
        shadow->next = *link;
        *link = shadow;
    }
    known_forget(handle);
    if (handle == MPI_COMM_WORLD)
        world_shadow = shadow;
    pthread_mutex_unlock(&living_lock);
    return former;
}

/* A communicator that this thread is freeing. The program's delete callbacks may still make calls
 * on it, but MPICH crashes if its attributes are looked at once the first of them is gone. */
struct farewell {
    MPI_Comm handle;
    struct shadow *shadow;
    bool attached;          /* the attribute owns the shadow, and has not been deleted */
    struct farewell *outer; /* whose callback frees this one */
};
static _Thread_local struct farewell *farewells;

static struct farewell *farewell_of(MPI_Comm handle)
{
    struct farewell *farewell = farewells;
    while (farewell && farewell->handle != handle)
        farewell = farewell->outer;
    return farewell;
}

static void retire_shadow(struct shadow *shadow)
{
    if (shadow->comm)
        atomic_fetch_sub(&set_up_count, 1);
    coll_comm_free(shadow->comm);
    shadow->comm = NULL;
    shadow->declined = true;
    workspace_free(&shadow->packed_input);
    workspace_free(&shadow->packed_output);
    workspace_free(&shadow->arrays);
}

static void destroy_shadow(struct shadow *shadow)
{
    if (shadow)
        retire_shadow(shadow);
    free(shadow);
}

static int on_comm_free(MPI_Comm handle, int key, void *attribute, void *unused)
{
    (void)key, (void)unused;
    struct farewell *farewell = farewell_of(handle);
    if (farewell) {
        exchange_shadow(handle, NULL);
        farewell->attached = false;
    } else if (handle == MPI_COMM_WORLD) {
        retire_shadow(attribute); /* it stays, for the callbacks that MPI_Finalize runs later */
    } else {
        destroy_shadow(exchange_shadow(handle, NULL));
    }
    return MPI_SUCCESS;
}

static void initialise(void)
{
    disable_setting = read_disable_setting();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_comm_free, &keyval, NULL);
}

int raise_error(MPI_Comm handle, int error)
{
    PMPI_Comm_call_errhandler(handle, error);
    return error;
}

static int create_shadow(MPI_Comm handle, struct shadow **made)
{
    struct shadow *shadow = *made = calloc(1, sizeof *shadow);
    if (!shadow)
        return raise_error(handle, MPI_ERR_NO_MEM);
    int is_inter = 0;
    PMPI_Comm_test_inter(handle, &is_inter);
    PMPI_Comm_size(handle, &shadow->size);
    shadow->handle = handle;
    shadow->is_inter = shadow->declined = shadow->bypassed = is_inter;
    shadow->reason = is_inter ? REASON_INTERCOMMUNICATOR : REASON_NOT_SET_UP;
    observing_start(handle);
    return MPI_SUCCESS;
}

/* MPI never deletes an attribute that was set while it freed the communicator, which can happen if
 * a binding bypasses MPI_Comm_free. Such a shadow goes when its handle comes back. */
static int attach_shadow(MPI_Comm handle, struct shadow **shadow)
{
    int error = create_shadow(handle, shadow);
    if (error == MPI_SUCCESS)
        error = PMPI_Comm_set_attr(handle, keyval, *shadow);
    destroy_shadow(error == MPI_SUCCESS ? exchange_shadow(handle, *shadow) : *shadow);
    return error;
}

/* *shadow is NULL if there is none. */
static int find_attached(MPI_Comm handle, struct shadow **shadow)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
    int found = 0;
    const int error = PMPI_Comm_get_attr(handle, keyval, shadow, &found);
    if (!found)
        *shadow = NULL;
    return error;
}

static int find_or_create(MPI_Comm handle, struct shadow **shadow)
{
    struct farewell *farewell = farewell_of(handle);
    if (farewell) {
        const int error = farewell->shadow ? MPI_SUCCESS : create_shadow(handle, &farewell->shadow);
        *shadow = farewell->shadow;
        return error;
    }
    const int error = find_attached(handle, shadow);
    return error == MPI_SUCCESS && !*shadow ? attach_shadow(handle, shadow) : error;
}

/* Nothing forgets the handle of a shadow that was made while MPI freed its communicator, so one
 * must outlast a delete callback's few calls to be remembered. The calls of a known one that is
 * bypassed would not be observed. */
static void count_search(struct shadow *shadow)
{
    enum { SEARCHES_BEFORE_KNOWN = 64 };
    if (shadow->searches < SEARCHES_BEFORE_KNOWN && shadow->handle != MPI_COMM_WORLD)
        shadow->searches++;
    else if (!farewell_of(shadow->handle) && (shadow->comm || !is_observing()))
        known_remember(shadow->handle, shadow);
}

int shadow_find(MPI_Comm handle, struct shadow **shadow)
{
    if (!(*shadow = known_shadow(handle))) {
        const bool is_world = handle == MPI_COMM_WORLD && (*shadow = world_shadow);
        const int error = is_world ? MPI_SUCCESS : find_or_create(handle, shadow);
        if (error != MPI_SUCCESS)
            return error;
        count_search(*shadow);
    }
    if (!(*shadow)->bypassed)
        return MPI_SUCCESS;
    observation_note_reason((*shadow)->reason);
    return PASS_THROUGH;
}

int intercept_comm_free(int (*mpi_function)(MPI_Comm *), MPI_Comm *comm)
{
    if (!comm || *comm == MPI_COMM_NULL)
        return mpi_function(comm);
    struct farewell farewell = {.handle = *comm, .outer = farewells};
    int error = find_attached(*comm, &farewell.shadow);
    if (error != MPI_SUCCESS)
        return error;
    farewell.attached = farewell.shadow != NULL;
    farewells = &farewell;
    error = mpi_function(comm);
    farewells = farewell.outer;
    if (!farewell.attached)
        destroy_shadow(farewell.shadow);
    return error;
}

/* Ranks may have different environments, so rank 0's is asked for. COLL_DISABLE forces the vote
 * too, after which calls cost least. */
static bool is_forced(const struct shadow *shadow)
{
    char forced = (char)(disable_setting == DISABLE_ON || local_settings()->forces_algorithm);
    PMPI_Bcast(&forced, 1, MPI_CHAR, 0, shadow->handle);
    return forced;
}

/* COLL_DISABLE goes to the vote because launchers often pass a variable to some nodes only. A rank
 * that simply stood aside would leave the others waiting for it. */
enum {
    VOTE_ENABLED = 1 << DISABLE_OFF,
    VOTE_DISABLED = 1 << DISABLE_ON,
    VOTE_UNREADABLE = 1 << DISABLE_UNREADABLE,
    VOTE_NO_ROOM = VOTE_UNREADABLE << 1
};

static void warn_of_votes(MPI_Comm handle, int votes)
{
    int rank = 0;
    PMPI_Comm_rank(handle, &rank);
    if (votes & VOTE_UNREADABLE)
        warn_once(rank == 0, "COLL_DISABLE: the value is not 1 or 0; it is ignored");
    if ((votes & VOTE_DISABLED) && (votes & VOTE_ENABLED))
        warn_once(rank == 0, "COLL_DISABLE is set on some ranks only; every communicator that "
                             "has one of them is left to the MPI");
}

static void set_up(struct shadow *shadow)
{
    const bool has_room = atomic_fetch_add(&set_up_count, 1) < MAX_SET_UP;
    const int vote = 1 << disable_setting | (has_room ? 0 : VOTE_NO_ROOM);
    int votes = 0;
    if (PMPI_Allreduce(&vote, &votes, 1, MPI_INT, MPI_BOR, shadow->handle) != MPI_SUCCESS)
        votes = VOTE_NO_ROOM;
    warn_of_votes(shadow->handle, votes);
    shadow->bypassed = votes & VOTE_DISABLED;
    if (!(votes & (VOTE_DISABLED | VOTE_NO_ROOM)))
        coll_comm_create(shadow->handle, &shadow->comm);
    shadow->declined = !shadow->comm;
    shadow->reason = votes & VOTE_DISABLED  ? REASON_DISABLED
                     : votes & VOTE_NO_ROOM ? REASON_NO_ROOM
                                            : REASON_SET_UP_FAILED;
    if (shadow->declined)
        atomic_fetch_sub(&set_up_count, 1);
}

void shadow_count_call(struct shadow *shadow, int64_t bytes)
{
    const bool is_world = shadow->handle == MPI_COMM_WORLD && shadow->size > 1;
    shadow->bytes += min64(bytes, BYTES_BEFORE_SETUP);
    const bool at_once = shadow->calls++ == 0 && (is_world || is_forced(shadow));
    const bool in_use = shadow->calls > CALLS_BEFORE_SETUP || shadow->bytes >= BYTES_BEFORE_SETUP;
    if (at_once || (in_use && shadow->size > 1))
        set_up(shadow);
    else if (shadow->size == 1)
        shadow->reason = REASON_ONE_RANK;
    if (!shadow->comm && shadow->size == 1)
        shadow->declined = shadow->bypassed = true;
}
