/* Virtual topologies over any set of ranks, and the machine's hierarchy. Needs no MPI.
 *
 * Every function is local and thread safe. The caller frees the maps and topologies that it gets;
 * they never change, so threads may share them until then. Arrays stay the caller's. Errors are as
 * in coll/status.h, and a query about NULL gives COLL_NONE. */
#ifndef COLL_TOPO_H
#define COLL_TOPO_H

#include <coll/status.h>

/* The answer of a query that has none: the root's parent, or anything about a non-member. */
#define COLL_NONE (-1)

/* An ordered set of distinct, non-negative ranks. It never changes once made. */
typedef struct coll_rank_map coll_rank_map;

/* Each stores a new map of `count` >= 1 ranks in *map: 0, 1, ...; or first, first + stride, ...;
 * or a copy of `ranks`. COLL_ERR_ARGUMENT names a rank that is negative or listed twice. */
COLL_API coll_status coll_rank_map_identity(int count, coll_rank_map **map);
COLL_API coll_status coll_rank_map_strided(int first, int stride, int count, coll_rank_map **map);
COLL_API coll_status coll_rank_map_list(const int *ranks, int count, coll_rank_map **map);
/* Accepts NULL. */
COLL_API void coll_rank_map_free(coll_rank_map *map);

/* The number of ranks, or 0 for NULL. */
COLL_API int coll_rank_map_count(const coll_rank_map *map);
/* The rank at `index`, or COLL_NONE. O(1). */
COLL_API int coll_rank_map_rank(const coll_rank_map *map, int index);
/* The index of `rank`, or COLL_NONE. O(log count) for a list, otherwise O(1). */
COLL_API int coll_rank_map_index(const coll_rank_map *map, int rank);

/* Links between the ranks of a map, with a spanning tree along them. The root takes the first
 * position and the other ranks follow in the map's order, wrapping around. */
typedef struct coll_topo coll_topo;

/* Each stores a new topology in *topo. `root` is a rank in `map`, which must outlive the
 * topology. `radix` is at least 2, or at least 1 for a k-ary tree. */
COLL_API coll_status coll_topo_kary(const coll_rank_map *map, int root, int radix,
                                    coll_topo **topo);
COLL_API coll_status coll_topo_knomial(const coll_rank_map *map, int root, int radix,
                                       coll_topo **topo);
COLL_API coll_status coll_topo_hypercube(const coll_rank_map *map, int root, coll_topo **topo);
/* A grid of 1 to 31 dimensions, the first varying fastest, in which the ranks of each line are all
 * linked. `extents` must hold at least the map's ranks, and the last positions stay empty. NULL
 * picks extents that are as equal as possible. */
COLL_API coll_status coll_topo_grid(const coll_rank_map *map, int root, int dimensions,
                                    const int *extents, coll_topo **topo);
/* Accepts NULL. */
COLL_API void coll_topo_free(coll_topo *topo);

/* The queries take and return ranks, not indices, and take O(log count) time for each answer. */

/* The parent of `rank` in the spanning tree, or COLL_NONE. */
COLL_API int coll_topo_parent(const coll_topo *topo, int rank);
/* Returns how many children `rank` has, or COLL_NONE for a non-member, and stores the first
 * `capacity` of them, in the order in which a broadcast should serve them. */
COLL_API int coll_topo_children(const coll_topo *topo, int rank, int *children, int capacity);
/* The neighbour of `from` on a shortest path to `to`; `to` if they are equal; or COLL_NONE. */
COLL_API int coll_topo_next_hop(const coll_topo *topo, int from, int to);
/* The extent of a grid or hypercube in `dimension`, or COLL_NONE if it has no such dimension. */
COLL_API int coll_topo_extent(const coll_topo *topo, int dimension);

/* The levels within a node. coll_comm_node_of gives the nodes. */
typedef enum coll_level {
    COLL_LEVEL_PACKAGE = 0,
    COLL_LEVEL_NUMA = 1,
    COLL_LEVEL_L3 = 2
} coll_level;

/* hwloc's logical index of the one domain at `level` that this process may run in, or COLL_NONE
 * if it may run in several or the machine has no such level. */
COLL_API int coll_process_domain(coll_level level);

#endif
