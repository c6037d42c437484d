#include "blocks.h"

#include "random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct blocks blocks_create(int ranks)
{
    struct blocks blocks = {.ranks = ranks,
                            .factors = allocate_zeroed(ranks, sizeof(double)),
                            .bytes = allocate_zeroed(ranks, sizeof(size_t)),
                            .offsets = allocate_zeroed(ranks, sizeof(size_t)),
                            .counts = allocate_zeroed(ranks, sizeof(int)),
                            .displacements = allocate_zeroed(ranks, sizeof(int))};
    for (int rank = 0; rank < ranks; rank++)
        blocks.factors[rank] = NO_BLOCK;
    return blocks;
}

void blocks_destroy(struct blocks *blocks)
{
    free(blocks->factors);
    free(blocks->bytes);
    free(blocks->offsets);
    free(blocks->counts);
    free(blocks->displacements);
}

bool has_block(const struct blocks *blocks, int rank)
{
    return blocks->factors[rank] >= 0;
}

double block_size(const struct blocks *blocks, int rank, int64_t bytes)
{
    return has_block(blocks, rank) ? round(blocks->factors[rank] * (double)bytes) : 0;
}

double blocks_total(const struct blocks *blocks, int64_t bytes)
{
    double total = 0;
    for (int rank = 0; rank < blocks->ranks; rank++)
        total += block_size(blocks, rank, bytes);
    return total;
}

void blocks_lay_out(struct blocks *blocks, int64_t bytes)
{
    size_t offset = 0;
    for (int rank = 0; rank < blocks->ranks; rank++) {
        blocks->bytes[rank] = (size_t)block_size(blocks, rank, bytes);
        blocks->offsets[rank] = offset;
        blocks->counts[rank] = (int)blocks->bytes[rank];
        blocks->displacements[rank] = (int)offset;
        offset += blocks->bytes[rank];
    }
}

void rank_blocks_open(struct workload *work)
{
    struct blocks *blocks = work->state = allocate_zeroed(1, sizeof *blocks);
    *blocks = blocks_create(work->ranks);
    struct random random = random_stream(work->shape.seed, 0);
    for (int rank = 0; rank < work->ranks; rank++)
        blocks->factors[rank] = draw_size_factor(&random, work->shape.size_skew);
}

void rank_blocks_close(struct workload *work)
{
    blocks_destroy(work->state);
    free(work->state);
}

void rank_blocks_print(const struct workload *work)
{
    if (work->shape.size_skew > 0)
        printf("# Skew of the sizes: %g, seed: %d\n", work->shape.size_skew, (int)work->shape.seed);
}

void rank_blocks_lay_out(const struct workload *work)
{
    blocks_lay_out(work->state, (int64_t)work->bytes);
}
