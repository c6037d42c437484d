#include "shm/ring_writer.h"

#include "base/arith.h"
#include "base/copy.h"
#include "observe/clock.h"

#ifdef __SSE2__
#include <emmintrin.h>
#include <stdbool.h>

static void stream(char *to, const char *from, int64_t bytes)
{
    enum { LINE = 64 };
    for (; bytes >= LINE; bytes -= LINE, to += LINE, from += LINE)
        for (int i = 0; i < LINE; i += sizeof(__m128i))
            _mm_stream_si128((void *)(to + i), _mm_loadu_si128((const void *)(from + i)));
    memcpy(to, from, bytes);
    _mm_sfence();
}

enum { WRITES_PER_TRIAL = 64, MOST_CONFIDENCE = 2 };

static int range_of(int64_t bytes)
{
    return min_int(bit_length(bytes / LEAST_STREAMED_BYTES), STREAMED_SIZE_RANGES) - 1;
}

static void copy(bool streamed, void *to, const void *from, int64_t bytes)
{
    if (streamed)
        stream(to, from, bytes);
    else
        copy_long(to, from, bytes);
}

static int64_t nanoseconds_once_drained(void)
{
    _mm_mfence();
    return clock_now();
}

static int64_t time_copy(bool streamed, void *to, const void *from, int64_t bytes)
{
    const int64_t start = nanoseconds_once_drained();
    copy(streamed, to, from, bytes);
    return (nanoseconds_once_drained() - start) * 1000 / bytes;
}

void ring_writer_copy(struct ring_writer *writer, void *to, const void *from, int64_t bytes)
{
    if (bytes < LEAST_STREAMED_BYTES || (uintptr_t)to % sizeof(__m128i)) {
        copy_any(to, from, bytes);
        return;
    }
    struct write_trial *trial = &writer->trials[range_of(bytes)];
    const unsigned turn = trial->writes++ % WRITES_PER_TRIAL;
    if (turn == 0) {
        trial->cached_cost = time_copy(false, to, from, bytes);
    } else if (turn == 1) {
        const int64_t cost = time_copy(true, to, from, bytes);
        const bool won = cost < trial->cached_cost;
        trial->confidence = won ? min_int(trial->confidence + 1, MOST_CONFIDENCE)
                                : max_int(trial->confidence - 1, 1 - MOST_CONFIDENCE);
    } else {
        copy(trial->confidence > 0, to, from, bytes);
    }
}

#else

void ring_writer_copy(struct ring_writer *writer, void *to, const void *from, int64_t bytes)
{
    (void)writer;
    copy_long(to, from, bytes);
}

#endif
