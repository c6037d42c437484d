/* This process's calls, bytes and time, by operation, size range and algorithm. Thread-safe. */
#ifndef COLL_OBSERVE_TALLY_H
#define COLL_OBSERVE_TALLY_H

#include "base/arith.h"
#include "observe/reason.h"

#include <coll/model.h>

#include <stdbool.h>

/* Range 0 is the size 0. Range r holds the sizes from 4^(r-1) to 4^r - 1. */
enum { SIZE_RANGES = 33 };

static inline int size_range(int64_t size)
{
    return (bit_length(size) + 1) / 2;
}

static inline int64_t range_least(int range)
{
    return range ? (int64_t)1 << 2 * (range - 1) : 0;
}

static inline int64_t range_most(int range)
{
    return range + 1 < SIZE_RANGES ? range_least(range + 1) - 1 : INT64_MAX;
}

/* The last algorithms' numbers stand for the paths of device memory, in their own order. */
enum { MAX_ALGORITHMS = 32, GPU_ROWS = 3, FIRST_GPU_ROW = MAX_ALGORITHMS - GPU_ROWS };

/* What the calls of one row of the report have in common. */
struct row_key {
    coll_op op;
    int range;
    bool is_request;
    enum reason reason;
    int algorithm; /* its index in the operation's table, if there is no reason */
};

struct amounts {
    int64_t calls, bytes, nanoseconds;
};

struct row {
    struct row_key key;
    struct amounts sum;
};

/* NULL if nothing ran. */
const char *row_algorithm(const struct row_key *key);

void tally_add(const struct row_key *key, struct amounts amounts);
/* Finds the next row that has calls, in the order of the key. *cursor starts at 0. */
bool tally_next(int *cursor, struct row *row);

/* Setting communicators up: `calls` counts them. */
void tally_add_set_up(int64_t nanoseconds);
struct amounts tally_set_up(void);

#endif
