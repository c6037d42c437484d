#include "core/device/type_runs.h"

#include "base/arith.h"
#include "base/error.h"
#include "net/mpi_util.h"

#include <stdlib.h>

/* A constructor's arguments. A large-count one has some of its integers among `large`. */
struct contents {
    int combiner;
    int64_t integers, addresses, larges, types;
    int *integer;
    MPI_Aint *address;
    MPI_Count *large;
    MPI_Datatype *type;
};

static void read_envelope(MPI_Datatype handle, struct contents *contents)
{
#if MPI_VERSION >= 4 && !COLL_SIMULATED
    MPI_Count integers = 0, addresses = 0, larges = 0, types = 0;
    PMPI_Type_get_envelope_c(handle, &integers, &addresses, &larges, &types, &contents->combiner);
    contents->larges = larges;
#else
    int integers = 0, addresses = 0, types = 0;
    PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &contents->combiner);
#endif
    contents->integers = integers;
    contents->addresses = addresses;
    contents->types = types;
}

/* The caller frees `large`, which holds all the arrays. */
static coll_status read_contents(MPI_Datatype handle, struct contents *c)
{
    c->large = calloc(c->integers + c->addresses + c->larges + c->types, sizeof(MPI_Count));
    if (!c->large)
        return OUT_OF_MEMORY("a datatype's description");
    c->address = (void *)(c->large + c->larges);
    c->type = (void *)(c->address + c->addresses);
    c->integer = (void *)(c->type + c->types);
#if MPI_VERSION >= 4 && !COLL_SIMULATED
    return from_mpi(PMPI_Type_get_contents_c(handle, c->integers, c->addresses, c->larges, c->types,
                                             c->integer, c->address, c->large, c->type));
#else
    return from_mpi(PMPI_Type_get_contents(handle, (int)c->integers, (int)c->addresses,
                                           (int)c->types, c->integer, c->address, c->type));
#endif
}

/* The constructor's numbers, in the order in which it takes them. */
static int64_t number(const struct contents *c, int64_t index)
{
    const int64_t before = c->combiner == MPI_COMBINER_SUBARRAY ? 1
                           : c->combiner == MPI_COMBINER_DARRAY ? 3
                                                                : c->integers;
    if (index >= before && index < before + c->larges)
        return c->large[index - before];
    index -= index >= before ? c->larges : 0;
    return index < c->integers ? c->integer[index] : c->address[index - c->integers];
}

static bool is_basic(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

static void append(struct type_runs *list, int64_t offset, int64_t bytes)
{
    struct run *last = list->count ? &list->runs[list->count - 1] : NULL;
    if (bytes == 0 || list->status != COLL_OK)
        return;
    if (last && last->offset + last->bytes == offset) {
        last->bytes += bytes;
        return;
    }
    if (!list->runs || list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        struct run *runs = realloc(list->runs, list->capacity * sizeof *runs);
        if (!runs) {
            list->status = OUT_OF_MEMORY("a datatype's runs");
            return;
        }
        list->runs = runs;
    }
    list->runs[list->count++] = (struct run){offset, bytes};
}

static void append_elements(struct type_runs *list, const struct type_runs *part, int64_t offset,
                            int64_t count)
{
    if (part->count == 1 && part->runs[0].bytes == part->extent)
        append(list, offset + part->runs[0].offset, count * part->extent);
    else
        for (int64_t i = 0; i < count; i++)
            for (const struct run *run = part->runs; run < part->runs + part->count; run++)
                append(list, offset + i * part->extent + run->offset, run->bytes);
}

/* One dimension of an array, of which a type takes `length` indices in every `period`. */
struct dimension {
    int64_t size, first, length, period;
};

static struct dimension dimension_of(const struct contents *c, int64_t d)
{
    if (c->combiner == MPI_COMBINER_SUBARRAY) {
        const int64_t n = number(c, 0), size = number(c, 1 + d);
        return (struct dimension){size, number(c, 1 + 2 * n + d), number(c, 1 + n + d), size};
    }
    const int64_t n = number(c, 2), size = number(c, 3 + d), way = number(c, 3 + n + d);
    const int64_t argument = number(c, 3 + 2 * n + d), processes = number(c, 3 + 3 * n + d);
    int64_t coordinate = number(c, 1);
    for (int64_t later = n - 1; later > d; later--)
        coordinate /= number(c, 3 + 3 * n + later);
    if (way == MPI_DISTRIBUTE_NONE)
        return (struct dimension){size, 0, size, size};
    const int64_t usual = way == MPI_DISTRIBUTE_BLOCK ? ceil_div(size, processes) : 1;
    const int64_t length = argument == MPI_DISTRIBUTE_DFLT_DARG ? usual : argument;
    return (struct dimension){size, coordinate % processes * length, length, length * processes};
}

/* `index` counts elements of the dimensions before `depth`, slowest first. */
static void append_array(struct type_runs *list, const struct contents *c,
                         const struct type_runs *part, int64_t depth, int64_t index)
{
    const bool is_subarray = c->combiner == MPI_COMBINER_SUBARRAY;
    const int64_t n = number(c, is_subarray ? 0 : 2);
    const int64_t order = number(c, is_subarray ? 1 + 3 * n : 3 + 4 * n);
    const struct dimension along = dimension_of(c, order == MPI_ORDER_C ? depth : n - 1 - depth);
    for (int64_t first = along.first; first < along.size; first += along.period) {
        const int64_t start = index * along.size + first;
        const int64_t length = min64(along.length, along.size - first);
        if (depth == n - 1)
            append_elements(list, part, start * part->extent, length);
        for (int64_t i = 0; depth < n - 1 && i < length; i++)
            append_array(list, c, part, depth + 1, start + i);
    }
}

/* Appends all that the constructor makes of its type number `which`. */
static void append_part(struct type_runs *list, const struct contents *c,
                        const struct type_runs *part, int64_t which)
{
    const int kind = c->combiner;
    const bool is_vector = kind == MPI_COMBINER_VECTOR || kind == MPI_COMBINER_HVECTOR;
    const bool one_length =
        kind == MPI_COMBINER_INDEXED_BLOCK || kind == MPI_COMBINER_HINDEXED_BLOCK;
    const bool in_elements = kind == MPI_COMBINER_VECTOR || kind == MPI_COMBINER_INDEXED ||
                             kind == MPI_COMBINER_INDEXED_BLOCK;
    const int64_t unit = in_elements ? part->extent : 1;
    if (kind == MPI_COMBINER_DUP || kind == MPI_COMBINER_RESIZED)
        append_elements(list, part, 0, 1);
    else if (kind == MPI_COMBINER_CONTIGUOUS)
        append_elements(list, part, 0, number(c, 0));
    else if (kind == MPI_COMBINER_SUBARRAY || kind == MPI_COMBINER_DARRAY)
        append_array(list, c, part, 0, 0);
    else if (kind == MPI_COMBINER_STRUCT)
        append_elements(list, part, number(c, 1 + c->types + which), number(c, 1 + which));
    else if (is_vector || one_length)
        for (int64_t i = 0; i < number(c, 0); i++)
            append_elements(list, part, unit * (is_vector ? i * number(c, 2) : number(c, 2 + i)),
                            number(c, 1));
    else if (kind == MPI_COMBINER_INDEXED || kind == MPI_COMBINER_HINDEXED)
        for (int64_t i = 0; i < number(c, 0); i++)
            append_elements(list, part, unit * number(c, 1 + number(c, 0) + i), number(c, 1 + i));
    else
        list->status = FAIL(COLL_ERR_UNSUPPORTED, "the datatype's constructor is unknown");
}

/* The only predefined types with a gap are pairs that end in an int. */
static void append_basic(struct type_runs *list, MPI_Datatype handle)
{
    MPI_Count size = 0, start = 0, span = 0;
    PMPI_Type_size_x(handle, &size);
    PMPI_Type_get_true_extent_x(handle, &start, &span);
    const int64_t tail = size < span ? (int64_t)sizeof(int) : 0;
    append(list, start, size - tail);
    append(list, start + span - tail, tail);
}

struct type_runs type_runs_of(MPI_Datatype type)
{
    MPI_Count lower_bound = 0, extent = 0;
    PMPI_Type_get_extent_x(type, &lower_bound, &extent);
    struct type_runs list = {.extent = extent};
    struct contents contents = {0};
    read_envelope(type, &contents);
    if (is_basic(contents.combiner)) {
        append_basic(&list, type);
        return list;
    }
    const bool is_read = (list.status = read_contents(type, &contents)) == COLL_OK;
    for (int64_t i = 0; is_read && i < contents.types; i++) {
        struct type_runs part = type_runs_of(contents.type[i]);
        if (list.status == COLL_OK && (list.status = part.status) == COLL_OK)
            append_part(&list, &contents, &part, i);
        free(part.runs);
        struct contents inner = {0};
        read_envelope(contents.type[i], &inner);
        if (!is_basic(inner.combiner))
            PMPI_Type_free(&contents.type[i]);
    }
    free(contents.large);
    return list;
}
