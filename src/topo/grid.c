#include "topo/grid.h"

#include "base/arith.h"

/* The least r with r^degree >= value. */
static int ceil_root(int value, int degree)
{
    int64_t low = 1, high = (int64_t)1 << ceil_div(bit_length(value), degree);
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (middle > 1 ? ceil_log(value, middle) <= degree : value == 1)
            high = middle;
        else
            low = middle + 1;
    }
    return (int)low;
}

struct grid grid_of_radix(int size, int radix)
{
    struct grid grid = {.size = size};
    for (int left = size; left > 1; left = (int)ceil_div(left, radix))
        grid.extent[grid.dimensions++] = min_int(radix, left);
    return grid;
}

struct grid grid_balanced(int size, int dimensions)
{
    struct grid grid = {.size = size, .dimensions = dimensions};
    for (int d = 0, left = size; d < dimensions; d++) {
        grid.extent[d] = ceil_root(left, dimensions - d);
        left = (int)ceil_div(left, grid.extent[d]);
    }
    return grid;
}

struct grid grid_exact(int size, int dimensions)
{
    struct grid grid = {.size = size};
    for (int left = size; left > 1; dimensions--) {
        int extent = ceil_root(left, dimensions);
        while (left % extent)
            extent--;
        if (extent > 1)
            grid.extent[grid.dimensions++] = extent;
        left /= extent;
    }
    return grid;
}

int grid_stride(const struct grid *grid, int dimension)
{
    int64_t stride = 1;
    for (int d = 0; d < dimension && stride < grid->size; d++)
        stride *= grid->extent[d];
    return (int)min64(stride, grid->size);
}

/* Corrects the first coordinate that does not lead to an empty position. There is one: lowering a
 * coordinate is always safe, and if all must rise then no position on the way lies past `to`.
 * After Katseff, "Incomplete hypercubes", IEEE Trans. Computers 37(5), 1988. */
int grid_next_hop(const struct grid *grid, int from, int to)
{
    int64_t stride = 1;
    for (int d = 0; d < grid->dimensions && stride < grid->size; stride *= grid->extent[d++]) {
        const int64_t change = to / stride % grid->extent[d] - from / stride % grid->extent[d];
        if (change && from + change * stride < grid->size)
            return (int)(from + change * stride);
    }
    return to;
}
