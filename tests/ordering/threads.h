/* Threads as the ranks of a node, in a way that ThreadSanitizer can follow: they all see a segment
 * at one address, and a copy between processes is a plain one. */
#ifndef COLL_TESTS_ORDERING_THREADS_H
#define COLL_TESTS_ORDERING_THREADS_H

#include "shm/transfer.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS = 256 };

/* One that has met all the others. */
struct rank {
    int index, count;
    struct shm_arena *arena;
    struct shm_peer *peers[MOST_RANKS];
    struct locality localities[MOST_RANKS];
    const void *context;
};

void run_as_ranks(int count, struct shm_limits limits, void (*run)(struct rank *self),
                  const void *context);
void ranks_meet(void);

/* All ranks call it. Those whose indexes leave the same remainder by `step` get a group. */
struct shm_group *open_group(const struct rank *self, int step);

/* Whether the address lies in a segment, but not in the one that has `own`. */
bool is_in_other_segment(const void *address, const void *own);

/* While this is set, the thread's copies between processes fail. */
extern _Thread_local bool copies_are_refused;

#define REQUIRE(condition, ...) \
    ((condition) ? (void)0 : (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort()))

#endif
