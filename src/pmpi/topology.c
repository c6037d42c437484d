#include "pmpi/topology.h"

#include <stdlib.h>

struct degrees {
    int in, out, is_weighted;
};

static struct degrees degrees_of(MPI_Comm comm, int kind, int rank)
{
    struct degrees degrees = {0};
    if (kind == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, &degrees.in, &degrees.out, &degrees.is_weighted);
        return degrees;
    }
    if (kind == MPI_CART)
        PMPI_Cartdim_get(comm, &degrees.in);
    else
        PMPI_Graph_neighbors_count(comm, rank, &degrees.in);
    degrees.out = degrees.in *= kind == MPI_CART ? 2 : 1;
    return degrees;
}

/* SimGrid's MPI has no graphs, and no neighbourhood collectives. */
int topology_neighbors(MPI_Comm comm, struct neighbors **found)
{
    int kind = MPI_UNDEFINED, rank = 0;
    if (COLL_SIMULATED || PMPI_Topo_test(comm, &kind) != MPI_SUCCESS || kind == MPI_UNDEFINED)
        return MPI_ERR_TOPOLOGY;
    PMPI_Comm_rank(comm, &rank);
    const struct degrees degrees = degrees_of(comm, kind, rank);
    const size_t count = (size_t)degrees.in + degrees.out;
    int *sources = calloc(2 * count + 1, sizeof *sources), *weights = sources + count;
    if (!sources)
        return MPI_ERR_NO_MEM;
    int *destinations = kind == MPI_DIST_GRAPH ? sources + degrees.in : sources;
    if (kind == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors(comm, degrees.in, sources, weights, degrees.out, destinations,
                                  weights + degrees.in);
    else if (kind == MPI_GRAPH)
        PMPI_Graph_neighbors(comm, rank, degrees.in, sources);
    for (int i = 0; kind == MPI_CART && i < degrees.in; i += 2)
        PMPI_Cart_shift(comm, i / 2, 1, &sources[i], &sources[i + 1]);
    *found =
        neighbors_create(rank, sources, degrees.in, destinations, degrees.out, kind == MPI_CART);
    free(sources);
    return *found ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}
