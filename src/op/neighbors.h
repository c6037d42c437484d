/* Whom a rank's blocks go to and come from in a neighbourhood collective. */
#ifndef COLL_OP_NEIGHBORS_H
#define COLL_OP_NEIGHBORS_H

#include <stdbool.h>

struct edge {
    int rank, block;
};

struct edge_list {
    int blocks; /* of the side, which has some for neighbours that do not exist */
    int count;
    /* By rank. The n-th edge to a rank meets the n-th that it has from this one. */
    struct edge *edges;
};

struct neighbors {
    struct edge_list in, out;
    int *readers; /* the other ranks of `out`, or NULL if any is there twice */
    int reader_count;
};

/* Negative ranks stand for no neighbour. On a Cartesian grid, what is sent in one direction arrives
 * from the other. It is one allocation, for free(). NULL if memory ran out. */
struct neighbors *neighbors_create(int rank, const int *sources, int source_count,
                                   const int *destinations, int destination_count,
                                   bool is_cartesian);

#endif
