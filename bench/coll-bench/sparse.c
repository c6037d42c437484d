#include "sparse.h"

#include <stdlib.h>

enum { ALLTOALL, NBX };
const char *const sparse_rivals[] = {[ALLTOALL] = "alltoall", [NBX] = "nbx", NULL};

void sparse_announce_counts(const struct blocks *out, const struct blocks *in)
{
    PMPI_Alltoall(out->counts, 1, MPI_INT, in->counts, 1, MPI_INT, MPI_COMM_WORLD);
}

static void by_alltoall(const struct workload *work, const unsigned char *send,
                        const struct blocks *out, const struct blocks *in)
{
    sparse_announce_counts(out, in);
    for (int from = 1; from < work->ranks; from++)
        in->displacements[from] = in->displacements[from - 1] + in->counts[from - 1];
    PMPI_Alltoallv(send, out->counts, out->displacements, MPI_BYTE, work->receive, in->counts,
                   in->displacements, MPI_BYTE, MPI_COMM_WORLD);
}

static void receive_if_there(const struct workload *work, const struct blocks *in, int tag,
                             int *end)
{
    MPI_Status about;
    int found = 0;
    PMPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &about);
    if (!found)
        return;
    int *count = &in->counts[about.MPI_SOURCE];
    PMPI_Get_count(&about, MPI_BYTE, count);
    PMPI_Recv(work->receive + *end, *count, MPI_BYTE, about.MPI_SOURCE, tag, MPI_COMM_WORLD,
              MPI_STATUS_IGNORE);
    *end += *count;
}

/* After Hoefler, Siebert and Lumsdaine, "Scalable communication protocols for dynamic sparse data
 * exchange", PPoPP 2010. A rank's own block stays where it is. */
static void by_nbx(const struct workload *work, const unsigned char *send, const struct blocks *out,
                   const struct blocks *in)
{
    static int tag;
    MPI_Request *sends = work->requests, barrier = MPI_REQUEST_NULL;
    int count = 0, completed = 0, end = 0;
    tag = !tag;
    for (int to = 0; to < work->ranks; to++)
        if (out->counts[to] && to != work->rank)
            PMPI_Issend(send + out->displacements[to], out->counts[to], MPI_BYTE, to, tag,
                        MPI_COMM_WORLD, &sends[count++]);
    for (int is_over = 0; completed < count; completed += is_over) {
        receive_if_there(work, in, tag, &end);
        PMPI_Test(&sends[completed], &is_over, MPI_STATUS_IGNORE);
    }
    PMPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int is_over = 0; !is_over; PMPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE))
        receive_if_there(work, in, tag, &end);
}

void sparse_exchange(const struct workload *work, const unsigned char *send,
                     const struct blocks *out, const struct blocks *in)
{
    (work->shape.rival == NBX ? by_nbx : by_alltoall)(work, send, out, in);
}

const char *sparse_calls(const struct workload *work)
{
    return work->shape.rival == NBX ? "MPI_Issend + MPI_Iprobe + MPI_Recv + MPI_Ibarrier"
                                    : "MPI_Alltoall of the counts + MPI_Alltoallv";
}
