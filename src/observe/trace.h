/* Marks spans of time for COLL_TRACE, from any thread:
 *
 *     const int64_t start = trace_begin();
 *     ...
 *     trace_end(start, SPAN_COPY, "pack", bytes);
 */
#ifndef COLL_OBSERVE_TRACE_H
#define COLL_OBSERVE_TRACE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum span_kind {
    /* These nest, and end on the thread that began them. */
    SPAN_CALL,
    SPAN_COPY,
    SPAN_WAIT,
    /* These may overlap in any way. */
    SPAN_REQUEST,
    SPAN_ROUND,
    SPAN_GPU,
    SPAN_KINDS
};

/* Its texts must last until the process exits. */
struct trace_span {
    enum span_kind kind;
    const char *name;
    const char *algorithm, *reason; /* may be NULL */
    int64_t start, end;             /* by clock_now */
    int64_t amount;                 /* a round's number, or bytes */
};

extern atomic_bool tracing __attribute__((visibility("hidden")));

static inline bool trace_is_on(void)
{
    return __builtin_expect(atomic_load_explicit(&tracing, memory_order_acquire), false);
}

/* The time. Asking for it ends this thread's wait, since something is being done. */
int64_t trace_now(void);
void trace_record(const struct trace_span *span);

/* 0 if there is no trace. */
static inline int64_t trace_begin(void)
{
    return trace_is_on() ? trace_now() : 0;
}

static inline void trace_end(int64_t start, enum span_kind kind, const char *name, int64_t amount)
{
    if (__builtin_expect(start != 0, false))
        trace_record(&(struct trace_span){
            .kind = kind, .name = name, .start = start, .end = trace_now(), .amount = amount});
}

/* Call it for each fruitless poll. A wait is drawn from the first until the next trace_now. */
void trace_idle(void);
/* Only within a call is that next trace_now sure to come in time. */
void trace_expect_waits(bool expected);

#endif
