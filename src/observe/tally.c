#include "observe/tally.h"

#include "op/operation.h"

#include <stdatomic.h>

enum { OUTCOMES = MAX_ALGORITHMS + REASON_COUNT };

struct counters {
    _Atomic int64_t calls, bytes, nanoseconds;
};

static struct counters rows[OP_COUNT * SIZE_RANGES * 2 * OUTCOMES], set_up;

static int index_of(const struct row_key *key)
{
    const int outcome = key->reason ? MAX_ALGORITHMS + (int)key->reason : key->algorithm;
    return (((int)key->op * SIZE_RANGES + key->range) * 2 + key->is_request) * OUTCOMES + outcome;
}

static struct row_key key_at(int index)
{
    const int outcome = index % OUTCOMES, rest = index / OUTCOMES;
    return (struct row_key){.op = rest / 2 / SIZE_RANGES,
                            .range = rest / 2 % SIZE_RANGES,
                            .is_request = rest % 2,
                            .reason = max_int(0, outcome - MAX_ALGORITHMS),
                            .algorithm = outcome};
}

static void add(struct counters *counters, struct amounts amounts)
{
    atomic_fetch_add_explicit(&counters->calls, amounts.calls, memory_order_relaxed);
    atomic_fetch_add_explicit(&counters->bytes, amounts.bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&counters->nanoseconds, amounts.nanoseconds, memory_order_relaxed);
}

static struct amounts amounts_in(const struct counters *counters)
{
    return (struct amounts){counters->calls, counters->bytes, counters->nanoseconds};
}

const char *row_algorithm(const struct row_key *key)
{
    static const char *const paths[GPU_ROWS] = {"gpu-staged", "gpu-nccl", "gpu-ipc"};
    if (!key->reason && key->algorithm >= FIRST_GPU_ROW)
        return paths[key->algorithm - FIRST_GPU_ROW];
    return key->reason ? reason_text(key->reason)->algorithm
                       : coll_algorithm_name(key->op, key->algorithm);
}

void tally_add(const struct row_key *key, struct amounts amounts)
{
    add(&rows[index_of(key)], amounts);
}

bool tally_next(int *cursor, struct row *row)
{
    while (*cursor < COUNT_OF(rows) && !rows[*cursor].calls)
        ++*cursor;
    if (*cursor == COUNT_OF(rows))
        return false;
    *row = (struct row){key_at(*cursor), amounts_in(&rows[*cursor])};
    ++*cursor;
    return true;
}

void tally_add_set_up(int64_t nanoseconds)
{
    add(&set_up, (struct amounts){1, 0, nanoseconds});
}

struct amounts tally_set_up(void)
{
    return amounts_in(&set_up);
}
