#include "observe/trace_buffer.h"

#include "observe/clock.h"

#include <stdlib.h>

atomic_bool tracing;

static struct trace_buffer buffer;

static _Thread_local struct {
    int number;
    bool expects_waits;
    int64_t waiting_since;
} thread;

bool trace_start(int64_t capacity)
{
    buffer.entries = calloc(capacity, sizeof *buffer.entries);
    buffer.capacity = capacity;
    buffer.to_time_of_day = clock_to_time_of_day();
    tracing = buffer.entries != NULL;
    return tracing;
}

const struct trace_buffer *trace_buffer(void)
{
    return &buffer;
}

void trace_record(const struct trace_span *span)
{
    const int64_t index = atomic_fetch_add_explicit(&buffer.offered, 1, memory_order_relaxed);
    if (index < buffer.capacity) {
        if (!thread.number)
            thread.number = ++buffer.threads;
        buffer.entries[index].span = *span;
        atomic_store_explicit(&buffer.entries[index].thread, thread.number, memory_order_release);
        return;
    }
    if (index == buffer.capacity)
        buffer.first_drop = span->end;
    atomic_store_explicit(&buffer.last_drop, span->end, memory_order_relaxed);
    atomic_fetch_add_explicit(&buffer.dropped[span->kind], 1, memory_order_relaxed);
}

int64_t trace_now(void)
{
    const int64_t now = clock_now();
    if (thread.waiting_since)
        trace_record(&(struct trace_span){
            .kind = SPAN_WAIT, .name = "wait", .start = thread.waiting_since, .end = now});
    thread.waiting_since = 0;
    return now;
}

void trace_idle(void)
{
    if (thread.expects_waits && !thread.waiting_since)
        thread.waiting_since = clock_now();
}

void trace_expect_waits(bool expected)
{
    thread.expects_waits = expected;
}
