/* One rank's part in a multicast that only its root knows of: see coll/send.h. */
#ifndef COLL_CALL_ADDRESSED_H
#define COLL_CALL_ADDRESSED_H

#include "comm/group.h"
#include "net/relay.h"

struct addressed {
    enum { SENDS, PROBES, RECEIVES } role;
    coll_comm *comm;
    coll_group *group; /* of a send, with its root */
    struct block data;
    int root, tag;
    coll_multicast_info *info; /* may be NULL */
    atomic_bool is_cancelled;

    bool has_found;
    uint64_t found_tag; /* in shared memory */
    struct shm_request *near;
    struct relay *relay;
    bool is_listed;
    struct addressed *earlier, *later; /* of the communicator's receives that have found nothing */
};

/* These take a part whose members above `is_cancelled` are set. The first runs it to its end, and
 * the second makes a request of it, which holds on to the group. */
coll_status addressed_run(struct addressed *part);
coll_status addressed_request(const struct addressed *part, coll_request **made);

#endif
