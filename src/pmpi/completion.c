#include "pmpi/completion.h"

#include <stdlib.h>

static void set_handle(struct request_array array, int index, MPI_Request handle)
{
#ifndef MPI_ABI_VERSION
    if (array.is_fortran) {
        ((MPI_Fint *)array.handles)[index] = TO_FORTRAN(Request, handle);
        return;
    }
#endif
    ((MPI_Request *)array.handles)[index] = handle;
}

bool completion_open(struct completion *completion, struct request_array array)
{
    int count = 0;
    for (int i = 0; i < array.count; i++)
        count += held_at(array, i) != NULL;
    *completion = (struct completion){array, .own = completion->few};
    if (count > COUNT_OF(completion->few) &&
        !(completion->own = malloc(count * sizeof *completion->own)))
        return false;
    for (int i = 0; i < array.count; i++) {
        struct held_request *held = held_at(array, i);
        if (held)
            completion->own[completion->count++] = (struct own_request){held, i};
        if (held && !held->is_active)
            set_handle(array, i, MPI_REQUEST_NULL);
    }
    return true;
}

/* One poll advances all of the process's requests. */
bool completion_poll(struct completion *completion)
{
    bool has_polled = false;
    for (struct own_request *own = completion->own + completion->settled;
         own < completion->own + completion->count; own++) {
        struct held_request *held = own->held;
        if (held->is_active && (has_polled ? held->task->pending : held_poll(held))) {
            /* Each may be the one that is to end first, and wait for other peers. */
            if (has_polled && ++held->polls % 16 == 0)
                endpoint_wake_peers(&held->comm->endpoint);
            has_polled = true;
            continue;
        }
        if (held->is_active)
            set_handle(completion->array, own->index, held_stand_in(held));
        const struct own_request settled = *own;
        *own = completion->own[completion->settled];
        completion->own[completion->settled++] = settled;
    }
    return completion->settled < completion->count;
}

int completion_close(struct completion *completion, int result)
{
    for (const struct own_request *own = completion->own; own < completion->own + completion->count;
         own++) {
        struct held_request *held = own->held;
        MPI_Request handle = held->handle;
        if (held->is_active && handle_at(completion->array, own->index) == MPI_REQUEST_NULL) {
            held->stand_in = MPI_REQUEST_NULL;
            const int error = held_retire(held, &handle);
            result = result == MPI_SUCCESS ? error : result;
        }
        set_handle(completion->array, own->index, handle);
    }
    if (completion->own != completion->few)
        free(completion->own);
    return result;
}

int start_requests(struct request_array array)
{
    int error = MPI_SUCCESS;
    for (int i = 0; i < array.count && error == MPI_SUCCESS; i++) {
        MPI_Request handle = handle_at(array, i);
        struct held_request *held = held_request_of(handle);
        error = held ? held_start(held) : PMPI_Start(&handle);
        set_handle(array, i, handle);
    }
    return error;
}

int free_request(struct request_array array)
{
    held_free(held_at(array, 0));
    set_handle(array, 0, MPI_REQUEST_NULL);
    return MPI_SUCCESS;
}
