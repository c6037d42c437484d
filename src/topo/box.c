#include "topo/box.h"

#include "base/arith.h"

#include <stdlib.h>

/* Side 2d points forward in dimension d, and side 2d + 1 back. */
static int step_of(int side)
{
    return side % 2 ? -1 : 1;
}

static int extent_at(const struct box *box, int side)
{
    return box->reach[side] + box->reach[side ^ 1] + 1;
}

struct box box_of_torus(const struct grid *torus)
{
    struct box box = {.dimensions = torus->dimensions};
    for (int side = 0; side < 2 * torus->dimensions; side++)
        box.reach[side] = (torus->extent[side / 2] - side % 2) / 2;
    return box;
}

int box_size(const struct box *box)
{
    int size = 1;
    for (int side = 0; side < 2 * box->dimensions; side += 2)
        size *= extent_at(box, side);
    return size;
}

int box_radius(const struct box *box)
{
    int links = 0;
    for (int side = 0; side < 2 * box->dimensions; side += 2)
        links += max_int(box->reach[side], box->reach[side + 1]);
    return links;
}

int box_distance(const struct box *a, const struct box *b)
{
    int links = 0;
    for (int d = 0; d < a->dimensions; d++)
        links += abs(a->offset[d] - b->offset[d]);
    return links;
}

static int farthest_side(const struct box *box)
{
    int best = 0;
    for (int side = 1; side < 2 * box->dimensions; side++)
        if (box->reach[side] > box->reach[best] ||
            (box->reach[side] == box->reach[best] && extent_at(box, side) > extent_at(box, best)))
            best = side;
    return best;
}

static void shrink_to_vertex(struct box *box)
{
    for (int side = 0; side < 2 * box->dimensions; side++)
        box->reach[side] = 0;
}

bool box_cut(struct box *rest, int radix, struct box *slab)
{
    const int side = farthest_side(rest), reach = rest->reach[side];
    if (reach == 0)
        return false;
    *slab = *rest;
    slab->corner_served = false;
    /* A square of four is served faster by three sends than by two hops. */
    if (reach == 1 && !rest->corner_served && box_size(rest) == 4) {
        for (int any = 0; any < 2 * rest->dimensions; any++)
            slab->offset[any / 2] += step_of(any) * rest->reach[any];
        shrink_to_vertex(slab);
        return rest->corner_served = true;
    }
    const int thickness = min_int(reach, (int)ceil_div(extent_at(rest, side), radix));
    slab->reach[side] = thickness / 2;
    slab->reach[side ^ 1] = (thickness - 1) / 2;
    slab->offset[side / 2] += step_of(side) * (reach - thickness / 2);
    rest->reach[side] -= thickness;
    if (rest->corner_served)
        shrink_to_vertex(slab);
    return true;
}

int box_position(const struct box *box, const struct grid *torus, int root)
{
    int position = 0;
    for (int d = 0, stride = 1; d < box->dimensions; stride *= torus->extent[d++]) {
        const int64_t extent = torus->extent[d];
        position += (int)((root / stride % extent + box->offset[d] + extent) % extent) * stride;
    }
    return position;
}

static bool contains(const struct box *box, const int *offset)
{
    for (int side = 0; side < 2 * box->dimensions; side++)
        if (step_of(side) * (offset[side / 2] - box->offset[side / 2]) > box->reach[side])
            return false;
    return true;
}

struct box box_locate(const struct grid *torus, int root, int radix, int position,
                      struct tree_link *parent)
{
    int offset[TORUS_MAX_DIMENSIONS] = {0};
    for (int d = 0, stride = 1; d < torus->dimensions; stride *= torus->extent[d++]) {
        const int extent = torus->extent[d];
        const int ahead = ring_behind(position / stride % extent, root / stride % extent, extent);
        offset[d] = ahead <= extent / 2 ? ahead : ahead - extent;
    }
    *parent = NO_LINK;
    struct box box = box_of_torus(torus), rest = box, slab;
    while (box_cut(&rest, radix, &slab))
        if (contains(&slab, offset)) {
            *parent = (struct tree_link){box_position(&box, torus, root), parent->step + 1};
            box = rest = slab;
        }
    return box;
}
