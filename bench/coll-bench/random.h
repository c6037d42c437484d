/* Random draws that every rank can repeat. */
#ifndef COLL_BENCH_RANDOM_H
#define COLL_BENCH_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state;
};

/* The same seed and stream give the same draws. */
struct random random_stream(int64_t seed, int64_t stream);

/* Stores `count` different ranks below `ranks`, ascending, none of which is `excluded`. */
void draw_other_ranks(struct random *random, int ranks, int excluded, int count, int *drawn);

/* From 0 up to 1. */
double draw_uniform(struct random *random);

/* A factor with a mean of 1 that is at most 1 + skew, and exactly 1 without skew. */
double draw_size_factor(struct random *random, double skew);

#endif
