#include "op/neighbors.h"

#include <stdlib.h>

static int by_rank(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : a->block - b->block;
}

/* With a `swap` of 1, each pair of blocks changes places in the order. */
static struct edge_list list_edges(struct edge *edges, const int *ranks, int blocks, int swap)
{
    int count = 0;
    for (int block = 0; block < blocks; block++)
        if (ranks[block] >= 0)
            edges[count++] = (struct edge){ranks[block], block ^ swap};
    qsort(edges, count, sizeof *edges, by_rank);
    for (int i = 0; i < count; i++)
        edges[i].block ^= swap;
    return (struct edge_list){blocks, count, edges};
}

struct neighbors *neighbors_create(int rank, const int *sources, int source_count,
                                   const int *destinations, int destination_count,
                                   bool is_cartesian)
{
    const size_t count = (size_t)source_count + destination_count;
    struct neighbors *made = malloc(sizeof *made + count * (sizeof(struct edge) + sizeof(int)));
    if (!made)
        return NULL;
    struct edge *edges = (void *)(made + 1);
    *made = (struct neighbors){list_edges(edges, sources, source_count, is_cartesian),
                               list_edges(edges + source_count, destinations, destination_count, 0),
                               (void *)(edges + count), 0};
    for (int i = 0; made->readers && i < made->out.count; i++) {
        const int reader = made->out.edges[i].rank;
        if (reader != rank && i > 0 && reader == made->out.edges[i - 1].rank)
            made->readers = NULL;
        else if (reader != rank)
            made->readers[made->reader_count++] = reader;
    }
    return made;
}
