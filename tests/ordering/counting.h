/* Tells counted.c of every atomic load that follows. All polling is done by those. */
#ifndef COLL_TESTS_ORDERING_COUNTING_H
#define COLL_TESTS_ORDERING_COUNTING_H

#include <stdatomic.h>

void count_load(const volatile void *address);

#undef atomic_load_explicit
#define atomic_load_explicit(address, order) (count_load(address), __atomic_load_n(address, order))

#endif
