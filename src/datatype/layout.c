#include "datatype/layout.h"

#include "base/arith.h"

/* What is done with each run. A direction is a constant in the loops that copy. */
enum action { PACK, UNPACK, VISIT };

struct walk {
    enum action action;
    unsigned char *packed;
    int64_t done;
    run_visitor *visit;
    void *context;
};

int64_t layout_first_offset(const struct layout *layout)
{
    return layout ? layout->offsets[0] + layout_first_offset(layout->inner ? *layout->inner : NULL)
                  : 0;
}

static ALWAYS_INLINE void move(enum action action, void *run, void *packed, int64_t bytes)
{
    void *to = action == PACK ? packed : run, *from = action == PACK ? run : packed;
    if (__builtin_constant_p(bytes) || bytes > LONGEST_SHORT_COPY)
        memcpy(to, from, bytes);
    else
        copy_short(to, from, bytes);
}

/* Parts first..end-1 of `repeats` repetitions of a layout that has only runs. */
struct runs {
    unsigned char *base;
    int64_t repeats, first, end;
};

static ALWAYS_INLINE void move_equal_runs(enum action action, const struct layout *layout,
                                          struct runs runs, unsigned char *packed, int64_t bytes)
{
    const int64_t *offsets = layout->offsets, stride = layout->stride;
    if (runs.end - runs.first == 1) {
        unsigned char *run = shifted(runs.base, offsets[runs.first]);
#pragma GCC unroll 4
        for (int64_t i = 0; i < runs.repeats; i++)
            move(action, shifted(run, i * stride), packed + i * bytes, bytes);
        return;
    }
    for (int64_t i = 0; i < runs.repeats; i++)
#pragma GCC unroll 4
        for (int64_t part = runs.first; part < runs.end; part++, packed += bytes)
            move(action, shifted(runs.base, i * stride + offsets[part]), packed, bytes);
}

/* A call of memcpy would take several times as long as moving one number does. */
static ALWAYS_INLINE void move_runs(enum action action, const struct layout *layout,
                                    struct runs runs, unsigned char *packed)
{
    const int64_t *offsets = layout->offsets, *starts = layout->starts, stride = layout->stride;
    if (layout->run == sizeof(float))
        move_equal_runs(action, layout, runs, packed, sizeof(float));
    else if (layout->run == sizeof(double))
        move_equal_runs(action, layout, runs, packed, sizeof(double));
    else if (layout->run == 2 * sizeof(double))
        move_equal_runs(action, layout, runs, packed, 2 * sizeof(double));
    else if (layout->run)
        move_equal_runs(action, layout, runs, packed, layout->run);
    else
        for (int64_t i = 0; i < runs.repeats; i++)
            for (int64_t part = runs.first; part < runs.end; part++) {
                const int64_t bytes = starts[part + 1] - starts[part];
                move(action, shifted(runs.base, i * stride + offsets[part]), packed, bytes);
                packed += bytes;
            }
}

/* Returns how many bytes that was. */
static int64_t walk_runs(struct walk *walk, const struct layout *layout, struct runs runs)
{
    const int64_t bytes = runs.repeats * (layout->starts[runs.end] - layout->starts[runs.first]);
    if (walk->action == PACK)
        move_runs(PACK, layout, runs, walk->packed + walk->done);
    else
        move_runs(UNPACK, layout, runs, walk->packed + walk->done);
    walk->done += bytes;
    return bytes;
}

/* The last part that starts at or before a packed byte of one repetition. */
static int64_t part_at(const struct layout *layout, int64_t byte)
{
    int64_t low = 0;
    for (int64_t high = byte ? layout->parts : 0; low < high;) {
        const int64_t middle = high - (high - low) / 2;
        if (layout->starts[middle] <= byte)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void walk_range(struct walk *walk, const struct layout *layout, const void *base,
                       int64_t first, int64_t bytes);

static bool has_plain_loop(const struct walk *walk, const struct layout *layout)
{
    return !layout->inner && walk->action != VISIT;
}

/* Bytes first..end-1 of one repetition. */
static void walk_parts(struct walk *walk, const struct layout *layout, unsigned char *base,
                       int64_t first, int64_t end)
{
    for (int64_t part = part_at(layout, first); first < end;) {
        const int64_t start = layout->starts[part], stop = layout->starts[part + 1];
        if (first == start && stop <= end && has_plain_loop(walk, layout)) {
            const struct runs whole = {base, 1, part, part_at(layout, end)};
            first += walk_runs(walk, layout, whole);
            part = whole.end;
            continue;
        }
        walk_range(walk, layout->inner ? layout->inner[part] : NULL,
                   shifted(base, layout->offsets[part]), first - start, min64(stop, end) - first);
        first = stop;
        part++;
    }
}

static void walk_range(struct walk *walk, const struct layout *layout, const void *base,
                       int64_t first, int64_t bytes)
{
    if (!layout) {
        if (walk->action == VISIT)
            walk->visit(walk->context, shifted(base, first), walk->done, bytes);
        else
            move(walk->action, shifted(base, first), walk->packed + walk->done, bytes);
        walk->done += bytes;
        return;
    }
    const int64_t size = layout->size;
    int64_t repetition = first ? first / size : 0, within = first - repetition * size;
    for (; bytes > 0; within = 0) {
        unsigned char *at = shifted(base, repetition * layout->stride);
        if (within == 0 && bytes >= size && has_plain_loop(walk, layout)) {
            const struct runs whole = {at, bytes / size, 0, layout->parts};
            bytes -= walk_runs(walk, layout, whole);
            repetition += whole.repeats;
        } else {
            walk_parts(walk, layout, at, within, min64(size, within + bytes));
            bytes -= size - within;
            repetition++;
        }
    }
}

void layout_gather(const struct layout *layout, const void *base, int64_t first, void *packed,
                   int64_t bytes)
{
    walk_range(&(struct walk){PACK, .packed = packed}, layout, base, first, bytes);
}

void layout_scatter(const struct layout *layout, void *base, int64_t first, const void *packed,
                    int64_t bytes)
{
    walk_range(&(struct walk){UNPACK, .packed = (void *)packed}, layout, base, first, bytes);
}

void layout_visit(const struct layout *layout, const void *base, int64_t first, int64_t bytes,
                  run_visitor *visit, void *context)
{
    walk_range(&(struct walk){VISIT, .visit = visit, .context = context}, layout, base, first,
               bytes);
}

/* Between two layouts the bytes pass through a piece that stays in the first cache. */
void layout_copy(const struct layout *to_layout, void *to, const struct layout *from_layout,
                 const void *from, int64_t bytes)
{
    unsigned char piece[8 * KIB];
    if (!to_layout)
        layout_gather(from_layout, from, 0, to, bytes);
    else if (!from_layout)
        layout_scatter(to_layout, to, 0, from, bytes);
    else
        for (int64_t done = 0, now = 0; (now = min64(bytes - done, sizeof piece)); done += now) {
            layout_gather(from_layout, from, done, piece, now);
            layout_scatter(to_layout, to, done, piece, now);
        }
}
