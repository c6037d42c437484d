/* Where spans are kept until the process exits. Once it is full, later ones are only counted. */
#ifndef COLL_OBSERVE_TRACE_BUFFER_H
#define COLL_OBSERVE_TRACE_BUFFER_H

#include "observe/trace.h"

struct trace_entry {
    struct trace_span span;
    atomic_int thread; /* numbered from 1, and written last: 0 while the entry is incomplete */
};

struct trace_buffer {
    struct trace_entry *entries;
    int64_t capacity;
    int64_t to_time_of_day;
    _Atomic int64_t offered;
    _Atomic int64_t dropped[SPAN_KINDS];
    _Atomic int64_t first_drop, last_drop; /* when those spans ended */
    atomic_int threads;
};

/* Turns tracing on, once. Returns false if there is no memory for `capacity` spans. */
bool trace_start(int64_t capacity);
const struct trace_buffer *trace_buffer(void);

#endif
