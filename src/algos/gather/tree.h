/* A gather's tree over runs of consecutive ranks or nodes. A scatter runs the same rounds
 * backwards.
 */
#ifndef COLL_ALGOS_GATHER_TREE_H
#define COLL_ALGOS_GATHER_TREE_H

#include "algos/algorithm.h"

/* In each level, `radix` runs join under the root, or else under the first of them. With `by_node`
 * each node first collects its own blocks. */
void gather_tree_prepare(struct plan *plan, int radix, bool by_node);
void gather_tree_emit(const struct plan *plan, int index, struct round *round);

/* The root's time, where each of `parties` holds `each` bytes and its first `near` share its node.
 */
struct cost gather_tree_cost(const struct cost_input *call, int parties, int near, int64_t each,
                             int64_t radix);

#endif
