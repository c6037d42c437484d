#include "datatype/layout.h"

#include "base/arith.h"

/* What is done with each run. A direction is a constant in the loops that copy. */
enum action { PACK, UNPACK, MIRROR, VISIT };

struct walk {
    enum action action;
    unsigned char *packed;
    int64_t done;
    int64_t distance; /* from a run to its mirror image */
    run_visitor *visit;
    void *context;
};

int64_t layout_first_offset(const struct layout *layout)
{
    return layout ? layout->offsets[0] + layout_first_offset(layout->inner ? *layout->inner : NULL)
                  : 0;
}

/* Where runs go to or come from: `place` bytes into `packed`, or else `distance` from each. */
struct other_end {
    enum action action;
    unsigned char *packed;
    int64_t distance;
};

/* Below this, memcpy uses no string move, and so has none of copy_long's slow cases. */
enum { LEAST_LONG_COPY = 2048 };

static ALWAYS_INLINE void move(struct other_end other, void *run, int64_t place, int64_t bytes)
{
    void *end = other.action == MIRROR ? shifted(run, other.distance) : other.packed + place;
    void *to = other.action == UNPACK ? run : end, *from = other.action == UNPACK ? end : run;
    if (__builtin_constant_p(bytes) || (bytes > LONGEST_SHORT_COPY && bytes < LEAST_LONG_COPY))
        memcpy(to, from, bytes);
    else
        copy_any(to, from, bytes);
}

/* Parts first..end-1 of `repeats` repetitions of a layout that has only runs. */
struct runs {
    unsigned char *base;
    int64_t repeats, first, end;
};

static ALWAYS_INLINE void move_equal_runs(struct other_end other, const struct layout *layout,
                                          struct runs runs, int64_t bytes)
{
    const int64_t *offsets = layout->offsets, stride = layout->stride;
    if (runs.end - runs.first == 1) {
        unsigned char *run = shifted(runs.base, offsets[runs.first]);
#pragma GCC unroll 4
        for (int64_t i = 0; i < runs.repeats; i++)
            move(other, shifted(run, i * stride), i * bytes, bytes);
        return;
    }
    for (int64_t i = 0, place = 0; i < runs.repeats; i++)
#pragma GCC unroll 4
        for (int64_t part = runs.first; part < runs.end; part++, place += bytes)
            move(other, shifted(runs.base, i * stride + offsets[part]), place, bytes);
}

/* Part by part within a batch that stays in the first cache, so that the choice of instructions for
 * a run's length is the same from one run to the next. */
static ALWAYS_INLINE void move_mixed_runs(struct other_end other, const struct layout *layout,
                                          struct runs runs)
{
    enum { BATCH = 32 };
    const int64_t *offsets = layout->offsets, *starts = layout->starts, stride = layout->stride;
    const int64_t size = layout->size, origin = starts[runs.first];
    const int64_t batch = size <= 4 * LONGEST_SHORT_COPY && stride >= size ? BATCH : 1;
    for (int64_t first = 0; first < runs.repeats; first += batch)
        for (int64_t part = runs.first; part < runs.end; part++) {
            const int64_t start = starts[part] - origin, bytes = starts[part + 1] - starts[part];
            const int64_t offset = offsets[part], end = min64(first + batch, runs.repeats);
            for (int64_t i = first; i < end; i++)
                move(other, shifted(runs.base, i * stride + offset), i * size + start, bytes);
        }
}

/* A call of memcpy would take several times as long as moving one number does. */
static ALWAYS_INLINE void move_runs(struct other_end other, const struct layout *layout,
                                    struct runs runs)
{
    if (layout->run == sizeof(float))
        move_equal_runs(other, layout, runs, sizeof(float));
    else if (layout->run == sizeof(double))
        move_equal_runs(other, layout, runs, sizeof(double));
    else if (layout->run == 2 * sizeof(double))
        move_equal_runs(other, layout, runs, 2 * sizeof(double));
    else if (layout->run)
        move_equal_runs(other, layout, runs, layout->run);
    else
        move_mixed_runs(other, layout, runs);
}

static struct other_end other_end_of(const struct walk *walk, enum action action)
{
    return (struct other_end){action, shifted(walk->packed, walk->done), walk->distance};
}

/* Returns how many bytes that was. */
static int64_t walk_runs(struct walk *walk, const struct layout *layout, struct runs runs)
{
    const int64_t bytes = runs.repeats * (layout->starts[runs.end] - layout->starts[runs.first]);
    if (walk->action == PACK)
        move_runs(other_end_of(walk, PACK), layout, runs);
    else if (walk->action == UNPACK)
        move_runs(other_end_of(walk, UNPACK), layout, runs);
    else
        move_runs(other_end_of(walk, MIRROR), layout, runs);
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
            move(other_end_of(walk, walk->action), shifted(base, first), 0, bytes);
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

/* The side of a copy that is not the one whose runs are visited. */
struct counterpart {
    enum action action;
    const struct layout *layout;
    const void *base;
};

static void copy_run(void *context, void *run, int64_t place, int64_t bytes)
{
    const struct counterpart *other = context;
    walk_range(&(struct walk){other->action, .packed = run}, other->layout, other->base, place,
               bytes);
}

/* A layout with long runs serves as the other's packed bytes, run by run. Between two different
 * ones with short runs, it is faster to keep the loops of each, and a piece in the first cache. */
void layout_copy(const struct layout *to_layout, void *to, const struct layout *from_layout,
                 const void *from, int64_t bytes)
{
    enum { LONG_RUN = 512 };
    unsigned char piece[8 * KIB];
    if (to_layout == from_layout)
        walk_range(&(struct walk){MIRROR, .distance = (int64_t)((uintptr_t)to - (uintptr_t)from)},
                   from_layout, from, 0, bytes);
    else if (mean_run(to_layout) >= max64(LONG_RUN, mean_run(from_layout)))
        layout_visit(to_layout, to, 0, bytes, copy_run,
                     &(struct counterpart){PACK, from_layout, from});
    else if (mean_run(from_layout) >= LONG_RUN)
        layout_visit(from_layout, from, 0, bytes, copy_run,
                     &(struct counterpart){UNPACK, to_layout, to});
    else
        for (int64_t done = 0, now = 0; (now = min64(bytes - done, sizeof piece)); done += now) {
            layout_gather(from_layout, from, done, piece, now);
            layout_scatter(to_layout, to, done, piece, now);
        }
}
