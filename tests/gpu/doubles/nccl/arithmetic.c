/* NCCL's reductions. Its minimum and maximum drop a NaN. */
#include "nccl/kernel.h"
#include "rules.h"

#include <string.h>

#define APPLY(op, a, b, Wide)                                         \
    ((op) == ncclSum    ? (Wide)(a) + (Wide)(b)                       \
     : (op) == ncclProd ? (Wide)(a) * (Wide)(b)                       \
     : (op) == ncclMin  ? (Wide)((b) < (a) || (a) != (a) ? (b) : (a)) \
                        : (Wide)((b) > (a) || (a) != (a) ? (b) : (a)))

/* NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression) */
#define DEFINE(name, Type, Wide, LOAD, STORE)                                 \
    static void name(char *result, const char *operand, size_t bytes, int op) \
    {                                                                         \
        for (size_t at = 0; at < bytes; at += sizeof(Type)) {                 \
            Type a, b;                                                        \
            memcpy(&a, result + at, sizeof a);                                \
            memcpy(&b, operand + at, sizeof b);                               \
            a = (Type)STORE(APPLY(op, LOAD(a), LOAD(b), Wide));               \
            memcpy(result + at, &a, sizeof a);                                \
        }                                                                     \
    }

union float_bits {
    float value;
    uint32_t bits;
};

static float from_bfloat(uint16_t bits)
{
    return (union float_bits){.bits = (uint32_t)bits << 16}.value;
}

static uint32_t shift_to_nearest(uint32_t bits, int places)
{
    return (bits + (1U << (places - 1)) - 1 + (bits >> places & 1)) >> places;
}

static uint32_t to_bfloat(float value)
{
    return shift_to_nearest((union float_bits){value}.bits, 16);
}

/* Finite numbers only. A factor of 2^112 makes up for the exponents' biases. */
static float from_half(uint16_t bits)
{
    return (union float_bits){.bits = (bits & 0x8000U) << 16 | (bits & 0x7fffU) << 13}.value *
           0x1p112F;
}

static uint32_t to_half(float value)
{
    const uint32_t bits = (union float_bits){value * 0x1p-112F}.bits;
    return (bits >> 16 & 0x8000) | shift_to_nearest(bits & 0x7fffffff, 13);
}

#define AS_IT_IS(value) (value)
DEFINE(int8s, int8_t, uint64_t, AS_IT_IS, AS_IT_IS)
DEFINE(uint8s, uint8_t, uint64_t, AS_IT_IS, AS_IT_IS)
DEFINE(int32s, int32_t, uint64_t, AS_IT_IS, AS_IT_IS)
DEFINE(uint32s, uint32_t, uint64_t, AS_IT_IS, AS_IT_IS)
DEFINE(int64s, int64_t, uint64_t, AS_IT_IS, AS_IT_IS)
DEFINE(uint64s, uint64_t, uint64_t, AS_IT_IS, AS_IT_IS)
DEFINE(halves, uint16_t, float, from_half, to_half)
DEFINE(floats, float, float, AS_IT_IS, AS_IT_IS)
DEFINE(doubles, double, double, AS_IT_IS, AS_IT_IS)
DEFINE(bfloats, uint16_t, float, from_bfloat, to_bfloat)
/* NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression) */

void combine(char *result, const char *operand, size_t bytes, const struct label *label)
{
    static void (*const of_type[])(char *, const char *, size_t, int) = {
        int8s, uint8s, int32s, uint32s, int64s, uint64s, halves, floats, doubles, bfloats};
    REQUIRE(label->type <= ncclBfloat16 && label->operation < ncclAvg, "limits",
            "that reduction is not modelled");
    of_type[label->type](result, operand, bytes, label->operation);
}
