/* The one routine behind every tree broadcast: segments flow down one or more trees. */
#ifndef COLL_ALGOS_BCAST_PIPELINE_H
#define COLL_ALGOS_BCAST_PIPELINE_H

#include "algos/algorithm.h"
#include "topo/tree.h"

#define PIPELINE_PARAMS [PARAM_SEGMENT] = {1, MAX_SEGMENT}, [PARAM_WINDOW] = {1, PLAN_MAX_WINDOW}

/* How many equal segments each of `streams` carries. Without PARAM_SEGMENT, one. None is shorter
 * than that param, so none that was chosen to be past the eager limit falls below it. */
int segment_count(int64_t bytes, const struct params *params, int streams);

/* Parts first..end-1 of the message, when it is cut into `parts`. */
struct region message_parts(const struct plan *plan, int64_t parts, int64_t first, int64_t end);

/* An algorithm's prepare initialises this tree, and then calls pipeline_prepare. */
struct tree *pipeline_tree(struct plan *plan);
void pipeline_prepare(struct plan *plan);
void pipeline_emit(const struct plan *plan, int index, struct round *round);

/* A pipeline, as its cost sees it. */
struct pipeline_shape {
    int streams; /* trees; each delivers one segment a round */
    int sends;   /* of the busiest rank in a round */
    int depth;   /* hops to the farthest rank */
    struct traffic traffic;
    struct cost fill; /* the first segment's time to the farthest rank, if not depth full rounds */
};

/* The cost of the message that carries one segment. */
struct message segment_message(const struct cost_input *call, const struct params *params,
                               int streams, struct traffic traffic);
struct estimate pipeline_estimate(const struct cost_input *call, const struct params *params,
                                  struct pipeline_shape shape);
/* For the tree of a grid. */
struct estimate pipeline_estimate_grid(const struct cost_input *call, const struct params *params,
                                       const struct grid *grid);
void pipeline_prepare_grid(struct plan *plan, const struct grid *grid);

#endif
