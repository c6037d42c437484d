/* Seeded blocks between pairs of ranks, which alltoallv and the exchange share. */
#ifndef COLL_BENCH_TRAFFIC_H
#define COLL_BENCH_TRAFFIC_H

#include "blocks.h"

struct traffic {
    struct blocks out, in;
};

/* Collective. Each rank draws its addressees among the others, and the sizes of their blocks. */
struct traffic traffic_draw(const struct workload *work, bool with_own_block);
void traffic_destroy(struct traffic *traffic);
void traffic_print_shape(const struct workload *work);

struct footprint traffic_footprint(const struct traffic *traffic, int64_t bytes);
void traffic_lay_out(struct traffic *traffic, int64_t bytes);

void traffic_write_input(const struct traffic *traffic, const struct workload *work);
void traffic_start_nccl(const struct traffic *traffic, const struct workload *work);
bool traffic_output_is_right(const struct traffic *traffic, const struct workload *work);
bool traffic_input_is_intact(const struct traffic *traffic, const struct workload *work);

#endif
