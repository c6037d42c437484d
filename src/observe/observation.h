/* Follows one call from its start to its end, for the report, the comparison and the trace. The
 * layers that the call passes through note what becomes of it in their thread's observation. */
#ifndef COLL_OBSERVE_OBSERVATION_H
#define COLL_OBSERVE_OBSERVATION_H

#include "observe/tally.h"

#include <stdatomic.h>

struct observation {
    struct row_key key; /* its reason is REASON_INVALID until something else is noted */
    int64_t bytes;
    int64_t start, end;
    int64_t *sample; /* where a comparison wants the time if the call succeeds, or NULL */
    bool is_open, is_sized;
};

/* Also true until the settings are read, so that the process's first call is timed. */
extern atomic_bool observing __attribute__((visibility("hidden")));

static inline bool is_observing(void)
{
    return __builtin_expect(atomic_load_explicit(&observing, memory_order_relaxed), false);
}

struct observation *observation_of_thread(void);

void observation_begin(coll_op op);
void observation_note_reason(enum reason reason);
/* `bytes` is the whole message, or so many `blocks` together. */
void observation_set_size(struct observation *observation, int64_t bytes, int blocks);

/* Stops the clock. NULL if there is nothing to record, as when an error handler made a call of its
 * own within this one. */
struct observation *observation_stop(void);
/* Counts a stopped call. One that succeeded with nothing noted had no data. */
void observation_record(struct observation *observation, bool succeeded);
/* Both of those. Returns `status`. */
coll_status observation_end(coll_status status);

/* A request counts when it starts. Its time follows when it is over, on any thread. */
void observation_begin_request(coll_op op);
void observation_start_request(bool started, struct observation *kept);
void observation_end_request(struct observation *observation);

#endif
