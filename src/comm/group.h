/* The members of a multicast or of a reduction among some ranks, as a job of their own. */
#ifndef COLL_COMM_GROUP_H
#define COLL_COMM_GROUP_H

#include "algos/machine.h"
#include "net/endpoint.h"
#include "select/selector.h"

#include <coll/multicast.h>

struct coll_group {
    coll_comm *comm;
    int holders; /* besides its owner */
    struct comm_shape shape;
    struct node_map nodes; /* of places */
    int own_place;
    struct member_list members; /* node by node and ascending within each, or else all ascending */
    bool is_by_node;
    struct decision latest; /* of a multicast, while the communicator's policy is the same */
    unsigned policy_changes;
    struct coll_group
        *in_order; /* the same ranks ascending; it may be this group, or not made yet */
    int listed[];  /* the ranks as they were given */
};

/* A rank's place, or COLL_NONE. */
int group_place_of(const coll_group *group, int rank);

const struct decision *group_decide(coll_group *group, coll_op op, int64_t bytes,
                                    const coll_reducer *reducer);

/* The group of a list, which the communicator owns and keeps until it is given another. */
coll_status comm_group_of(coll_comm *comm, const int *ranks, int count, coll_group **group);

/* The group whose places are in the order of its ranks, which the given one owns. */
coll_status group_in_order(coll_group *group, coll_group **ordered);

#endif
