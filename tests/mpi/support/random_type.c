#include "support/random_type.h"

#include "support/pattern.h"
#include "support/test.h"

enum { MOST_PARTS = 4, DEPTH = 3 };

struct maker {
    uint64_t *randomness;
    const struct unit *unit;
    bool gaps;
};

struct bounds {
    MPI_Aint low, extent, true_low, true_extent;
};

static int below(const struct maker *maker, int bound)
{
    return (int)draw(maker->randomness, bound);
}

static int gap(const struct maker *maker)
{
    return maker->gaps ? below(maker, 3) : 0;
}

static struct bounds bounds_of(MPI_Datatype type)
{
    struct bounds bounds;
    MPI_Type_get_extent(type, &bounds.low, &bounds.extent);
    MPI_Type_get_true_extent(type, &bounds.true_low, &bounds.true_extent);
    return bounds;
}

struct unit unit_draw(uint64_t *randomness)
{
    const MPI_Datatype basic[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
    struct unit unit = {.count = draw(randomness, 2) ? 1 : 2 + (int)draw(randomness, 2)};
    for (int i = 0; i < unit.count; i++)
        unit.members[i] = basic[draw(randomness, LENGTH(basic))];
    return unit;
}

/* Lays parts of the given widths side by side, now and then in another order. */
static void place(const struct maker *maker, int count, const MPI_Aint *widths, MPI_Aint *places)
{
    const int first = below(maker, 3) ? 0 : below(maker, count);
    MPI_Aint end = 4 * (below(maker, 3) - 1);
    for (int i = 0; i < count; i++) {
        places[(first + i) % count] = end;
        end += widths[(first + i) % count] + gap(maker);
    }
}

static MPI_Datatype make_struct(const struct maker *maker, int count, const MPI_Datatype *parts)
{
    MPI_Aint widths[MOST_PARTS] = {0}, places[MOST_PARTS] = {0};
    for (int i = 0; i < count; i++)
        widths[i] = bounds_of(parts[i]).true_extent;
    place(maker, count, widths, places);
    for (int i = 0; i < count; i++)
        places[i] -= bounds_of(parts[i]).true_low;
    MPI_Datatype type;
    MPI_Type_create_struct(count, (int[MOST_PARTS]){1, 1, 1, 1}, places, parts, &type);
    return type;
}

static int draw_divisor(const struct maker *maker, int number)
{
    int divisor = 1 + below(maker, number);
    while (number % divisor)
        divisor++;
    return divisor;
}

static MPI_Datatype make_indexed(const struct maker *maker, int copies, MPI_Datatype part)
{
    const int count = 1 + below(maker, MOST_PARTS);
    const bool even = copies % count == 0 && below(maker, 2);
    int lengths[MOST_PARTS] = {0}, places[MOST_PARTS] = {0};
    MPI_Aint widths[MOST_PARTS] = {0}, addresses[MOST_PARTS] = {0};
    for (int i = 0; i < copies; i++)
        widths[even ? i % count : below(maker, count)]++;
    place(maker, count, widths, addresses);
    for (int i = 0; i < count; i++) {
        lengths[i] = (int)widths[i];
        places[i] = (int)addresses[i];
        addresses[i] *= bounds_of(part).extent;
    }
    MPI_Datatype type;
    const bool in_bytes = below(maker, 2);
    if (even && in_bytes)
        MPI_Type_create_hindexed_block(count, lengths[0], addresses, part, &type);
    else if (even)
        MPI_Type_create_indexed_block(count, lengths[0], places, part, &type);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, lengths, addresses, part, &type);
    else
        MPI_Type_indexed(count, lengths, places, part, &type);
    return type;
}

static MPI_Datatype repeat(const struct maker *maker, int copies, MPI_Datatype part)
{
    const int rows = draw_divisor(maker, copies), length = copies / rows, margin = gap(maker);
    const int stride = (length + margin) * (below(maker, 4) ? 1 : -1);
    MPI_Datatype type;
    switch (below(maker, 6)) {
    case 0:
        MPI_Type_contiguous(copies, part, &type);
        return type;
    case 1:
        MPI_Type_vector(rows, length, stride, part, &type);
        return type;
    case 2:
        MPI_Type_create_hvector(rows, length, stride * bounds_of(part).extent, part, &type);
        return type;
    case 3:
        MPI_Type_create_subarray(2, (int[]){rows + 1, length + margin}, (int[]){rows, length},
                                 (int[]){below(maker, 2), margin / 2},
                                 below(maker, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, part, &type);
        return type;
    default:
        return make_indexed(maker, copies, part);
    }
}

static MPI_Datatype resize(MPI_Datatype type, MPI_Aint low, MPI_Aint extent)
{
    MPI_Datatype resized;
    MPI_Type_create_resized(type, low, extent, &resized);
    MPI_Type_free(&type);
    return resized;
}

/* The result's extent covers its bytes, so that copies of it stay apart. */
static MPI_Datatype make(const struct maker *maker, int units, int depth)
{
    MPI_Datatype type, parts[2];
    if (depth < 0 && maker->unit->count == 1) {
        MPI_Type_dup(maker->unit->members[0], &type);
    } else if (depth < 0) {
        type = make_struct(maker, maker->unit->count, maker->unit->members);
    } else if (depth > 0 && units > 1 && below(maker, 5) == 0) {
        const int share = 1 + below(maker, units - 1);
        parts[0] = make(maker, share, depth - 1);
        parts[1] = make(maker, units - share, depth - 1);
        type = make_struct(maker, 2, parts);
        MPI_Type_free(&parts[0]);
        MPI_Type_free(&parts[1]);
    } else {
        const int copies = depth == 0 ? units : draw_divisor(maker, units);
        parts[0] = make(maker, units / copies, depth - 1);
        type = repeat(maker, copies, parts[0]);
        MPI_Type_free(&parts[0]);
    }
    const struct bounds bounds = bounds_of(type);
    if (bounds.extent >= bounds.true_extent && below(maker, 4))
        return type;
    return resize(type, bounds.true_low - gap(maker), bounds.true_extent + gap(maker));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is changed through the maker */
MPI_Datatype type_draw(uint64_t *randomness, const struct unit *unit, int units)
{
    const struct maker maker = {randomness, unit, draw(randomness, 2)};
    MPI_Datatype type = make(&maker, units, below(&maker, DEPTH));
    if (below(&maker, 8) == 0)
        type = resize(type, 0, -bounds_of(type).extent);
    MPI_Type_commit(&type);
    return type;
}
