/* Positions 0..size-1 as mixed-radix numbers, the first dimension varying fastest. The extents may
 * hold more than `size`, which leaves the last positions empty. */
#ifndef COLL_TOPO_GRID_H
#define COLL_TOPO_GRID_H

#include <stdbool.h>
#include <stdint.h>

enum { GRID_MAX_DIMENSIONS = 31 };

struct grid {
    int size, dimensions;
    int extent[GRID_MAX_DIMENSIONS];
};

/* Every extent is `radix`, but for a shorter last one. Radix 2 is the hypercube. */
struct grid grid_of_radix(int size, int radix);
/* Extents that differ by at most one, and hold `size` with little to spare. */
struct grid grid_balanced(int size, int dimensions);
/* Similar extents whose product is `size`: as many as its factors allow, up to `dimensions`. */
struct grid grid_exact(int size, int dimensions);

/* The distance between neighbours in `dimension`, or `size` if that is less. */
int grid_stride(const struct grid *grid, int dimension);

/* A position that is not empty and differs from `to` in one coordinate fewer than `from` does. */
int grid_next_hop(const struct grid *grid, int from, int to);

#endif
