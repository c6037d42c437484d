/* Tracks where every byte came from. Blocks are cut wherever any step begins or ends within one,
 * so the work depends on the number of steps and not on the number of bytes. */
#include "plan/check/trace.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The index of the last cut at or before an offset within a block. */
static int cut_before(const struct trace *trace, int64_t offset)
{
    int low = 0, high = trace->cut_count - 1;
    while (low < high) {
        const int middle = (low + high + 1) / 2;
        if (trace->cuts[middle] <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static bool add_cut(struct trace *trace, int64_t offset)
{
    offset %= trace->block;
    const int before = cut_before(trace, offset), count = trace->cut_count;
    if (trace->cuts[before] == offset)
        return true;
    int64_t *cuts = trace->cuts;
    if ((count & (count - 1)) == 0 && !(cuts = realloc(cuts, 2 * (size_t)count * sizeof *cuts)))
        return false;
    memmove(&cuts[before + 2], &cuts[before + 1], (count - before - 1) * sizeof *cuts);
    cuts[before + 1] = offset;
    trace->cuts = cuts;
    trace->cut_count++;
    return true;
}

static bool cut_around(struct trace *trace, struct region region, int64_t stride, int64_t repeats)
{
    if (repeats > 1 && stride % trace->block == 0)
        repeats = 1;
    for (int64_t i = 0; i < repeats && region.bytes; i++, region.offset += stride)
        if (!add_cut(trace, region.offset) || !add_cut(trace, region.offset + region.bytes))
            return false;
    return true;
}

static int64_t cell_index(const struct trace *trace, int64_t offset)
{
    const int64_t block = trace->block;
    /* Spares a broadcast the division, which is most of this function's time. */
    if (offset < block)
        return cut_before(trace, offset);
    return offset / block * trace->cut_count + cut_before(trace, offset % block);
}

static struct cell *cells_of(const struct trace *trace, int rank, struct region region,
                             int64_t *count)
{
    const int64_t first = cell_index(trace, region.offset);
    *count = cell_index(trace, region.offset + region.bytes) - first;
    return &trace->cells[trace->first_cell[rank * BUFFER_COUNT + region.buffer] + first];
}

static struct cell *whole_buffer(const struct trace *trace, int rank, enum buffer buffer,
                                 int64_t *count)
{
    const struct region all = {buffer, 0, trace->buffer_bytes[rank * BUFFER_COUNT + buffer]};
    return cells_of(trace, rank, all, count);
}

static bool allocate_cells(struct trace *trace)
{
    const int64_t buffers = (int64_t)trace->problem->ranks * BUFFER_COUNT;
    int64_t total = 0;
    if (!(trace->first_cell = calloc(buffers, sizeof(int64_t))))
        return false;
    for (int64_t i = 0; i < buffers; i++) {
        trace->first_cell[i] = total;
        total += ceil_div(trace->buffer_bytes[i], trace->block) * trace->cut_count;
    }
    const bool sums = reduces(trace->problem->op);
    return total <
               CHECK_MEMORY_LIMIT / (int64_t)(sizeof(struct cell) + sums * sizeof(struct terms)) &&
           (!sums || (trace->terms = calloc(total + 1, sizeof(struct terms)))) &&
           (trace->cells = calloc(total + 1, sizeof(struct cell)));
}

bool image_create(struct trace *trace)
{
    const struct problem *problem = trace->problem;
    trace->cuts = calloc(1, sizeof *trace->cuts);
    trace->cut_count = 1;
    trace->block = reduces(problem->op) ? problem->element : problem->bytes;
    bool good = trace->cuts != NULL;
    for (int64_t i = 0; good && i < trace->count; i++) {
        const struct step *step = &trace->events[i].step;
        good = cut_around(trace, step->from, step->from_stride, step->repeats) &&
               cut_around(trace, step->to, step->to_stride, step->repeats);
    }
    if (reduces(problem->op) && trace->cut_count > 1)
        return violate(trace, NULL, VIOLATION_WRONG_DATA, "a step divides an element");
    if (!good || !allocate_cells(trace))
        return violate(trace, NULL, CHECK_TOO_LARGE, "the buffers have too many parts to check");

    for (int rank = 0; rank < problem->ranks; rank++) {
        const bool is_source =
            (has_one_buffer(problem->op) && rank == problem->root) || is_in_place_on(trace, rank);
        int64_t count = 0;
        struct cell *cells =
            whole_buffer(trace, rank, is_source ? BUFFER_OUTPUT : BUFFER_INPUT, &count);
        for (int i = 0; i < count; i++)
            cells[i] = (struct cell){.origin_rank = rank + 1, .origin_cell = i};
        for (int i = 0; trace->terms && i < count; i++)
            trace->terms[cells - trace->cells + i] = terms_of_rank(rank);
    }
    return true;
}

bool image_use(struct trace *trace, const struct event *event, struct region region, bool writes,
               bool lasting)
{
    int64_t count = 0;
    struct cell *cell = cells_of(trace, event->rank, region, &count);
    for (; count > 0; count--, cell++) {
        if (event->round < cell->busy_until || (writes && event->round < cell->read_until))
            return violate(trace, event, VIOLATION_OVERLAP,
                           "it %s %" PRId64 " bytes at %" PRId64 " that are still in flight",
                           writes ? "writes" : "reads", region.bytes, region.offset);
        if (!writes && !cell->origin_rank)
            return violate(trace, event, VIOLATION_UNDEFINED,
                           "it reads %" PRId64 " bytes at %" PRId64 " before they are written",
                           region.bytes, region.offset);
        if (lasting)
            *(writes ? &cell->busy_until : &cell->read_until) = event->round + trace->window;
    }
    return true;
}

bool image_move(struct trace *trace, const struct event *source, struct region from,
                const struct event *target, struct region to)
{
    if ((from.offset - to.offset) % trace->block != 0)
        return violate(trace, target, VIOLATION_WRONG_DATA,
                       "bytes move from offset %" PRId64 " to %" PRId64
                       ", another place in a block",
                       from.offset, to.offset);
    int64_t count = 0;
    const struct cell *old = cells_of(trace, source->rank, from, &count);
    struct cell *cell = cells_of(trace, target->rank, to, &count);
    for (int64_t i = 0; i < count; i++) {
        cell[i].origin_rank = old[i].origin_rank;
        cell[i].origin_cell = old[i].origin_cell;
        if (trace->terms)
            trace->terms[cell - trace->cells + i] = trace->terms[old - trace->cells + i];
    }
    return true;
}

bool image_verify(struct trace *trace)
{
    const struct problem *problem = trace->problem;
    for (int rank = 0; rank < problem->ranks; rank++) {
        int64_t count = 0;
        const struct cell *cells = whole_buffer(trace, rank, BUFFER_OUTPUT, &count);
        for (int i = 0; i < count; i++) {
            const int block = i / trace->cut_count, part = i % trace->cut_count;
            if (cells[i].origin_rank !=
                    1 + (flows_from_root(problem->op) ? problem->root : block) ||
                cells[i].origin_cell !=
                    (is_personal(problem->op) ? rank * trace->cut_count : 0) + part)
                return violate(
                    trace, NULL, VIOLATION_WRONG_DATA, "rank %d: output byte %" PRId64 " %s", rank,
                    block * problem->bytes + trace->cuts[part],
                    cells[i].origin_rank ? "came from the wrong place" : "is not written");
        }
    }
    return true;
}
