/* The two 16-bit floating-point formats, in integer arithmetic that vectorises. A float has enough
 * bits that rounding a sum or a product to it first changes nothing. */
#ifndef COLL_REDUCE_HALF_H
#define COLL_REDUCE_HALF_H

#include "base/arith.h"

union float_bits {
    uint32_t bits;
    float value;
};

enum { FLOAT_INFINITY = 0x7f800000, FLOAT_MAGNITUDE = 0x7fffffff, HALF_REBIAS = 112 << 23 };

/* To nearest, and a tie to even. */
static ALWAYS_INLINE uint32_t shift_rounding(uint32_t bits, uint32_t shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static ALWAYS_INLINE float from_float16(uint32_t half)
{
    const uint32_t magnitude = half & 0x7fff;
    const union float_bits subnormal = {.value = (float)(int32_t)magnitude * 0x1p-24F};
    const uint32_t bits = magnitude < 0x400    ? subnormal.bits
                          : magnitude < 0x7c00 ? (magnitude << 13) + HALF_REBIAS
                                               : magnitude << 13 | FLOAT_INFINITY;
    return (union float_bits){bits | (half & 0x8000) << 16}.value;
}

static ALWAYS_INLINE uint32_t to_float16(float value)
{
    const uint32_t bits = (union float_bits){.value = value}.bits,
                   magnitude = bits & FLOAT_MAGNITUDE;
    const uint32_t shift = (uint32_t)min_int(max_int(126 - (int)(magnitude >> 23), 1), 31);
    const uint32_t subnormal = shift_rounding((magnitude & 0x7fffff) | 0x800000, shift);
    const uint32_t half = magnitude > FLOAT_INFINITY ? 0x7e00 | (magnitude >> 13 & 0x1ff)
                          : magnitude >= 0x477ff000  ? 0x7c00
                          : magnitude >= 0x38800000  ? shift_rounding(magnitude - HALF_REBIAS, 13)
                                                     : subnormal;
    return half | (bits >> 16 & 0x8000);
}

static ALWAYS_INLINE float from_bfloat16(uint32_t half)
{
    return (union float_bits){half << 16}.value;
}

static ALWAYS_INLINE uint32_t to_bfloat16(float value)
{
    const uint32_t bits = (union float_bits){.value = value}.bits;
    return (bits & FLOAT_MAGNITUDE) > FLOAT_INFINITY ? bits >> 16 | 0x40 : shift_rounding(bits, 16);
}

#endif
