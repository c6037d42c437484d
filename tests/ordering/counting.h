/* Tells counted.c of every atomic load that follows. All polling is done by those. */
#ifndef COLL_TESTS_ORDERING_COUNTING_H
#define COLL_TESTS_ORDERING_COUNTING_H

#include <stdatomic.h>

void count_load(const volatile void *address);

/* Reading an atomic object loads it, in the strongest order. */
#undef atomic_load_explicit
#define atomic_load_explicit(address, order) (count_load(address), *(address))

#endif
