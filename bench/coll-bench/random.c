#include "random.h"

#include <math.h>

static uint64_t next(struct random *random)
{
    uint64_t value = random->state += UINT64_C(0x9e3779b97f4a7c15);
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

struct random random_stream(int64_t seed, int64_t stream)
{
    struct random random = {(uint64_t)seed};
    random.state = next(&random) + (uint64_t)stream;
    return (struct random){next(&random)};
}

void draw_other_ranks(struct random *random, int ranks, int excluded, int count, int *drawn)
{
    for (int rank = 0, candidates = ranks - 1; count > 0 && candidates > 0; rank++)
        if (rank != excluded && (int)(next(random) % candidates--) < count) {
            *drawn++ = rank;
            count--;
        }
}

double draw_uniform(struct random *random)
{
    return (double)(next(random) >> 11) * 0x1p-53;
}

double draw_size_factor(struct random *random, double skew)
{
    return (1 + skew) * pow(draw_uniform(random), skew);
}
