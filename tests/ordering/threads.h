/* Threads as the ranks of a node, in a way that ThreadSanitizer can follow: they all see the
 * segment at one address, and a copy between processes is a plain one. */
#ifndef COLL_TESTS_ORDERING_THREADS_H
#define COLL_TESTS_ORDERING_THREADS_H

#include "shm/node.h"

enum { MOST_RANKS = 8 };

void run_as_ranks(int size, void (*run)(const struct bootstrap *ranks));

/* While this is set, the thread's copies between processes fail. */
extern _Thread_local bool copies_are_refused;

#endif
