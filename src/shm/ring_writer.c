#include "shm/ring_writer.h"

#include "base/arith.h"
#include "shm/copy.h"

#include <stdatomic.h>
#include <time.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { CAN_STREAM = true };

static void stream(char *to, const char *from, int64_t bytes)
{
    enum { LINE = 64 };
    for (; bytes >= LINE; bytes -= LINE, to += LINE, from += LINE)
        for (int i = 0; i < LINE; i += sizeof(__m128i))
            _mm_stream_si128((void *)(to + i), _mm_loadu_si128((const void *)(from + i)));
    memcpy(to, from, bytes);
    _mm_sfence();
}
#else
enum { CAN_STREAM = false };
#define stream memcpy
#endif

enum { WRITES_PER_TRIAL = 64, MOST_CONFIDENCE = 2 };

static int range_of(int64_t bytes)
{
    return min_int(bit_length(bytes / LEAST_STREAMED_BYTES), STREAMED_SIZE_RANGES) - 1;
}

bool ring_writer_streams(const struct ring_writer *writer, int64_t bytes)
{
    return bytes >= LEAST_STREAMED_BYTES && writer->trials[range_of(bytes)].confidence > 0;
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
    struct timespec now;
    atomic_thread_fence(memory_order_seq_cst);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t time_copy(bool streamed, void *to, const void *from, int64_t bytes)
{
    const int64_t start = nanoseconds_once_drained();
    copy(streamed, to, from, bytes);
    return (nanoseconds_once_drained() - start) * 1000 / bytes;
}

void ring_writer_copy(struct ring_writer *writer, void *to, const void *from, int64_t bytes)
{
    if (!CAN_STREAM || bytes < LEAST_STREAMED_BYTES) {
        copy_long(to, from, bytes);
        return;
    }
    struct trial *trial = &writer->trials[range_of(bytes)];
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
