/* Broadcast to any set of ranks. No communicator is made, and no other rank takes part.
 *
 * Only the members call, the root among them, each with the same size, root, tag and set of ranks,
 * in any order. All ranks are the communicator's. Multicasts of one tag run one after another,
 * so all ranks must call theirs as if from one common list. Multicasts of different
 * tags are independent, and may overlap with each other and with collective calls, but not with
 * coll_comm_force.
 *
 * Buffers, errors and threads are as in coll/collectives.h, and requests as in coll/request.h. A
 * list is copied. It is COLL_ERR_ARGUMENT if it has a rank twice, or lacks the root or the caller.
 */
#ifndef COLL_MULTICAST_H
#define COLL_MULTICAST_H

#include <coll/reducer.h>
#include <coll/request.h>

#include <stddef.h>

/* Tags run from 0 to this. They have nothing to do with those of the program's MPI messages. */
#define COLL_MAX_TAG 16383

/* Copies the root's buffer into that of each of `count` different ranks. */
COLL_API coll_status coll_multicast(void *buffer, size_t bytes, int root, const int *ranks,
                                    int count, int tag, coll_comm *comm);
/* The nonblocking and persistent forms. */
COLL_API coll_status coll_imulticast(void *buffer, size_t bytes, int root, const int *ranks,
                                     int count, int tag, coll_comm *comm, coll_request **request);
COLL_API coll_status coll_multicast_init(void *buffer, size_t bytes, int root, const int *ranks,
                                         int count, int tag, coll_comm *comm,
                                         coll_request **request);

/* A set of ranks that has been checked and sorted into nodes once. It counts as a part of its
 * communicator. A call on a group matches another member's call on the same list. */
typedef struct coll_group coll_group;

/* Local. The caller must be one of the ranks. Stores a new group in *group. */
COLL_API coll_status coll_group_create(const int *ranks, int count, coll_comm *comm,
                                       coll_group **group);
/* Local. Call it after freeing the group's requests, and before its communicator. Accepts NULL. */
COLL_API void coll_group_free(coll_group *group);

/* The three multicasts, to a group. `root` is still a rank of the communicator. */
COLL_API coll_status coll_multicast_group(void *buffer, size_t bytes, int root, int tag,
                                          coll_group *group);
COLL_API coll_status coll_imulticast_group(void *buffer, size_t bytes, int root, int tag,
                                           coll_group *group, coll_request **request);
COLL_API coll_status coll_multicast_group_init(void *buffer, size_t bytes, int root, int tag,
                                               coll_group *group, coll_request **request);

/* A multicast's reverse, and as one in its use of tags: the root receives the combination of all
 * members' elements, in the order of their ranks. The rest is as in coll_reduce. */
COLL_API coll_status coll_reduce_group(const void *send, void *receive, size_t count,
                                       const coll_reducer *reducer, int root, int tag,
                                       coll_group *group);
COLL_API coll_status coll_ireduce_group(const void *send, void *receive, size_t count,
                                        const coll_reducer *reducer, int root, int tag,
                                        coll_group *group, coll_request **request);
COLL_API coll_status coll_reduce_group_init(const void *send, void *receive, size_t count,
                                            const coll_reducer *reducer, int root, int tag,
                                            coll_group *group, coll_request **request);

/* Collective. Copies the root's buffer to one rank of every other node: its coll_comm_node_leader.
 * The rest return at once, and their buffers, which may be NULL, are not touched. */
COLL_API coll_status coll_bcast_nodes(void *buffer, size_t bytes, int root, coll_comm *comm);

#endif
