/* coll's requests among the MPI's, in a call that completes any.
 *
 * The MPI's own function still makes that call, so statuses, indices and each language's habits are
 * its own. For the while, a request of coll's that is over has a complete one stand in for it, and
 * one that is inactive a null one. One that is pending is so to the MPI too. */
#ifndef COLL_PMPI_COMPLETION_H
#define COLL_PMPI_COMPLETION_H

#include "pmpi/mpi_versions.h"
#include "pmpi/request_table.h"

struct request_array {
    void *handles;
    int count;
    bool is_fortran;
};

static ALWAYS_INLINE MPI_Request handle_at(struct request_array array, int index)
{
#ifndef MPI_ABI_VERSION
    if (array.is_fortran)
        return FROM_FORTRAN(Request, ((const MPI_Fint *)array.handles)[index]);
#endif
    return ((const MPI_Request *)array.handles)[index];
}

static ALWAYS_INLINE struct held_request *held_at(struct request_array array, int index)
{
    return held_request_of(handle_at(array, index));
}

/* This is all that a call for the MPI's requests alone pays. */
static ALWAYS_INLINE bool holds_any(struct request_array array)
{
    for (int i = array.handles ? array.count : 0; i > 0; i--)
        if (held_at(array, i - 1))
            return true;
    return false;
}

struct completion {
    struct request_array array;
    int count, settled; /* of coll's, of which so many at the front need no more polls */
    struct own_request {
        struct held_request *held;
        int index;
    } * own, few[8];
};

/* Returns false, with nothing to close, if memory ran out. */
bool completion_open(struct completion *completion, struct request_array array);
/* Polls once, and returns whether any of them is still pending. */
bool completion_poll(struct completion *completion);
/* Takes the result of the MPI's function, and returns the call's. */
int completion_close(struct completion *completion, int result);

/* For arrays that hold any of coll's. */
int start_requests(struct request_array array);
int free_request(struct request_array array);

/* The bodies of the wrappers, from the calls of the MPI's own functions. A wait for some of its
 * requests has to test while any of coll's is pending. */
#define AROUND(array, middle, CALL)           \
    if (!holds_any(array))                    \
        return CALL;                          \
    struct completion completion;             \
    if (!completion_open(&completion, array)) \
        return MPI_ERR_NO_MEM;                \
    middle;                                   \
    return completion_close(&completion, CALL)

#define TEST_WITH(array, TEST) AROUND(array, completion_poll(&completion), TEST)
#define WAIT_FOR_ALL(array, WAIT) AROUND(array, while (completion_poll(&completion)) continue, WAIT)
#define WAIT_FOR_SOME(array, TEST, has_found, WAIT)           \
    AROUND(                                                   \
        array,                                                \
        while (completion_poll(&completion)) {                \
            const int result = TEST;                          \
            if (result != MPI_SUCCESS || (has_found))         \
                return completion_close(&completion, result); \
        },                                                    \
        WAIT)

#endif
