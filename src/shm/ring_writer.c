#include "shm/ring_writer.h"

#include "base/arith.h"
#include "base/copy.h"
#include "observe/clock.h"

#include <stdatomic.h>

/* A write that is longer than a trial counts as several. */
enum { WRITES_PER_TRIAL = 128, LONGEST_TRIAL = 32 * 1024, MOST_CONFIDENCE = 2 };

static int range_of(int64_t bytes)
{
    return min_int(bit_length(bytes / LEAST_STREAMED_BYTES), STREAMED_SIZE_RANGES) - 1;
}

/* The readers still hold the lines. A string move is slow to start, and then need not fetch them.
 */
static void copy_run(bool streamed, char *to, const char *from, int64_t bytes)
{
    enum { LEAST_STRING_MOVE = 32 * 1024 };
    if (streamed)
        copy_uncached(to, from, bytes);
    else if (bytes < LEAST_STRING_MOVE)
        copy_prefetching(to, from, bytes);
    else
        copy_long(to, from, bytes);
}

/* Only whole lines go round the cache well, so a layout is packed in the first cache before. */
static void copy(bool streamed, char *to, struct source from, int64_t bytes)
{
    char piece[2048];
    if (!from.layout)
        copy_run(streamed, to, (const char *)from.base + from.first, bytes);
    else if (!streamed)
        layout_gather(from.layout, from.base, from.first, to, bytes);
    else
        for (int64_t done = 0, now = 0; (now = min64(bytes - done, sizeof piece)); done += now) {
            layout_gather(from.layout, from.base, from.first + done, piece, now);
            copy_uncached(to + done, piece, now);
        }
    if (streamed)
        fence_uncached();
}

static int64_t nanoseconds_once_drained(void)
{
    atomic_thread_fence(memory_order_seq_cst);
    return clock_now();
}

static int64_t time_copy(bool streamed, void *to, struct source from, int64_t bytes)
{
    const int64_t start = nanoseconds_once_drained();
    copy(streamed, to, from, bytes);
    return (nanoseconds_once_drained() - start) * 1000 / bytes;
}

/* One write is timed through the cache, and the next around it. */
static void run_trial(struct write_trial *trial, void *to, struct source from, int64_t bytes)
{
    if (trial->cached_cost == 0) {
        trial->cached_cost = max64(1, time_copy(false, to, from, bytes));
        return;
    }
    /* Its readers then fetch from memory, so it must win by enough to pay for that too. */
    const bool won = 6 * time_copy(true, to, from, bytes) < 5 * trial->cached_cost;
    trial->confidence = won ? min_int(trial->confidence + 1, MOST_CONFIDENCE)
                            : max_int(trial->confidence - 1, 1 - MOST_CONFIDENCE);
    trial->cached_cost = 0;
    trial->rest = WRITES_PER_TRIAL;
}

void ring_writer_copy(struct ring_writer *writer, void *to, struct source from, int64_t bytes)
{
    if (bytes < LEAST_STREAMED_BYTES || !HAS_UNCACHED_STORES) {
        copy(false, to, from, bytes);
        return;
    }
    struct write_trial *trial = &writer->trials[range_of(bytes)];
    const int64_t tried = trial->rest > 0 ? 0 : min64(bytes, LONGEST_TRIAL);
    if (tried)
        run_trial(trial, to, from, tried);
    trial->rest -= (int)ceil_div(bytes - tried, LONGEST_TRIAL);
    from.first += tried;
    if (bytes > tried)
        copy(trial->confidence > 0, (char *)to + tried, from, bytes - tried);
}
