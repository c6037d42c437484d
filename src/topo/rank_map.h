/* An ordered set of ranks: evenly spaced, or listed. */
#ifndef COLL_TOPO_RANK_MAP_H
#define COLL_TOPO_RANK_MAP_H

#include <coll/topo.h>

struct rank_entry {
    int rank, index;
};

struct coll_rank_map {
    int count;
    int first, stride;         /* unless listed */
    int *listed;               /* the ranks by index, or NULL */
    struct rank_entry *sorted; /* the listed ranks in ascending order */
};

#endif
