/* Packs and unpacks buffers of any size. Between like machines, MPI's packed form is the bytes of
 * the type map in order, which is what a contiguous buffer on another rank holds. */
#include "core/datatype.h"

#include "base/arith.h"
#include "core/device/typed_copy.h"
#include "gpu/memory.h"
#include "net/channel.h"
#include "net/mpi_util.h"
#include "observe/trace.h"

/* Returns false for what MPI_Pack does not take: an element over 2 GiB. Also, with hundreds of
 * types alive, MPICH 4.0 stops short on gapless ones and still reports success. */
static bool convert_directly(bool packing, void *buffer, int count, const struct datatype *type,
                             void *packed, MPI_Comm comm)
{
    if (type->size > GIB)
        return false;
    const int bytes = (int)(count * type->size);
    int position = 0;
    const int error =
        packing ? PMPI_Pack(buffer, count, type->handle, packed, bytes, &position, comm)
                : PMPI_Unpack(packed, bytes, &position, buffer, count, type->handle, comm);
    return error == MPI_SUCCESS && position == bytes;
}

/* MPICH's MPI_Pack rejects MPI_BOTTOM, so the addresses are counted from elsewhere. */
static bool convert_from_bottom(bool packing, int count, const struct datatype *type, void *packed,
                                MPI_Comm comm)
{
    static char anchor;
    const MPI_Aint back = -(MPI_Aint)&anchor;
    struct datatype moved = {.size = count * type->size};
    if (PMPI_Type_create_hindexed_block(1, count, &back, type->handle, &moved.handle) !=
        MPI_SUCCESS)
        return false;
    const bool done = PMPI_Type_commit(&moved.handle) == MPI_SUCCESS &&
                      convert_directly(packing, &anchor, 1, &moved, packed, comm);
    PMPI_Type_free(&moved.handle);
    return done;
}

/* A message to oneself takes any buffer. */
static int convert_by_message(bool packing, void *buffer, int count, const struct datatype *type,
                              void *packed, MPI_Comm comm)
{
    struct byte_run run;
    int self = 0, error = byte_run_create(count * type->size, &run);
    PMPI_Comm_rank(comm, &self);
    if (error == MPI_SUCCESS && packing)
        error = PMPI_Sendrecv(buffer, count, type->handle, self, TAG_SELF, packed, run.count,
                              run.type, self, TAG_SELF, comm, MPI_STATUS_IGNORE);
    else if (error == MPI_SUCCESS)
        error = PMPI_Sendrecv(packed, run.count, run.type, self, TAG_SELF, buffer, count,
                              type->handle, self, TAG_SELF, comm, MPI_STATUS_IGNORE);
    byte_run_free(&run);
    return error;
}

static int convert(bool packing, const struct datatype *type, uintptr_t buffer, int64_t count,
                   char *packed, MPI_Comm comm)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM */
    void *context = count ? gpu_context_of((void *)(buffer + type->true_lower_bound)) : NULL;
    if (context)
        return typed_convert(context, packing, type->handle, buffer, count, packed) == COLL_OK
                   ? MPI_SUCCESS
                   : MPI_ERR_OTHER;
    const int64_t batch = max64(1, GIB / type->size), start = trace_begin();
    int error = MPI_SUCCESS;
    for (int64_t done = 0; done < count && error == MPI_SUCCESS; done += batch) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM */
        void *elements = (void *)(buffer + done * type->extent);
        char *bytes = packed + done * type->size;
        const int now = (int)min64(batch, count - done);
        if (!(elements ? convert_directly(packing, elements, now, type, bytes, comm)
                       : convert_from_bottom(packing, now, type, bytes, comm)))
            error = convert_by_message(packing, elements, now, type, bytes, comm);
    }
    trace_end(start, SPAN_COPY, packing ? "pack" : "unpack", count * type->size);
    return error;
}

int datatype_pack(const struct datatype *type, const void *buffer, int64_t count, void *packed,
                  MPI_Comm comm)
{
    return convert(true, type, (uintptr_t)buffer, count, packed, comm);
}

int datatype_unpack(const struct datatype *type, const void *packed, void *buffer, int64_t count,
                    MPI_Comm comm)
{
    return convert(false, type, (uintptr_t)buffer, count, (char *)packed, comm);
}
