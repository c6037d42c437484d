/* A process's shared memory, which serves all its communicators. A peer maps it once. Thread safe.
 * Needs no MPI. */
#ifndef COLL_SHM_ARENA_H
#define COLL_SHM_ARENA_H

#include "topo/hierarchy.h"

#include <stdint.h>

enum { MOST_NODE_RANKS = 2048 };

struct shm_limits {
    int64_t process_bytes; /* the most that the arena may grow to */
    bool single_copy;      /* whether to try the kernel's copies between processes */
};

struct shm_arena;
struct shm_peer;

/* What a process tells the others of its node. */
struct peer_info {
    uint64_t identity; /* random */
    uint64_t address;  /* of the arena, in its owner */
    int process, segment;
};

/* NULL if the system or the limit forbids it. It lasts as long as the process. */
struct shm_arena *shm_arena_create(struct shm_limits limits);
struct peer_info shm_arena_info(const struct shm_arena *arena);

/* Maps a peer, which may be this process, and tries the single copy on it, unless they have met
 * before. NULL if it cannot be mapped. */
struct shm_peer *shm_arena_meet(struct shm_arena *arena, const struct peer_info *info);
bool shm_peer_allows_single_copy(const struct shm_peer *peer);
/* Whether the kernel refused it for want of permission. The next meeting then tries again. */
bool shm_peer_is_forbidden(const struct shm_peer *peer);
/* Lets the peer try the single copy on this process, where Yama would not. */
void shm_arena_admit(struct shm_arena *arena, const struct peer_info *info);

/* What last kept this thread from shared memory or from the single copy, or an empty text. */
const char *shm_failure_reason(void);

#endif
