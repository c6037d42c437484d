#include "pmpi/request_table.h"

#include "net/mpi_bootstrap.h"
#include "pmpi/comm_state.h"
#include "pmpi/wrappers.h"

#include <pthread.h>
#include <stdlib.h>

struct held_request *_Atomic request_buckets[1 << REQUEST_BUCKET_BITS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct held_request *free_entries, *_Atomic latest_free; /* which needs no lock */

static int give_empty_status(void *unused, MPI_Status *status)
{
    (void)unused;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    PMPI_Status_set_cancelled(status, 0);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_nothing(void *unused)
{
    (void)unused;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *unused, int is_complete)
{
    (void)is_complete;
    return free_nothing(unused);
}

static MPI_Request new_handle(void)
{
    MPI_Request handle = MPI_REQUEST_NULL;
    const int error =
        PMPI_Grequest_start(give_empty_status, free_nothing, cancel_nothing, NULL, &handle);
    return error == MPI_SUCCESS ? handle : MPI_REQUEST_NULL;
}

static struct held_request *_Atomic *bucket_of(MPI_Request handle)
{
    return &request_buckets[hash_handle((uintptr_t)handle, REQUEST_BUCKET_BITS)];
}

/* In MPI_Finalize, when no other thread may be in MPI. */
static void release_free_entries(void)
{
    held_give_back(NULL);
    for (struct held_request *held; (held = free_entries); free(held)) {
        free_entries = held->next_free;
        struct held_request *before = *bucket_of(held->handle);
        while (before != held && before->next_in_bucket != held)
            before = before->next_in_bucket;
        if (before == held)
            *bucket_of(held->handle) = held->next_in_bucket;
        else
            before->next_in_bucket = held->next_in_bucket;
        PMPI_Grequest_complete(held->handle);
        PMPI_Wait(&held->handle, MPI_STATUS_IGNORE);
        PMPI_Wait(&held->stand_in, MPI_STATUS_IGNORE);
    }
}

struct held_request *held_take(void)
{
    struct held_request *held = atomic_exchange(&latest_free, NULL);
    if (held)
        return held;
    pthread_mutex_lock(&lock);
    held = free_entries;
    free_entries = held ? held->next_free : NULL;
    pthread_mutex_unlock(&lock);
    if (held || !(held = calloc(1, sizeof *held)))
        return held;
    held->stand_in = MPI_REQUEST_NULL;
    if ((held->handle = new_handle()) == MPI_REQUEST_NULL) {
        free(held);
        return NULL;
    }
    static atomic_bool is_arranged;
    if (!atomic_exchange(&is_arranged, true))
        call_at_finalize(release_free_entries);
    while (!atomic_compare_exchange_weak(bucket_of(held->handle), &held->next_in_bucket, held))
        continue;
    *preload_services.wraps_waits = true;
    return held;
}

void held_give_back(struct held_request *held)
{
    if (!(held = atomic_exchange(&latest_free, held)))
        return;
    pthread_mutex_lock(&lock);
    held->next_free = free_entries;
    free_entries = held;
    pthread_mutex_unlock(&lock);
}

static void open_entry(struct held_request *held, coll_comm *owner, coll_comm *comm, coll_op op,
                       bool is_persistent)
{
    held->task = held->request ? &held->request->task : &held->fast.task;
    held->op = op;
    held->comm = comm;
    comm_state_hold(held->owner = owner);
    held->is_persistent = is_persistent;
    held->is_active = !held->request;
    held->polls = 0;
}

void held_open_fast(struct held_request *held, coll_comm *comm, coll_op op)
{
    held->request = NULL;
    open_entry(held, comm, comm, op, false);
}

struct held_request *held_create(coll_comm *owner, coll_comm *comm, const struct call *call,
                                 bool is_persistent)
{
    struct held_request *held = held_take();
    if (!held)
        return NULL;
    if (request_create(comm, call, NULL, &held->request) != COLL_OK) {
        held_give_back(held);
        return NULL;
    }
    open_entry(held, owner, comm, call->op, is_persistent);
    return held;
}

static int raise_on_owner(const struct held_request *held, coll_status status)
{
    return status == COLL_OK || is_tolerated(held->op, status)
               ? MPI_SUCCESS
               : raise_status(held->owner->endpoint.mpi, status);
}

int held_begin(struct held_request *held)
{
    const coll_status status = coll_start(held->request);
    held->is_active = status == COLL_OK;
    held->polls = 0;
    return raise_on_owner(held, status);
}

int held_start(struct held_request *held)
{
    return held->is_persistent && !held->is_active
               ? held_begin(held)
               : raise_error(held->owner->endpoint.mpi, MPI_ERR_REQUEST);
}

void held_free(struct held_request *held)
{
    coll_comm *comm = held->comm, *owner = held->owner;
    held_wait(held);
    coll_request_free(held->request);
    held_give_back(held);
    if (comm != owner)
        coll_comm_free(comm);
    comm_state_release(owner);
}

int held_retire(struct held_request *held, MPI_Request *handle)
{
    const int error = raise_on_owner(held, task_outcome(held->task));
    held->is_active = false;
    *handle = held->is_persistent ? held->handle : MPI_REQUEST_NULL;
    if (!held->is_persistent)
        held_free(held);
    return error;
}

/* A test of the handle drives the program's own messages, even if its communicator is gone. */
bool held_poll(struct held_request *held)
{
    MPI_Request handle = held->handle;
    if (held->task->pending)
        progress_poll();
    if (!held->task->pending)
        return false;
    if (endpoint_pause(&held->comm->endpoint, held->polls++))
        PMPI_Test(&handle, &(int){0}, MPI_STATUS_IGNORE);
    return true;
}

void held_wait(struct held_request *held)
{
    while (held_poll(held))
        continue;
}

MPI_Request held_stand_in(struct held_request *held)
{
    if (held->stand_in == MPI_REQUEST_NULL && (held->stand_in = new_handle()) != MPI_REQUEST_NULL)
        PMPI_Grequest_complete(held->stand_in);
    return held->stand_in;
}

/* The new MPI may give out the old handles. */
void request_table_forget(void)
{
    for (int i = 0; i < COUNT_OF(request_buckets); i++)
        for (struct held_request *first; (first = request_buckets[i]); free(first))
            request_buckets[i] = first->next_in_bucket;
    latest_free = free_entries = NULL;
}
