/* Each dimension costs one exchange with the rest of a line, and one copy of all blocks. */
#include "algos/alltoall/combining.h"

/* How many of a line's peers are on a rank's own node, on average. */
static int peers_on_node(const struct comm_shape *shape, const struct lattice *lattice, int stride,
                         int extent)
{
    if (shape->nodes == 1)
        return extent - 1;
    if (!shape->blocked || stride >= shape->per_node)
        return 0;
    const int64_t line = (int64_t)stride * extent;
    if (!lattice->twisted && shape->per_node % line == 0)
        return extent - 1;
    /* Some lines straddle nodes, and the slowest decides: at least one peer is far. */
    int64_t near = 0;
    for (int z = 1; z < extent && z * stride < shape->per_node; z++)
        near += (shape->per_node - z * stride) * (lattice->twisted ? extent : 2 * (extent - z));
    return min_int((int)(near / shape->per_node / extent), extent - 2);
}

struct estimate combining_estimate(const struct cost_input *call, const struct lattice *lattice)
{
    const int ranks = call->shape.ranks;
    const int64_t all = saturating_product(call->bytes, ranks);
    struct cost cost = lattice->twisted ? cost_copy(call, all, ranks) : (struct cost){0};
    for (int d = 0, run = 1; d < lattice->grid.dimensions; d++) {
        const int stride = grid_stride(&lattice->grid, d);
        const int extent = (int)min64(lattice->grid.extent[d], ceil_div(ranks, stride));
        if (extent < 2)
            break;
        const int64_t line = (int64_t)stride * extent;
        const int64_t staying = ranks / line * stride + min64(ranks % line, stride);
        const int64_t chunk = saturating_product(call->bytes, ranks - staying) / (extent - 1);
        const int near = peers_on_node(&call->shape, lattice, stride, extent);
        const struct traffic traffic =
            traffic_along(call, stride, extent, lattice->twisted ? LINE_TWISTED : LINE_CLOSED);
        cost = cost_sum(cost, cost_copy(call, all, ranks / run));
        cost = cost_sum(cost, cost_exchange(call, near, extent - 1 - near, chunk, traffic));
        run = stride;
    }
    return (struct estimate){.cost = cost};
}
