/* What coll keeps beside one of the program's communicators, as an attribute of it. */
#ifndef COLL_PMPI_SHADOW_H
#define COLL_PMPI_SHADOW_H

#include "core/comm.h"
#include "core/datatype.h"

enum { NAMED_TYPES = 4 };

struct shadow {
    coll_comm *comm; /* NULL until it is set up */
    MPI_Comm handle;
    int size;
    bool is_inter;
    bool declined;      /* every call goes to the MPI */
    bool bypassed;      /* and goes untouched, on every rank */
    enum reason reason; /* why, as long as it is not set up */
    int calls;          /* before set-up */
    int searches;       /* for it, before it is known */
    int64_t bytes;
    struct datatype named[NAMED_TYPES]; /* the latest predefined types */
    int named_seen;
    struct workspace packed_input, packed_output;
    struct workspace arrays; /* of sizes and offsets */
    struct shadow *next;     /* whose handle has the same hash */
};

/* Finds or makes the shadow. Returns an MPI error code, which has been raised, or PASS_THROUGH if
 * the communicator is bypassed. */
int shadow_find(MPI_Comm handle, struct shadow **shadow);

/* Counts a call of `bytes` on a shadow that is not set up, and sets it up when that is due. All
 * ranks take the same steps here. */
void shadow_count_call(struct shadow *shadow, int64_t bytes);

/* Raises an error of coll's on the program's communicator, and returns its MPI code. */
int raise_error(MPI_Comm handle, int error);

#endif
