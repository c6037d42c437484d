/* Arithmetic on costs. It is all in saturating integers: ranks must get equal results even if the
 * program has changed the floating-point rounding mode on some of them. */
#ifndef COLL_ALGOS_COST_ARITH_H
#define COLL_ALGOS_COST_ARITH_H

#include "base/arith.h"

/* Picoseconds on the critical path. */
struct cost {
    int64_t latency, bandwidth, copies;
};

static inline int64_t cost_total(struct cost cost)
{
    return cost.latency + cost.bandwidth + cost.copies;
}

#define FOREVER (INT64_MAX / 8) /* leaves room to add a few terms */

static inline int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? FOREVER : min64(product, FOREVER);
}

static inline int64_t scaled_time(int64_t value, int64_t numerator, int64_t denominator)
{
    const int64_t product = saturating_product(value, numerator);
    if (denominator == 1)
        return product;
    return product < FOREVER
               ? product / denominator
               : saturating_product(max64(value, numerator) / denominator, min64(value, numerator));
}

static inline int64_t time_at_rate(int64_t bytes, int64_t rate)
{
    const int64_t femtoseconds_per_byte = INT64_C(1000000000000000) / rate;
    return scaled_time(bytes, femtoseconds_per_byte, 1000);
}

static inline struct cost cost_sum(struct cost a, struct cost b)
{
    return (struct cost){min64(a.latency + b.latency, FOREVER),
                         min64(a.bandwidth + b.bandwidth, FOREVER),
                         min64(a.copies + b.copies, FOREVER)};
}

static inline struct cost cost_max(struct cost a, struct cost b)
{
    return cost_total(a) >= cost_total(b) ? a : b;
}

static inline struct cost cost_scaled(struct cost cost, int64_t numerator, int64_t denominator)
{
    return (struct cost){scaled_time(cost.latency, numerator, denominator),
                         scaled_time(cost.bandwidth, numerator, denominator),
                         scaled_time(cost.copies, numerator, denominator)};
}

static inline struct cost cost_times(struct cost cost, int64_t times)
{
    return cost_scaled(cost, times, 1);
}

#endif
