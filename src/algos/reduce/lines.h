/* The one routine behind the reductions that keep rank order. Members fill a grid, and combine
 * along the lines of one dimension after another, the nearest first. In each line they either
 *   - scatter: member j gets part j of what they hold; or
 *   - exchange: all get all of it; or, if there is a hub,
 *   - collect: only the one on the way to the hub gets it.
 * Then the results go back the way that they came, to all members or only to the root.
 *
 * An empty position contributes nothing, and a member of its line stands in for it. So with a radix
 * that is a power of two, the brackets are those of reducer_fold for any number of members. A
 * stand-in may have much to do, though. Under PARAM_PAIRED, an allreduce's first ranks instead make
 * one member of every two, so that the rest fill the grid. */
#ifndef COLL_ALGOS_REDUCE_LINES_H
#define COLL_ALGOS_REDUCE_LINES_H

#include "algos/reduce/vector.h"

#include <coll/topo.h>

struct lines {
    struct vector vector;
    int size, levels, scatters; /* members, dimensions, and how many of those scatter */
    int64_t stride[GRID_MAX_DIMENSIONS + 1];
    int own, pairs;
    int hub;  /* COLL_NONE for an exchange */
    int root; /* COLL_NONE if all members want the result */
    /* Members are nodes if there is a map. Each lane then has lines of its own. */
    const struct node_map *map;
    int lanes, first_lane, end_lane;
    bool starts_from_sums; /* rather than from the input */
};

/* Sets up the lines of all ranks, with PARAM_RADIX and PARAM_HALVINGS. `collects` gives an
 * allreduce a hub. */
void lines_prepare(struct plan *plan, bool collects);
/* The same for the nodes, with `lanes` each, and with a round for the caller before and after. */
void lines_prepare_nodes(struct plan *plan, int lanes);

void lines_emit_slice(struct slice slice, int index, struct round *round);
void lines_emit(const struct plan *plan, int index, struct round *round);

/* How many pairs of ranks each make one member. */
int lines_pairs(coll_op op, int ranks, const struct params *params);
/* How many copies of a slice a member holds. */
int64_t lines_copies(int members, const struct params *params);
/* For one slice of call->bytes, among call->shape.ranks members. */
struct cost lines_cost(const struct cost_input *call, const struct params *params, bool collects);
struct estimate lines_estimate(const struct cost_input *call, const struct params *params,
                               bool collects);
unsigned lines_keep(const struct cost_input *call, const struct params *params);

#endif
