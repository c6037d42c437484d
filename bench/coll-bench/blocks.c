#include "blocks.h"

#include <math.h>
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
