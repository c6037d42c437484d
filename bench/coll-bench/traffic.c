#include "traffic.h"

#include "plain_nccl.h"
#include "random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Any density above 0 gives some traffic, however few the ranks. */
static int addressees_per_rank(const struct workload *work)
{
    const int others = work->ranks - 1, nearest = (int)lround(work->shape.density * others);
    return nearest == 0 && others > 0 && work->shape.density > 0 ? 1 : nearest;
}

struct traffic traffic_draw(const struct workload *work, bool with_own_block)
{
    struct traffic traffic = {.out = blocks_create(work->ranks), .in = blocks_create(work->ranks)};
    struct random random = random_stream(work->shape.seed, work->rank);
    int *addressees = allocate_zeroed(work->ranks, sizeof *addressees);
    int count = addressees_per_rank(work);
    draw_other_ranks(&random, work->ranks, work->rank, count, addressees);
    if (with_own_block)
        addressees[count++] = work->rank;
    for (int i = 0; i < count; i++)
        traffic.out.factors[addressees[i]] = draw_size_factor(&random, work->shape.size_skew);
    free(addressees);
    PMPI_Alltoall(traffic.out.factors, 1, MPI_DOUBLE, traffic.in.factors, 1, MPI_DOUBLE,
                  MPI_COMM_WORLD);
    /* In place, two ranks swap blocks of one size: the lower rank's draw counts. */
    for (int peer = 0; work->shape.in_place && peer < work->ranks; peer++)
        if (peer < work->rank)
            traffic.out.factors[peer] = traffic.in.factors[peer];
        else
            traffic.in.factors[peer] = traffic.out.factors[peer];
    return traffic;
}

void traffic_destroy(struct traffic *traffic)
{
    blocks_destroy(&traffic->out);
    blocks_destroy(&traffic->in);
}

void traffic_print_shape(const struct workload *work)
{
    printf("# Density: %g (each rank sends to %d of %d others), size skew: %g, seed: %d\n",
           work->shape.density, addressees_per_rank(work), work->ranks - 1, work->shape.size_skew,
           (int)work->shape.seed);
}

struct footprint traffic_footprint(const struct traffic *traffic, int64_t bytes)
{
    const double out = blocks_total(&traffic->out, bytes), in = blocks_total(&traffic->in, bytes);
    return (struct footprint){.send = out, .receive = in, .largest_mpi_count = fmax(out, in)};
}

void traffic_lay_out(struct traffic *traffic, int64_t bytes)
{
    blocks_lay_out(&traffic->out, bytes);
    blocks_lay_out(&traffic->in, bytes);
}

void traffic_write_input(const struct traffic *traffic, const struct workload *work)
{
    const struct blocks *out = &traffic->out;
    for (int to = 0; to < work->ranks; to++)
        write_block(work, work->send + out->offsets[to], out->bytes[to], work->rank, to);
}

void traffic_start_nccl(const struct traffic *traffic, const struct workload *work)
{
    const struct blocks *out = &traffic->out, *in = &traffic->in;
    work->nccl->begin_group();
    for (int peer = 0; peer < work->ranks; peer++) {
        work->nccl->send(work->send + out->offsets[peer], out->bytes[peer], peer);
        work->nccl->receive(work->receive + in->offsets[peer], in->bytes[peer], peer);
    }
    work->nccl->end_group();
}

bool traffic_output_is_right(const struct traffic *traffic, const struct workload *work)
{
    const struct blocks *in = &traffic->in;
    for (int from = 0; from < work->ranks; from++)
        if (!block_is_right(work, work->receive + in->offsets[from], in->bytes[from], from,
                            work->rank))
            return false;
    return true;
}

bool traffic_input_is_intact(const struct traffic *traffic, const struct workload *work)
{
    const struct blocks *out = &traffic->out;
    for (int to = 0; to < work->ranks; to++)
        if (!block_is_right(work, work->send + out->offsets[to], out->bytes[to], work->rank, to))
            return false;
    return true;
}
