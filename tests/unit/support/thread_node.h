/* A node whose ranks are threads. They count faults, since only the test's own may assert. */
#ifndef COLL_TESTS_SUPPORT_THREAD_NODE_H
#define COLL_TESTS_SUPPORT_THREAD_NODE_H

#include "shm/node.h"

typedef void rank_main(const struct bootstrap *ranks, const void *context);

/* Runs `size` ranks to their end, and fails the test if any of them reported a fault. */
void run_ranks(int size, rank_main *run, const void *context);

void rank_expect(bool good, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
