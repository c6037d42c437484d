#include "pmpi/comm_state.h"

#include "comm/create.h"
#include "observe/observation.h"
#include "pmpi/admission.h"

#include <pthread.h>
#include <stdlib.h>

/* MPI never deletes an attribute that was set while it freed the communicator, which a delete
 * callback's call can bring about if MPI_Comm_free is bypassed. So facts must outlast such a
 * callback's few calls to be trusted. */
enum { CALLS_TO_VERIFY = 64 };

struct comm_state *_Atomic comm_buckets[1 << COMM_BUCKET_BITS];

static pthread_mutex_t key_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int key = MPI_KEYVAL_INVALID;

/* A communicator that this thread is freeing. The program's delete callbacks may still make calls
 * on it, but MPICH crashes if its attributes are looked at once the first of them is gone. It has
 * left the table, since another thread may get the handle at any moment. */
struct pending_free {
    MPI_Comm handle;
    struct comm_facts facts;    /* with no size if there are none yet */
    struct pending_free *outer; /* whose callback frees this one */
};
static _Thread_local struct pending_free *pending_frees;

void comm_state_hold(coll_comm *comm)
{
    comm->holders++;
}

void comm_state_release(coll_comm *comm)
{
    if (comm->holders-- == 0)
        coll_comm_free(comm);
}

static void destroy(struct comm_facts *facts)
{
    if (facts->comm) {
        facts->comm->endpoint.mpi = MPI_COMM_NULL;
        facts->comm->neighbors = facts->neighbors;
        comm_state_release(facts->comm);
    } else {
        free(facts->neighbors);
    }
    workspace_free(&facts->arrays);
    workspace_free(&facts->user_op.room);
}

static struct comm_facts take_out(struct comm_state *state)
{
    const struct comm_facts facts = state ? state->facts : (struct comm_facts){0};
    if (state) {
        state->facts = (struct comm_facts){0};
        atomic_store_explicit(&state->handle, 0, memory_order_release);
    }
    return facts;
}

static void remove_state(struct comm_state *state)
{
    struct comm_facts facts = take_out(state);
    destroy(&facts);
}

/* NULL if memory ran out. */
static struct comm_state *add_state(MPI_Comm handle)
{
    struct comm_state *_Atomic *bucket =
        &comm_buckets[hash_handle((uintptr_t)handle, COMM_BUCKET_BITS)];
    struct comm_state *state = *bucket;
    while (state &&
           !atomic_compare_exchange_strong(&state->handle, &(uintptr_t){0}, (uintptr_t)handle))
        state = state->next;
    if (state || !(state = calloc(1, sizeof *state)))
        return state;
    state->handle = (uintptr_t)handle;
    while (!atomic_compare_exchange_weak(bucket, &state->next, state))
        continue;
    return state;
}

static int on_delete(MPI_Comm handle, int its_key, void *attribute, void *unused)
{
    (void)its_key, (void)attribute, (void)unused;
    struct comm_state *state = comm_state_lookup(handle);
    if (state)
        remove_state(state);
    return MPI_SUCCESS;
}

static int own_key(void)
{
    int made = key;
    if (made != MPI_KEYVAL_INVALID)
        return made;
    pthread_mutex_lock(&key_lock);
    if ((made = key) == MPI_KEYVAL_INVALID)
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &made, NULL);
    key = made;
    pthread_mutex_unlock(&key_lock);
    return made;
}

/* These are never freed. Their facts stay for the callbacks that MPI_Finalize runs. */
static bool is_predefined(MPI_Comm handle)
{
    return handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF;
}

static int attach(MPI_Comm handle, struct comm_facts *facts)
{
    facts->unverified = is_predefined(handle) ? 0 : CALLS_TO_VERIFY;
    const int error = facts->unverified ? PMPI_Comm_set_attr(handle, own_key(), NULL) : MPI_SUCCESS;
    struct comm_state *state = error == MPI_SUCCESS ? add_state(handle) : NULL;
    if (state)
        state->facts = *facts;
    return state || error != MPI_SUCCESS ? error : raise_error(handle, MPI_ERR_NO_MEM);
}

static struct comm_state *find_verified(MPI_Comm handle)
{
    struct comm_state *state = comm_state_lookup(handle);
    if (!state || !state->facts.unverified)
        return state;
    void *attribute = NULL;
    int found = 0;
    state->facts.unverified--;
    PMPI_Comm_get_attr(handle, key, &attribute, &found);
    if (!found)
        remove_state(state);
    return found ? state : NULL;
}

static int find_or_make(MPI_Comm handle, struct comm_facts **facts)
{
    for (struct pending_free *pending = pending_frees; pending; pending = pending->outer)
        if (pending->handle == handle) {
            *facts = &pending->facts;
            return pending->facts.size ? MPI_SUCCESS : admission_examine(handle, *facts);
        }
    struct comm_state *state = find_verified(handle);
    if (!state) {
        struct comm_facts made;
        int error = admission_examine(handle, &made);
        if (error != MPI_SUCCESS || (error = attach(handle, &made)) != MPI_SUCCESS)
            return error;
        state = comm_state_lookup(handle);
    }
    *facts = &state->facts;
    return MPI_SUCCESS;
}

int comm_state_find(MPI_Comm handle, struct comm_facts **facts)
{
    const int error =
        handle == MPI_COMM_NULL || !handle ? PASS_THROUGH : find_or_make(handle, facts);
    if (error != MPI_SUCCESS || !(*facts)->bypassed)
        return error;
    observation_note_reason((*facts)->reason);
    return PASS_THROUGH;
}

int comm_state_free(int (*mpi_function)(MPI_Comm *), MPI_Comm *comm)
{
    if (!comm || !*comm || *comm == MPI_COMM_NULL || is_predefined(*comm))
        return mpi_function(comm);
    struct pending_free pending = {*comm, take_out(find_verified(*comm)), pending_frees};
    pending_frees = &pending;
    const int error = mpi_function(comm);
    pending_frees = pending.outer;
    if (error == MPI_SUCCESS || !pending.facts.size ||
        attach(pending.handle, &pending.facts) != MPI_SUCCESS)
        destroy(&pending.facts);
    return error;
}

/* Their MPI communicators are gone, so what is left of those that were never freed stays. */
void comm_state_forget_all(void)
{
    key = MPI_KEYVAL_INVALID;
    for (int i = 0; i < COUNT_OF(comm_buckets); i++)
        for (struct comm_state *state = comm_buckets[i]; state; state = state->next)
            take_out(state);
}
