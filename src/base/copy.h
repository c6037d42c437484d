/* Copies and prefetches that are faster than memcpy alone. */
#ifndef COLL_BASE_COPY_H
#define COLL_BASE_COPY_H

#include "base/arith.h"

#include <string.h>

/* Asks for a cache line in order to write it. Compilers emit this for x86 only under -mprfchw. */
static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

enum { LONGEST_SHORT_COPY = 64 };

/* Two overlapping moves of constant size, and no call. */
static ALWAYS_INLINE void copy_short(void *to, const void *from, int64_t bytes)
{
#define COPY_BOTH_ENDS(size) \
    (memcpy(to, from, size), \
     memcpy((char *)to + bytes - (size), (const char *)from + bytes - (size), size))
    if (bytes >= 8 && bytes <= 16)
        COPY_BOTH_ENDS(8);
    else if (bytes > 32)
        COPY_BOTH_ENDS(32);
    else if (bytes > 16)
        COPY_BOTH_ENDS(16);
    else if (bytes >= 4)
        COPY_BOTH_ENDS(4);
    else
        for (int64_t i = 0; i < bytes; i++)
            ((char *)to)[i] = ((const char *)from)[i];
#undef COPY_BOTH_ENDS
}

static inline bool is_intel(void)
{
#ifdef __x86_64__
    return __builtin_cpu_is("intel");
#else
    return false;
#endif
}

/* Fetches both sides ahead. That also pays where another core has read the target's lines. */
void copy_prefetching(void *to, const void *from, int64_t bytes);

/* memcpy, but for two cases in which it is slow. Beyond a core's own caches, Intel's servers copy
 * half as fast again with both sides prefetched. AMD's Zen 3 is several times slower if the target
 * lies a few bytes further into its page than the source, which successive mallocs bring about.
 * A simulation charges for memcpy alone. */
static inline void copy_long(void *to, const void *from, int64_t bytes)
{
    enum { PAGE = 4096, LINE = 64, UNCACHED = 1 << 20 };
    const uintptr_t lead = ((uintptr_t)to - (uintptr_t)from) % PAGE;
    if (!COLL_SIMULATED && (is_intel() ? bytes >= UNCACHED : lead > 0 && lead < LINE))
        copy_prefetching(to, from, bytes);
    else
        memcpy(to, from, bytes);
}

static ALWAYS_INLINE void copy_any(void *to, const void *from, int64_t bytes)
{
    if (bytes <= LONGEST_SHORT_COPY)
        copy_short(to, from, bytes);
    else
        copy_long(to, from, bytes);
}

#ifdef __SSE2__
enum { HAS_UNCACHED_STORES = 1 };
#else
enum { HAS_UNCACHED_STORES = 0 };
#endif

/* Writes around the caches. Only the fence orders later stores after it. */
void copy_uncached(void *to, const void *from, int64_t bytes);
void fence_uncached(void);

#endif
