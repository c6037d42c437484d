/* One call of an operation that runs as a plan, with its arguments checked. */
#ifndef COLL_CORE_CALL_H
#define COLL_CORE_CALL_H

#include <coll/multicast.h>

#include <stdbool.h>
#include <stdint.h>

struct call {
    coll_op op;
    const void *input; /* in place: an all-to-all's output, or an allgather's own block of it */
    void *output;
    int64_t bytes; /* of the message, or of a block: on average, rounded up, if they differ */
    int root;      /* for a multicast, its place in the group */
    /* An allgatherv's blocks as they would lie with no gaps, and where they lie if not so. */
    const int64_t *starts;
    const size_t *offsets;
    /* A multicast's members, and the first of its tags. */
    const coll_group *group;
    int tag;
};

coll_status check_comm(const coll_comm *comm);
coll_status check_root(const coll_comm *comm, int root);
/* For a buffer of `blocks` times `bytes`. */
coll_status check_buffer(const char *name, const void *buffer, size_t bytes, int blocks);

static inline bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return (uintptr_t)b - (uintptr_t)a < a_bytes || (uintptr_t)a - (uintptr_t)b < b_bytes;
}

/* Chooses an algorithm and runs it. */
coll_status call_run(coll_comm *comm, const struct call *call);
/* Makes a request with its own copy of the arrays. It frees `owned`, as does a failure. */
coll_status call_request(coll_comm *comm, const struct call *call, coll_group *owned,
                         coll_request **request);

#endif
