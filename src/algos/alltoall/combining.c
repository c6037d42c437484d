/* A rank always holds P blocks, numbered by positions of the grid. In round d it sends all blocks
 * whose coordinate d is z to one peer, as one message, and gets as many back under the same
 * numbers.
 *
 * On a straight grid, a block starts under the number of its destination, and the peer is the one
 * whose own coordinate is z. Each round so replaces a coordinate of the destination by that of the
 * source. On a twisted grid a block's number is the distance that it has to travel, and the peer is
 * z strides ahead (Bruck et al., "Efficient algorithms for all-to-all communications in multiport
 * message-passing systems", IEEE TPDS 8(11), 1997).
 *
 * The blocks are kept sorted by the round's coordinate, and otherwise by number, so each message is
 * one contiguous chunk and each block is copied once a round. For 7 ranks on a 3 x 3 grid:
 *
 *     round 0    0 3 6 | 1 4 | 2 5        round 1    0 1 2 | 3 4 5 | 6
 */
#include "algos/alltoall/combining.h"

PLAN_STATE_IS(struct lattice);

/* Scratch holds the chunks to send, and the chunks received in even and in odd rounds. */
enum area { OUTGOING, INCOMING, AREA_COUNT = INCOMING + 2 };

/* The order of the blocks in one round. */
struct layout {
    const struct plan *plan;
    int round, extent;
    int64_t stride;
    int own; /* the chunk that stays on this rank */
};

static const struct lattice *lattice_of(const struct plan *plan)
{
    return (const struct lattice *)plan->state;
}

static struct layout layout_of(const struct plan *plan, int round)
{
    const struct lattice *lattice = lattice_of(plan);
    const int extent = lattice->grid.extent[round], stride = grid_stride(&lattice->grid, round);
    const int own = lattice->twisted ? 0 : plan->problem.rank / stride % extent;
    return (struct layout){plan, round, extent, stride, own};
}

/* How many blocks come before a chunk. */
static int64_t chunk_start(const struct layout *layout, int chunk)
{
    const int64_t ranks = layout->plan->problem.ranks, line = layout->stride * layout->extent;
    return ranks / line * chunk * layout->stride + min64(ranks % line, chunk * layout->stride);
}

static int64_t chunk_blocks(const struct layout *layout, int chunk)
{
    return chunk_start(layout, chunk + 1) - chunk_start(layout, chunk);
}

/* Where blocks of a chunk are after the round. A straight grid's last order is the output's. */
static struct region incoming(const struct layout *layout, int chunk, int64_t first, int64_t count)
{
    const struct plan *plan = layout->plan;
    first += chunk_start(layout, chunk);
    if (!lattice_of(plan)->twisted && layout->round == lattice_of(plan)->grid.dimensions - 1)
        return blocks(plan, BUFFER_OUTPUT, first, count);
    const int64_t area = INCOMING + layout->round % 2;
    return blocks(plan, BUFFER_SCRATCH, area * plan->problem.ranks + first, count);
}

/* Where they must be before it. */
static struct region outgoing(const struct layout *layout, int chunk, int64_t first, int64_t count)
{
    if (chunk == layout->own)
        return incoming(layout, chunk, first, count);
    return blocks(layout->plan, BUFFER_SCRATCH, chunk_start(layout, chunk) + first, count);
}

/* Chunk z takes every extent-th input block. A twisted grid starts at this rank's, and wraps. */
static void sort_input(const struct layout *layout, struct round *round)
{
    const struct plan *plan = layout->plan;
    const int64_t ranks = plan->problem.ranks, bytes = plan->problem.bytes;
    const int64_t origin = lattice_of(plan)->twisted ? plan->problem.rank : 0;
    for (int z = 0; z < layout->extent; z++)
        for (int64_t done = 0, count = 0; done < chunk_blocks(layout, z); done += count) {
            const int64_t block = (origin + z + done * layout->extent) % ranks;
            count = min64(chunk_blocks(layout, z) - done, ceil_div(ranks - block, layout->extent));
            round_copy_strided(round, blocks(plan, BUFFER_INPUT, block, 1), layout->extent * bytes,
                               outgoing(layout, z, done, 1), bytes, count);
        }
}

/* Blocks that agree in both rounds' coordinates lie in runs of the earlier stride, evenly spaced
 * in both layouts. The last run may be cut short by the end of the ranks. */
static void sort_again(const struct layout *old, const struct layout *next, struct round *round)
{
    const int64_t ranks = old->plan->problem.ranks, bytes = old->plan->problem.bytes;
    const int64_t run = old->stride, period = next->stride * next->extent;
    for (int z = 0; z < old->extent; z++)
        for (int y = 0; y < next->extent; y++) {
            const int64_t left = max64(ranks - z * run - y * next->stride, 0);
            const int64_t runs = (left + period - run) / period;
            const int64_t rest = left - runs * period;
            const int64_t from = y * run, from_step = next->extent * run, to = z * run;
            round_copy_strided(round, incoming(old, z, from, run), from_step * bytes,
                               outgoing(next, y, to, run), next->stride * bytes, runs);
            round_copy(round, incoming(old, z, from + runs * from_step, rest),
                       outgoing(next, y, to + runs * next->stride, rest));
        }
}

/* The block that has travelled a distance j came from the rank j behind. */
static void untwist(const struct layout *last, struct round *round)
{
    const struct plan *plan = last->plan;
    const int64_t rank = plan->problem.rank, ranks = plan->problem.ranks;
    const int64_t bytes = plan->problem.bytes;
    round_copy_strided(round, incoming(last, 0, 0, 1), bytes, blocks(plan, BUFFER_OUTPUT, rank, 1),
                       -bytes, rank + 1);
    round_copy_strided(round, incoming(last, 0, rank + 1, 1), bytes,
                       blocks(plan, BUFFER_OUTPUT, ranks - 1, 1), -bytes, ranks - rank - 1);
}

static void exchange(const struct layout *layout, struct round *round)
{
    const bool twisted = lattice_of(layout->plan)->twisted;
    const int rank = layout->plan->problem.rank, ranks = layout->plan->problem.ranks;
    const int stride = (int)layout->stride;
    for (int i = 1; i < layout->extent; i++) {
        const int z = twisted ? i : ring_behind(layout->own, i, layout->extent);
        const int from =
            twisted ? ring_behind(rank, z * stride, ranks) : rank + (z - layout->own) * stride;
        round_receive(round, from, incoming(layout, z, 0, chunk_blocks(layout, z)));
    }
    for (int i = 1; i < layout->extent; i++) {
        const int z = ring_ahead(layout->own, i, layout->extent);
        const int to =
            twisted ? ring_ahead(rank, z * stride, ranks) : rank + (z - layout->own) * stride;
        round_send(round, to, outgoing(layout, z, 0, chunk_blocks(layout, z)));
    }
}

void combining_prepare(struct plan *plan, const struct lattice *lattice)
{
    struct lattice *kept = (struct lattice *)plan->state;
    *kept = *lattice;
    /* Dimensions past the last rank hold nothing; a lone rank still needs one. */
    struct grid *grid = &kept->grid;
    while (grid->dimensions > 0 && grid_stride(grid, grid->dimensions - 1) == grid->size)
        grid->dimensions--;
    grid->dimensions = max_int(grid->dimensions, 1);
    const int last = grid->dimensions - 1;
    grid->extent[last] = (int)ceil_div(grid->size, grid_stride(grid, last));
    plan->end_round = grid->dimensions + kept->twisted;
    plan->scratch_bytes = saturating_product(plan->problem.bytes, (int64_t)AREA_COUNT * grid->size);
}

void combining_emit(const struct plan *plan, int index, struct round *round)
{
    const struct layout old = layout_of(plan, max_int(index - 1, 0));
    if (index == lattice_of(plan)->grid.dimensions) {
        untwist(&old, round);
        return;
    }
    const struct layout layout = layout_of(plan, index);
    if (index == 0)
        sort_input(&layout, round);
    else
        sort_again(&old, &layout, round);
    exchange(&layout, round);
}
