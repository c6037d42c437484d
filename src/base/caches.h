/* What copies need to know of the processor's caches. */
#ifndef COLL_BASE_CACHES_H
#define COLL_BASE_CACHES_H

#include <stdbool.h>
#include <stdint.h>

/* The bytes of the largest cache that a core has to itself, or 0 if that is not known. */
int64_t private_cache_bytes(void);

/* Whether work on so many bytes is faster with its output written around the caches. */
bool is_best_uncached(int64_t bytes);

#endif
