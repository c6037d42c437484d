/* Multicasts whose ranks and size only the root knows, as in a task runtime's broadcast.
 *
 * The root sends, and each rank that it names receives by tag. No other rank does anything. Between
 * nodes the message takes a tree that travels with it: one rank of each node passes it on, to that
 * node and to two others. It does so while it probes or has a receive in flight, for any tag. So a
 * member on another node may get a message only once other members look for one.
 *
 * A root's messages to one set of ranks are received in order, each by the earliest receive that
 * accepts it. Their tags are apart from those of
 * coll/multicast.h. Buffers are host memory. Errors and threads are as in coll/collectives.h, and
 * requests as in coll/request.h. */
#ifndef COLL_SEND_H
#define COLL_SEND_H

#include <coll/multicast.h>

/* For the root or the tag of a probe or a receive. */
#define COLL_ANY (-1)

/* Later versions will keep this as it is. */
typedef struct coll_multicast_info {
    size_t bytes;
    int root, tag;
} coll_multicast_info;

/* Sends a message, which may be empty, to each of `count` different ranks. The caller may be among
 * them, and gets nothing. Like MPI_Send, it may wait until they receive it. */
COLL_API coll_status coll_multicast_send(const void *data, size_t bytes, const int *ranks,
                                         int count, int tag, coll_comm *comm);
COLL_API coll_status coll_imulticast_send(const void *data, size_t bytes, const int *ranks,
                                          int count, int tag, coll_comm *comm,
                                          coll_request **request);

/* Local, and does not wait. Sets *found to whether a message has come, and *info to what it is. A
 * receive of that root and tag then gets it, unless another receive has done so. */
COLL_API coll_status coll_multicast_probe(int root, int tag, coll_comm *comm, int *found,
                                          coll_multicast_info *info);

/* Waits for a message, and describes it in *info unless that is NULL. For one that is longer than
 * `capacity` it returns COLL_ERR_ARGUMENT, and leaves it to another receive. */
COLL_API coll_status coll_multicast_receive(void *buffer, size_t capacity, int root, int tag,
                                            coll_comm *comm, coll_multicast_info *info);
/* *info is set at completion. coll_request_free cancels one that has found no message. */
COLL_API coll_status coll_imulticast_receive(void *buffer, size_t capacity, int root, int tag,
                                             coll_comm *comm, coll_multicast_info *info,
                                             coll_request **request);

#endif
