/* coll's requests among the MPI's, in a call that completes any.
 *
 * The MPI's own function still makes that call, so statuses, indices and each language's habits are
 * its own. For the while, a request of coll's that is over has a complete one stand in for it, and
 * one that is inactive a null one. One that is pending is so to the MPI too. */
#ifndef COLL_PMPI_COMPLETION_H
#define COLL_PMPI_COMPLETION_H

#include "pmpi/request_table.h"

struct request_array {
    void *handles;
    int count;
    bool is_fortran;
};

struct completion {
    struct request_array array;
    int count, settled; /* of coll's, of which so many at the front need no more polls */
    struct own_request {
        struct held_request *held;
        int index;
    } * own, few[8];
    bool is_out_of_memory;
};

/* Returns false, with nothing to close, if none of the requests is coll's. */
bool completion_open(struct completion *completion, struct request_array array);
/* Polls once, and returns whether any of them is still pending. */
bool completion_poll(struct completion *completion);
/* Takes the result of the MPI's function, and returns the call's. */
int completion_close(struct completion *completion, int result);

bool holds_any(struct request_array array);
/* For arrays that hold any of coll's. */
int start_requests(struct request_array array);
int free_request(struct request_array array);

/* The bodies of the wrappers, from the calls of the MPI's own functions. A wait for some of its
 * requests has to test while any of coll's is pending. */
#define AROUND(array, middle, CALL)                                   \
    struct completion completion;                                     \
    if (!may_hold_requests() || !completion_open(&completion, array)) \
        return CALL;                                                  \
    if (completion.is_out_of_memory)                                  \
        return MPI_ERR_NO_MEM;                                        \
    middle;                                                           \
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
