#include "draw/draw.h"

#include "base/error.h"
#include "base/text.h"
#include "draw/dot.h"

#include <coll/topo.h>

const char *const topology_names[TOPOLOGY_COUNT] = {"kary", "knomial", "hypercube", "grid",
                                                    "torus"};

struct point {
    double x, y;
};

/* The first two dimensions run right and down, and the third into the page. Each further one
 * repeats all that, to the right and downwards in turn, and a little askew to part the links. */
static struct point point_of(const struct grid *grid, int position)
{
    const double spacing = grid->dimensions > 2 ? 0.55 * grid->extent[2] + 0.2 : 0.9;
    struct point point = {0, 0}, reach = {0, 0};
    for (int d = 0; d < grid->dimensions; position /= grid->extent[d++]) {
        const struct point step = d == 0   ? (struct point){spacing, 0}
                                  : d == 1 ? (struct point){0, spacing}
                                  : d == 2 ? (struct point){0.55, 0.4}
                                  : d % 2  ? (struct point){reach.x + spacing, 0.7}
                                           : (struct point){0.7, reach.y + spacing};
        point.x += position % grid->extent[d] * step.x;
        point.y -= position % grid->extent[d] * step.y;
        reach.x += (grid->extent[d] - 1) * step.x;
        reach.y += (grid->extent[d] - 1) * step.y;
    }
    return point;
}

static void print_link(const coll_topo *tree, int a, int b, int dimension)
{
    const bool is_forward = coll_topo_parent(tree, b) == a;
    const bool in_tree = is_forward || coll_topo_parent(tree, a) == b;
    printf("  %d -> %d [color=\"%s\", %s]\n", is_forward ? a : b, is_forward ? b : a,
           dot_colour(dimension), in_tree ? "penwidth=2" : "dir=none, penwidth=0.7");
}

/* A torus links neighbours, and has no tree. A grid links all ranks of a line. */
static void print_grid(const struct grid *grid, int root, const coll_topo *tree)
{
    puts("  splines=true");
    for (int position = 0; position < grid->size; position++) {
        const int rank = ring_ahead(position, root, grid->size);
        const struct point point = point_of(grid, position);
        printf("  %d [pos=\"%.2f,%.2f!\"]\n", rank, point.x, point.y);
        for (int d = 0; d < grid->dimensions; d++) {
            const int stride = grid_stride(grid, d), extent = grid->extent[d];
            for (int gap = 1;
                 gap < extent - position / stride % extent && position + gap * stride < grid->size;
                 gap++)
                if (tree || gap == 1 || gap == extent - 1)
                    print_link(tree, rank, ring_ahead(rank, gap * stride, grid->size), d);
        }
    }
}

static void print_tree(const coll_topo *tree, int ranks)
{
    static int children[MOST_DRAWN_RANKS];
    puts("  ordering=out");
    for (int rank = 0; rank < ranks; rank++) {
        const int count = coll_topo_children(tree, rank, children, COUNT_OF(children));
        for (int i = 0; i < count; i++)
            printf("  %d -> %d [color=\"%s\"]\n", rank, children[i], dot_colour(0));
    }
}

static void print(const struct topology_request *request, const struct grid *grid,
                  const coll_topo *topo)
{
    const bool is_tree = request->kind <= TOPOLOGY_KNOMIAL;
    char caption[256] = "";
    text_append(caption, sizeof caption, "%s of %d ranks", topology_names[request->kind],
                request->ranks);
    if (is_tree)
        text_append(caption, sizeof caption, ", radix %d", request->radix);
    for (int d = 0; !is_tree && d < grid->dimensions; d++)
        text_append(caption, sizeof caption, "%s%d", d ? "x" : ", ", grid->extent[d]);
    if (topo && !is_tree)
        text_append(caption, sizeof caption, "\\narrows: the spanning tree");
    dot_begin(caption, !is_tree);
    if (topo)
        dot_mark_root(request->root);
    if (is_tree)
        print_tree(topo, request->ranks);
    else
        print_grid(grid, request->root, topo);
    puts("}");
}

static coll_status create(const struct topology_request *request, const struct grid *grid,
                          const coll_rank_map *map, coll_topo **topo)
{
    switch (request->kind) {
    case TOPOLOGY_KARY:
        return coll_topo_kary(map, request->root, request->radix, topo);
    case TOPOLOGY_KNOMIAL:
        return coll_topo_knomial(map, request->root, request->radix, topo);
    case TOPOLOGY_HYPERCUBE:
        return coll_topo_hypercube(map, request->root, topo);
    case TOPOLOGY_GRID:
        return coll_topo_grid(map, request->root, grid->dimensions, grid->extent, topo);
    default:
        return COLL_OK;
    }
}

coll_status draw_topology(const struct topology_request *request)
{
    struct grid grid = request->shape;
    if (request->kind == TOPOLOGY_HYPERCUBE)
        grid = grid_of_radix(request->ranks, 2);
    else if (!grid.dimensions)
        grid = (request->kind == TOPOLOGY_TORUS ? grid_exact : grid_balanced)(request->ranks, 2);
    if (request->kind == TOPOLOGY_TORUS && grid.size != request->ranks)
        return FAIL(COLL_ERR_ARGUMENT, "the torus has %d positions for %d ranks", grid.size,
                    request->ranks);
    grid.size = request->ranks;

    coll_rank_map *map = NULL;
    coll_topo *topo = NULL;
    coll_status status = coll_rank_map_identity(request->ranks, &map);
    if (status == COLL_OK)
        status = create(request, &grid, map, &topo);
    if (status == COLL_OK)
        print(request, &grid, topo);
    coll_topo_free(topo);
    coll_rank_map_free(map);
    return status;
}
