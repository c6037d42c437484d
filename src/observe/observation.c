#include "observe/observation.h"

#include "observe/trace.h"
#include "op/operation.h"

#include <stddef.h>

atomic_bool observing = true;

static _Thread_local struct observation current;

struct observation *observation_of_thread(void)
{
    return &current;
}

void observation_begin(coll_op op)
{
    trace_expect_waits(true);
    current = (struct observation){
        .key = {.op = op, .reason = REASON_INVALID}, .is_open = true, .start = trace_now()};
}

void observation_note_reason(enum reason reason)
{
    current.key.reason = reason;
}

void observation_set_size(struct observation *observation, int64_t bytes, int blocks)
{
    observation->key.range = size_range(ceil_div(bytes, blocks));
    observation->bytes = bytes;
    observation->is_sized = true;
}

struct observation *observation_stop(void)
{
    const bool is_wanted = current.is_open && is_observing();
    current.is_open = false;
    current.end = trace_now();
    trace_expect_waits(false);
    return is_wanted ? &current : NULL;
}

static void trace_call(const struct observation *observation)
{
    const struct row_key *key = &observation->key;
    if (trace_is_on())
        trace_record(&(struct trace_span){.kind = key->is_request ? SPAN_REQUEST : SPAN_CALL,
                                          .name = coll_op_name(key->op),
                                          .algorithm = row_algorithm(key),
                                          .reason = reason_text(key->reason)->key,
                                          .start = observation->start,
                                          .end = observation->end,
                                          .amount = observation->bytes});
}

void observation_record(struct observation *observation, bool succeeded)
{
    const int64_t nanoseconds = observation->end - observation->start;
    if (succeeded && observation->key.reason == REASON_INVALID && observation->bytes == 0)
        observation->key.reason = REASON_EMPTY;
    if (succeeded && observation->sample)
        *observation->sample = nanoseconds;
    tally_add(&observation->key, (struct amounts){1, observation->bytes, nanoseconds});
    trace_call(observation);
}

coll_status observation_end(coll_status status)
{
    struct observation *observation = observation_stop();
    if (observation)
        observation_record(observation, status == COLL_OK);
    return status;
}

void observation_begin_request(coll_op op)
{
    observation_begin(op);
    current.key.is_request = true;
    current.key.reason = REASON_EMPTY;
}

void observation_start_request(bool started, struct observation *kept)
{
    const struct observation *observation = observation_stop();
    *kept = started && observation ? *observation : (struct observation){0};
    if (kept->start)
        tally_add(&kept->key, (struct amounts){1, kept->bytes, 0});
}

void observation_end_request(struct observation *observation)
{
    observation->end = trace_now();
    tally_add(&observation->key, (struct amounts){0, 0, observation->end - observation->start});
    trace_call(observation);
}
