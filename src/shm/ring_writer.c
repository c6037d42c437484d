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
}

enum { WRITES_PER_TRIAL = 64, MOST_CONFIDENCE = 2 };

static int range_of(int64_t bytes)
{
    return min_int(bit_length(bytes / LEAST_STREAMED_BYTES), STREAMED_SIZE_RANGES) - 1;
}

/* Only whole lines go round the cache well, so a layout is packed in the first cache before. */
static void copy(bool streamed, char *to, struct source from, int64_t bytes)
{
    char piece[2048];
    if (!streamed) {
        layout_pack(from.layout, from.base, from.first, to, bytes);
        return;
    }
    if (!from.layout)
        stream(to, (const char *)from.base + from.first, bytes);
    for (int64_t done = 0, now = 0; from.layout && (now = min64(bytes - done, sizeof piece));
         done += now) {
        layout_gather(from.layout, from.base, from.first + done, piece, now);
        stream(to + done, piece, now);
    }
    _mm_sfence();
}

static int64_t nanoseconds_once_drained(void)
{
    _mm_mfence();
    return clock_now();
}

static int64_t time_copy(bool streamed, void *to, struct source from, int64_t bytes)
{
    const int64_t start = nanoseconds_once_drained();
    copy(streamed, to, from, bytes);
    return (nanoseconds_once_drained() - start) * 1000 / bytes;
}

void ring_writer_copy(struct ring_writer *writer, void *to, struct source from, int64_t bytes)
{
    if (bytes < LEAST_STREAMED_BYTES || (uintptr_t)to % sizeof(__m128i)) {
        copy(false, to, from, bytes);
        return;
    }
    struct write_trial *trial = &writer->trials[range_of(bytes)];
    const unsigned turn = trial->writes++ % WRITES_PER_TRIAL;
    if (turn == 0) {
        trial->cached_cost = time_copy(false, to, from, bytes);
    } else if (turn == 1) {
        const int64_t cost = time_copy(true, to, from, bytes);
        /* Its readers then fetch from memory, so it must win by enough to pay for that too. */
        const bool won = 3 * cost < 2 * trial->cached_cost;
        trial->confidence = won ? min_int(trial->confidence + 1, MOST_CONFIDENCE)
                                : max_int(trial->confidence - 1, 1 - MOST_CONFIDENCE);
    } else {
        copy(trial->confidence > 0, to, from, bytes);
    }
}

#else

void ring_writer_copy(struct ring_writer *writer, void *to, struct source from, int64_t bytes)
{
    (void)writer;
    layout_pack(from.layout, from.base, from.first, to, bytes);
}

#endif
