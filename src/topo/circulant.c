/* The receive schedule of Träff, "Optimal broadcast schedules in logarithmic time with applications
 * to broadcast, all-broadcast, reduction and all-reduction", arXiv:2407.18004, 2024.
 *
 * A vertex is reached from the root by adding ever smaller skips, and the last of them names its
 * base block: the one block of a phase that it receives within that phase. In round k it receives
 * from the vertex skip[k] behind, which by then holds the base blocks of the vertices skip[k] to
 * skip[k + 1] - 1 behind. A greedy depth-first search over sums of skips finds, for each round in
 * turn, the nearest such vertex whose base block has not been taken. */
#include "topo/circulant.h"

#include "base/arith.h"

void circulant_init(struct circulant *graph, int size)
{
    graph->size = size;
    graph->length = ceil_log(size, 2);
    graph->skip[graph->length] = size;
    for (int k = graph->length - 1; k >= 0; k--)
        graph->skip[k] = (int)ceil_div(graph->skip[k + 1], 2);
}

static int base_block(const struct circulant *graph, int vertex)
{
    int k = graph->length;
    while (vertex > 0)
        if (graph->skip[--k] <= vertex)
            vertex -= graph->skip[k];
    return k;
}

struct search {
    const struct circulant *graph;
    int64_t target;  /* the vertex plus one full turn, so that looking behind never wraps */
    uint32_t unused; /* one bit for each skip that is still to be taken */
    int round;
    int *taken; /* by round */
};

/* The largest unused skip that is at most `limit`, or -1. */
static int next_unused(const struct search *search, int limit)
{
    return bit_length(search->unused & (((int64_t)1 << (limit + 1)) - 1)) - 1;
}

static int64_t behind(const struct search *search, int round)
{
    return round <= search->graph->length ? search->target - search->graph->skip[round] : -1;
}

/* Extends the path that ends at `from` by skips up to `largest`, staying before `bound`. */
static void explore(struct search *search, int64_t from, int64_t bound, int largest)
{
    for (int e = next_unused(search, largest); e >= 0; e = next_unused(search, e - 1)) {
        const int64_t reached = from + search->graph->skip[e];
        if (reached > behind(search, search->round) || reached >= bound)
            continue;
        if (reached <= behind(search, search->round + 1))
            explore(search, reached, bound, e);
        if (from > behind(search, search->round + 1))
            return;
        bound = reached;
        search->taken[search->round++] = e;
        search->unused &= ~(1U << e);
    }
}

void circulant_receives(const struct circulant *graph, int vertex, int block[CIRCULANT_MAX_PHASE])
{
    const int length = graph->length, base = base_block(graph, vertex);
    struct search search = {.graph = graph,
                            .target = (int64_t)graph->size + vertex,
                            .unused = (uint32_t)(((int64_t)2 << length) - 1) & ~(1U << base),
                            .taken = block};
    explore(&search, 0, 2 * (int64_t)graph->size, length);
    for (int k = 0; k < length; k++)
        block[k] = block[k] == length ? base : block[k] - length;
}
