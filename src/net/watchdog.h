/* COLL_TIMEOUT: says which rank a stalled wait is for. The wait itself goes on. */
#ifndef COLL_NET_WATCHDOG_H
#define COLL_NET_WATCHDOG_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Picoseconds, or 0 if it is off. */
extern _Atomic int64_t watchdog_limit;

static inline bool watchdog_is_on(void)
{
    return atomic_load_explicit(&watchdog_limit, memory_order_relaxed) != 0;
}

void watchdog_remember(MPI_Comm comm, int peer);

/* Call it when a poll finds that `peer`, which may be MPI_ANY_SOURCE, has not done its part. */
static inline void watchdog_note(MPI_Comm comm, int peer)
{
    if (watchdog_is_on())
        watchdog_remember(comm, peer);
}

/* Around a set-up under the preload. A rank that lacks coll never comes to it, and cannot say so.
 * So in a process's first one, a communicator's first two ranks speak up if it lasts. */
void watchdog_begin_first_wait(int rank);
void watchdog_end_first_wait(void);

/* Call it for each fruitless poll of a wait, with `polls` counting them from 0. */
void watchdog_poll(unsigned polls, int own_rank, const char *operation);

#endif
