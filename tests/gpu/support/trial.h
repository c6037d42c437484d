/* One call of the API on the world's ranks, with buffers of any kind and a known result. */
#ifndef COLL_TESTS_GPU_TRIAL_H
#define COLL_TESTS_GPU_TRIAL_H

#include "memory.h"

#include <coll/coll.h>

#define COLL(call) CHECK((call) == COLL_OK, "%s", coll_last_error())

enum operation {
    BCAST,
    ALLTOALL,
    ALLTOALL_IN_PLACE,
    ALLTOALLV,
    ALLTOALLV_IN_PLACE,
    ALLGATHER,
    ALLGATHER_IN_PLACE,
    ALLGATHERV,
    MULTICAST, /* to all ranks but one, if there are three or more */
    OPERATIONS
};

enum { MAX_RANKS = 16 };

struct trial {
    enum operation operation;
    size_t bytes; /* of a block, or at most */
    int serial, root;
    coll_comm *comm;
    coll_group *group; /* NULL on a rank that a multicast leaves out */
    struct buffer send, receive;
    const void *input;
    size_t send_bytes[MAX_RANKS], send_offsets[MAX_RANKS];
    size_t receive_bytes[MAX_RANKS], receive_offsets[MAX_RANKS];
};

/* Every rank makes the same trials in the same order. The buffers are filled. */
void trial_open(struct trial *trial, coll_comm *comm, enum operation operation, size_t bytes,
                enum kind send, enum kind receive);
/* Fills them anew, for a request that is started again. */
void trial_refill(struct trial *trial);
void trial_check(const struct trial *trial);
void trial_close(struct trial *trial);

bool trial_takes_part(const struct trial *trial);
coll_status trial_run(const struct trial *trial);
coll_status trial_enqueue(const struct trial *trial, CUstream stream);
/* NULL on a rank that takes no part. */
coll_request *trial_request(const struct trial *trial);

/* Opens, runs, checks and closes one, which must take `path` if that is not NULL. */
void try_blocking(coll_comm *comm, enum operation operation, size_t bytes, enum kind send,
                  enum kind receive, const char *path);
/* The same through a request, which is started twice. */
void try_request(coll_comm *comm, enum operation operation, size_t bytes, enum kind send,
                 enum kind receive, const char *path);
void check_path(const struct trial *trial, const char *path);

#endif
