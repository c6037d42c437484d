/* The buffers of an intercepted call, as bytes. A function here that returns an int gives
 * MPI_SUCCESS, PASS_THROUGH for arguments that the MPI is to reject, or an MPI error code. */
#ifndef COLL_PMPI_OPERAND_H
#define COLL_PMPI_OPERAND_H

#include "pmpi/intercept.h"
#include "pmpi/shadow.h"

/* A buffer of equal blocks. */
struct operand {
    const void *buffer;
    struct datatype type;
    int64_t elements, block_bytes, bytes;
};

/* An error from these has been raised. */
int shadow_for_call(MPI_Comm comm, struct shadow **shadow);
int describe_type(struct shadow *shadow, MPI_Datatype handle, struct datatype *type);
/* With a count of 0 it looks at neither buffer nor type. */
int operand_describe(struct shadow *shadow, const void *buffer, int64_t count, MPI_Datatype type,
                     int blocks, struct operand *operand);

/* Sets the communicator up if that is due, and returns whether it is. Otherwise the call, of
 * `agreed_bytes` as far as all ranks know, is the MPI's. */
bool shadow_is_ready(struct shadow *shadow, int64_t agreed_bytes);
/* Returns PASS_THROUGH if the MPI is to run the call. An error has been raised. */
int shadow_choose(struct shadow *shadow, const struct call *call, int64_t bytes,
                  const struct choice **choice);
/* Under COLL_CHECK even a call of no bytes is compared, since another rank's may have some. */
int shadow_check_empty(struct shadow *shadow, coll_op op, int root);

/* Finds the operand's bytes: in its own buffer, or else in `space`, where `filled` packs them. */
int operand_open(const struct shadow *shadow, const struct operand *operand, bool filled,
                 struct workspace *space, void **bytes);
/* Unpacks the operand that a call wrote, if it was packed. */
int operand_close(const struct shadow *shadow, const struct operand *operand);

static inline int to_mpi(coll_status status)
{
    return status == COLL_OK             ? MPI_SUCCESS
           : status == COLL_ERR_MEMORY   ? MPI_ERR_NO_MEM
           : status == COLL_ERR_ARGUMENT ? MPI_ERR_ARG
                                         : MPI_ERR_OTHER;
}

#define LEAST_SLICED_BYTES (2 * MIB)

/* Collective. */
bool bcast_is_sliced(const struct shadow *shadow, const struct operand *data);
int bcast_in_slices(struct shadow *shadow, const struct operand *data, int root);

/* Ends a call that coll ran, and raises its error. */
int conclude(struct shadow *shadow, int error);

#endif
