/* The part of a call on device memory that runs between hosts, by the algorithms of any other. */
#ifndef COLL_CORE_DEVICE_HOST_PART_H
#define COLL_CORE_DEVICE_HOST_PART_H

#include "core/comm.h"
#include "gpu/staging.h"
#include "route/blocks.h"

struct host_part {
    coll_comm *comm;
    bool blocking; /* then a start does all the work */
    struct call call;
    struct blocks blocks;  /* an alltoallv's; of `call` it has only the operation */
    struct decision whole; /* the routing is an alltoallv's */
    struct choice sliced;  /* for a slice of `width` bytes of each block */
    int64_t width;
    struct runner *runner;       /* a request's own */
    struct alltoallv *alltoallv; /* likewise */
    int tag;

    bool moving, is_native;
    struct call current;
    MPI_Request native;
    struct workspace arrays; /* a slice's sizes and offsets */
};

/* On the caller's buffers. */
coll_status host_part_start_whole(struct host_part *part);
coll_status host_part_start_slice(struct host_part *part, const struct staging *staging,
                                  int64_t slice);
/* It is over once it is no longer moving. */
coll_status host_part_advance(struct host_part *part);

#endif
