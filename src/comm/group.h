/* The members of a multicast, as a job of their own. */
#ifndef COLL_COMM_GROUP_H
#define COLL_COMM_GROUP_H

#include "algos/machine.h"
#include "topo/node_map.h"

#include <coll/multicast.h>

struct coll_group {
    coll_comm *comm;
    struct comm_shape shape;
    struct node_map nodes; /* of places */
    int own_place;
    int *listed;   /* the ranks as they were given */
    int members[]; /* the rank at each place: node by node, and ascending within each */
};

/* A rank's place, or COLL_NONE. */
int group_place_of(const coll_group *group, int rank);

/* The group of a list, which the communicator owns and keeps until it is given another. */
coll_status comm_group_of(coll_comm *comm, const int *ranks, int count, coll_group **group);

#endif
