/* Integer arithmetic that every layer needs. */
#ifndef COLL_BASE_ARITH_H
#define COLL_BASE_ARITH_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Many CPUs divide 32-bit numbers three times as fast. */
static inline int64_t ceil_div(int64_t a, int64_t b)
{
    if ((uint64_t)(a | b) <= UINT32_MAX)
        return (uint32_t)a / (uint32_t)b + (int64_t)((uint32_t)a % (uint32_t)b != 0);
    return a / b + (a % b != 0);
}

static inline int64_t round_up(int64_t a, int64_t multiple)
{
    return ceil_div(a, multiple) * multiple;
}

/* Pointer arithmetic for a base that may be null, as MPI_BOTTOM is, or lie outside its buffer. */
static inline void *shifted(const void *base, int64_t bytes)
{
    return (void *)((uintptr_t)base + (uintptr_t)bytes); /* NOLINT(performance-no-int-to-ptr) */
}

static inline bool overlap(const void *a, uint64_t a_bytes, const void *b, uint64_t b_bytes)
{
    return (uintptr_t)b - (uintptr_t)a < a_bytes || (uintptr_t)a - (uintptr_t)b < b_bytes;
}

/* 0 for 0, otherwise floor(log2(value)) + 1. */
static inline int bit_length(int64_t value)
{
    return value ? 64 - __builtin_clzll((unsigned long long)value) : 0;
}

static inline bool is_power_of_two(int64_t value)
{
    return (value & (value - 1)) == 0;
}

/* The least k with radix^k >= value. */
static inline int ceil_log(int64_t value, int64_t radix)
{
    int k = 0;
    for (int64_t power = 1; power < value; power *= radix)
        k++;
    return k;
}

/* Positions on a ring of `size`, for 0 <= distance <= size. */
static inline int ring_ahead(int position, int distance, int size)
{
    return position >= size - distance ? position - (size - distance) : position + distance;
}

static inline int ring_behind(int position, int distance, int size)
{
    return position >= distance ? position - distance : position + (size - distance);
}

/* The output function of Vigna's SplitMix64. */
static inline uint64_t mix_bits(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Where part `index` begins when `total` is cut into `parts` that differ by at most one. */
static inline int64_t part_start(int64_t total, int64_t parts, int64_t index)
{
    return index * (total / parts) + index * (total % parts) / parts;
}

#endif
