/* A large broadcast in which some rank packs goes slice by slice. The root then packs one slice
 * while the others unpack the one before, and none needs room for the whole message. */
#include "pmpi/operand.h"

#include "net/mpi_util.h"

#include <string.h>

/* Asking all ranks costs about a hundredth of a message of this many slices. */
enum { FEWEST_SLICES = 8 };

/* Within a node a slice stays in the cache; between nodes it must fill a pipeline. */
static int64_t slice_bytes(const coll_comm *comm)
{
    return comm->selector.job.nodes == 1 ? LEAST_SLICED_BYTES / FEWEST_SLICES : 4 * MIB;
}

bool bcast_is_sliced(const struct shadow *shadow, const struct operand *data)
{
    return data->bytes >= FEWEST_SLICES * slice_bytes(shadow->comm) &&
           !all_agree(shadow->comm->channel.mpi,
                      datatype_is_contiguous(&data->type, data->elements));
}

static int send_slice(coll_comm *comm, void *slice, int64_t bytes, int root)
{
    const struct call call = {.op = COLL_OP_BCAST, .output = slice, .bytes = bytes, .root = root};
    return to_mpi(comm_run(comm, selector_choose(&comm->selector, call.op, bytes), &call));
}

static void *element_at(const struct operand *data, int64_t index)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM */
    return (void *)((uintptr_t)data->buffer + index * data->type.extent);
}

/* Slices end anywhere in an element. The window holds elements first..end-1, packed. */
static int through_window(struct shadow *shadow, const struct operand *data, int root)
{
    coll_comm *comm = shadow->comm;
    const int64_t slice = slice_bytes(comm), size = data->type.size;
    int error =
        to_mpi(workspace_reserve(&shadow->packed_output, min64(data->bytes, slice + 2 * size)));
    unsigned char *window = shadow->packed_output.data;
    int64_t first = 0, end = 0;
    for (int64_t sent = 0; sent < data->bytes && error == MPI_SUCCESS; sent += slice) {
        const int64_t bytes = min64(slice, data->bytes - sent);
        const int64_t touched = ceil_div(sent + bytes, size), whole = (sent + bytes) / size;
        if (comm->rank == root)
            error = datatype_pack(&data->type, element_at(data, end), touched - end,
                                  window + (end - first) * size, comm->channel.mpi);
        if (error == MPI_SUCCESS)
            error = send_slice(comm, window + (sent - first * size), bytes, root);
        if (error == MPI_SUCCESS && comm->rank != root)
            error = datatype_unpack(&data->type, window, element_at(data, first), whole - first,
                                    comm->channel.mpi);
        if (whole > first)
            memmove(window, window + (whole - first) * size, (touched - whole) * size);
        first = whole;
        end = touched;
    }
    return error;
}

int bcast_in_slices(struct shadow *shadow, const struct operand *data, int root)
{
    int error = MPI_SUCCESS;
    if (datatype_is_contiguous(&data->type, data->elements)) {
        const int64_t slice = slice_bytes(shadow->comm);
        char *start = datatype_start(&data->type, data->buffer);
        for (int64_t sent = 0; sent < data->bytes && error == MPI_SUCCESS; sent += slice)
            error = send_slice(shadow->comm, start + sent, min64(slice, data->bytes - sent), root);
        return error;
    }
    struct operand rows = *data;
    const bool is_split = data->elements == 1 && datatype_split(&rows.type, &rows.elements);
    error = through_window(shadow, &rows, root);
    if (is_split)
        PMPI_Type_free(&rows.type.handle);
    return error;
}
