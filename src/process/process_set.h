/* Processes that have met: each knows where the others run, has mapped those of its node, and has
 * their first one's policy. A further communicator among any of them needs none of that again. */
#ifndef COLL_PROCESS_PROCESS_SET_H
#define COLL_PROCESS_PROCESS_SET_H

#include "base/bootstrap.h"
#include "select/selector.h"
#include "shm/arena.h"

enum {
    MEMBER_MAPS_PEERS = 1, /* all those of its node in the set */
    MEMBER_SINGLE_COPY = 2,
    MEMBER_HAS_DRIVER = 4, /* of a GPU, installed */
    MEMBER_TRACES = 8,
    MEMBER_CANNOT_WRITE = 16, /* its report or its trace */
    MEMBER_HAS_SETTINGS = 32
};

struct set_member {
    int node; /* the index of its first member */
    unsigned flags;
    uint64_t fingerprint; /* of its settings */
    struct locality locality;
    struct shm_peer *peer; /* if it is on this node, and mapped */
};

/* It never changes. */
struct process_set {
    uint64_t id;
    atomic_int users;
    int size, index; /* of this process */
    int node_size;
    bool oversubscribed, is_traced;
    const struct policy *policy;
    struct shm_arena *arena; /* NULL if this process has none */
    struct set_member members[];
};

/* Collective. If memory runs out on one rank, it fails on all. */
coll_status process_set_meet(const struct bootstrap *ranks, struct process_set **made);

/* The process keeps the largest set that is offered to it, and of equal ones the latest. */
void process_set_keep(struct process_set *set);
/* NULL if none is kept. */
struct process_set *process_set_kept(void);
/* Call it for each set that was made or asked for. Accepts NULL. */
void process_set_release(struct process_set *set);

#endif
