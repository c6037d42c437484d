#include "base/copy.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LINE = 64, AHEAD = 16 * LINE };

/* No prefetch goes past the end, where another core may be at work. */
void copy_prefetching(void *to, const void *from, int64_t bytes)
{
    char *target = to;
    const char *source = from;
    for (int64_t at = 0; at < min64(bytes, AHEAD); at += LINE)
        prefetch_to_write(target + at);
    for (; bytes >= LINE; bytes -= LINE, target += LINE, source += LINE) {
        char line[LINE]; /* loaded whole, as a load waits for a store to the same place in a page */
        if (bytes > AHEAD) {
            __builtin_prefetch(source + AHEAD);
            prefetch_to_write(target + AHEAD);
        }
        memcpy(line, source, LINE);
        memcpy(target, line, LINE);
    }
    copy_short(target, source, bytes);
}

void copy_uncached(void *to, const void *from, int64_t bytes)
{
    char *target = to;
    const char *source = from;
#ifdef __SSE2__
    const int64_t head = min64(bytes, (int64_t)(-(uintptr_t)to % LINE));
    copy_short(target, source, head);
    for (target += head, source += head, bytes -= head; bytes >= LINE;
         bytes -= LINE, target += LINE, source += LINE) {
        const __m128i *in = (const void *)source;
        __m128i *out = (void *)target;
        const __m128i a = _mm_loadu_si128(in), b = _mm_loadu_si128(in + 1);
        const __m128i c = _mm_loadu_si128(in + 2), d = _mm_loadu_si128(in + 3);
        if (bytes > AHEAD)
            __builtin_prefetch(source + AHEAD);
        _mm_stream_si128(out, a);
        _mm_stream_si128(out + 1, b);
        _mm_stream_si128(out + 2, c);
        _mm_stream_si128(out + 3, d);
    }
#endif
    copy_any(target, source, bytes);
}

void fence_uncached(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}
