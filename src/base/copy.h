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

static inline bool copies_want_prefetching(void)
{
#ifdef __x86_64__
    return __builtin_cpu_is("intel");
#else
    return false;
#endif
}

/* memcpy, but for two cases in which it is slow. Beyond a core's own caches, Intel's servers copy
 * half as fast again with both sides prefetched. AMD's Zen 3 is several times slower if the target
 * lies a few bytes further into its page than the source, which successive mallocs bring about. */
static inline void copy_long(void *to, const void *from, int64_t bytes)
{
    enum { PAGE = 4096, LINE = 64, UNCACHED = 1 << 20, AHEAD = 16 * LINE };
    char *target = to;
    const char *source = from;
    const uintptr_t lead = ((uintptr_t)to - (uintptr_t)from) % PAGE;
    if (bytes >= UNCACHED && copies_want_prefetching())
        for (; bytes > AHEAD; bytes -= LINE, target += LINE, source += LINE) {
            __builtin_prefetch(source + AHEAD);
            prefetch_to_write(target + AHEAD);
            memcpy(target, source, LINE);
        }
    else if (lead > 0 && lead < LINE && !copies_want_prefetching())
        for (; bytes >= LINE; bytes -= LINE)
            memcpy(target + bytes - LINE, source + bytes - LINE, LINE);
    memcpy(target, source, bytes);
}

static ALWAYS_INLINE void copy_any(void *to, const void *from, int64_t bytes)
{
    if (bytes <= LONGEST_SHORT_COPY)
        copy_short(to, from, bytes);
    else
        copy_long(to, from, bytes);
}

#endif
