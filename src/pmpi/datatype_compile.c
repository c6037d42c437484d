/* Reads a type's constructors back from MPI, and builds its layout. */
#include "pmpi/datatype.h"
#include "pmpi/mpi_versions.h"

#include "base/arith.h"
#include "pmpi/mpi_op.h"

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

struct element {
    const struct layout *layout;
    int64_t extent;
    bool is_basic;
};

static void read_envelope(MPI_Datatype handle, struct contents *contents)
{
#if !COLL_SIMULATED
    if (PMPI_Type_get_envelope_c) {
        MPI_Count integers = 0, addresses = 0, larges = 0, types = 0;
        PMPI_Type_get_envelope_c(handle, &integers, &addresses, &larges, &types,
                                 &contents->combiner);
        contents->integers = integers;
        contents->addresses = addresses;
        contents->larges = larges;
        contents->types = types;
        return;
    }
#endif
    int integers = 0, addresses = 0, types = 0;
    PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &contents->combiner);
    contents->integers = integers;
    contents->addresses = addresses;
    contents->types = types;
}

/* The caller frees `large`, which holds all the arrays. */
static int read_contents(MPI_Datatype handle, struct contents *c)
{
    c->large = calloc(c->integers + c->addresses + c->larges + c->types + 1, sizeof(MPI_Count));
    if (!c->large)
        return MPI_ERR_NO_MEM;
    c->address = (void *)(c->large + c->larges);
    c->type = (void *)(c->address + c->addresses);
    c->integer = (void *)(c->type + c->types);
#if !COLL_SIMULATED
    if (PMPI_Type_get_contents_c)
        return PMPI_Type_get_contents_c(handle, c->integers, c->addresses, c->larges, c->types,
                                        c->integer, c->address, c->large, c->type);
#endif
    return PMPI_Type_get_contents(handle, (int)c->integers, (int)c->addresses, (int)c->types,
                                  c->integer, c->address, c->type);
}

/* Open MPI takes a stride of -1 byte to mean that the blocks adjoin, in the type's bounds too. */
static int64_t stride_of(int64_t stride, int64_t block_extent)
{
    return COLL_MPI_IS_OPEN_MPI && stride == -1 ? block_extent : stride;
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

/* From the fastest dimension on. The end of a dimension may cut its last block short. */
static const struct layout *array_of(struct layout_store *store, const struct contents *c,
                                     struct element row)
{
    const bool is_subarray = c->combiner == MPI_COMBINER_SUBARRAY;
    const int64_t n = number(c, is_subarray ? 0 : 2);
    const bool is_c = number(c, is_subarray ? 1 + 3 * n : 3 + 4 * n) == MPI_ORDER_C;
    for (int64_t depth = 0; depth < n; depth++) {
        const struct dimension along = dimension_of(c, is_c ? n - 1 - depth : depth);
        const int64_t beyond_first = along.size - along.first - along.length;
        const int64_t whole = beyond_first < 0 ? 0 : beyond_first / max64(along.period, 1) + 1;
        const int64_t rest = along.first + whole * along.period;
        struct builder builder = {.store = store};
        builder_add_elements(&builder, along.first * row.extent,
                             layout_repeated(store, row.layout, along.length, row.extent), whole,
                             along.period * row.extent);
        builder_add_elements(&builder, rest * row.extent, row.layout, max64(0, along.size - rest),
                             row.extent);
        row = (struct element){builder_finish(&builder), .extent = along.size * row.extent};
    }
    return row.layout;
}

/* Adds all that the constructor makes of its type number `which`. */
static int add_part(struct builder *builder, const struct contents *c, struct element part,
                    int64_t which)
{
    const int kind = c->combiner;
    const int64_t unit = kind == MPI_COMBINER_VECTOR || kind == MPI_COMBINER_INDEXED ||
                                 kind == MPI_COMBINER_INDEXED_BLOCK
                             ? part.extent
                             : 1;
    if (kind == MPI_COMBINER_DUP || kind == MPI_COMBINER_RESIZED)
        builder_add_elements(builder, 0, part.layout, 1, 0);
    else if (kind == MPI_COMBINER_CONTIGUOUS)
        builder_add_elements(builder, 0, part.layout, number(c, 0), part.extent);
    else if (kind == MPI_COMBINER_SUBARRAY || kind == MPI_COMBINER_DARRAY)
        builder_add_elements(builder, 0, array_of(builder->store, c, part), 1, 0);
    else if (kind == MPI_COMBINER_STRUCT)
        builder_add_elements(builder, number(c, 1 + c->types + which), part.layout,
                             number(c, 1 + which), part.extent);
    else if (kind == MPI_COMBINER_VECTOR || kind == MPI_COMBINER_HVECTOR)
        builder_add_elements(
            builder, 0, layout_repeated(builder->store, part.layout, number(c, 1), part.extent),
            number(c, 0), stride_of(unit * number(c, 2), number(c, 1) * part.extent));
    else if (kind == MPI_COMBINER_INDEXED_BLOCK || kind == MPI_COMBINER_HINDEXED_BLOCK)
        for (int64_t i = 0; i < number(c, 0); i++)
            builder_add_elements(builder, unit * number(c, 2 + i), part.layout, number(c, 1),
                                 part.extent);
    else if (kind == MPI_COMBINER_INDEXED || kind == MPI_COMBINER_HINDEXED)
        for (int64_t i = 0; i < number(c, 0); i++)
            builder_add_elements(builder, unit * number(c, 1 + number(c, 0) + i), part.layout,
                                 number(c, 1 + i), part.extent);
    else
        return MPI_ERR_TYPE;
    return MPI_SUCCESS;
}

/* The only predefined types with a gap are pairs that end in an int. */
static void add_basic(struct builder *builder, MPI_Datatype handle)
{
    MPI_Count size = 0, start = 0, span = 0;
    PMPI_Type_size_x(handle, &size);
    PMPI_Type_get_true_extent_x(handle, &start, &span);
    const int64_t tail = size && size < span ? (int64_t)sizeof(int) : 0;
    builder_add(builder, (struct part){start, .bytes = size - tail});
    builder_add(builder, (struct part){start + span - tail, .bytes = tail});
}

static int compile(struct layout_store *store, MPI_Datatype handle, struct element *element);

static int add_parts(struct builder *builder, const struct contents *c)
{
    int error = MPI_SUCCESS;
    struct element part = {0};
    MPI_Datatype latest = MPI_DATATYPE_NULL;
    for (int64_t i = 0; i < c->types; i++) {
        const int compiled =
            c->type[i] == latest ? MPI_SUCCESS : compile(builder->store, c->type[i], &part);
        latest = c->type[i];
        if (error == MPI_SUCCESS && (error = compiled) == MPI_SUCCESS)
            error = add_part(builder, c, part, i);
        if (!part.is_basic)
            PMPI_Type_free(&c->type[i]);
    }
    return error;
}

static int compile(struct layout_store *store, MPI_Datatype handle, struct element *element)
{
    MPI_Count lower_bound = 0, extent = 0;
    struct contents c = {0};
    struct builder builder = {.store = store};
    int error = MPI_SUCCESS;
    PMPI_Type_get_extent_x(handle, &lower_bound, &extent);
    read_envelope(handle, &c);
    const bool is_basic = c.combiner == MPI_COMBINER_NAMED || c.combiner == MPI_COMBINER_F90_REAL ||
                          c.combiner == MPI_COMBINER_F90_COMPLEX ||
                          c.combiner == MPI_COMBINER_F90_INTEGER;
    if (is_basic)
        add_basic(&builder, handle);
    else if ((error = read_contents(handle, &c)) == MPI_SUCCESS)
        error = add_parts(&builder, &c);
    free(c.large);
    *element = (struct element){builder_finish(&builder), extent, is_basic};
    return error;
}

/* The named type whose arithmetic a type has. A parameterised real of 16 bytes may be of two kinds.
 */
static MPI_Datatype named_like(MPI_Datatype handle, int combiner, int64_t size)
{
    return combiner == MPI_COMBINER_F90_INTEGER                 ? MPI_INTEGER
           : combiner == MPI_COMBINER_F90_REAL && size <= 8     ? MPI_REAL
           : combiner == MPI_COMBINER_F90_COMPLEX && size <= 16 ? MPI_COMPLEX
                                                                : handle;
}

int datatype_compile(MPI_Datatype handle, struct datatype *type, bool *is_predefined)
{
    MPI_Count size = 0, start = 0, span = 0;
    struct element element;
    struct contents envelope = {0};
    PMPI_Type_size_x(handle, &size);
    PMPI_Type_get_true_extent_x(handle, &start, &span);
    read_envelope(handle, &envelope);
    *is_predefined = envelope.combiner == MPI_COMBINER_NAMED;
    if (!(type->store = layout_store_create()))
        return MPI_ERR_NO_MEM;
    const int error = compile(type->store, handle, &element);
    const struct part many = repeat_element(type->store, element.layout, 2, element.extent);
    *type = (struct datatype){size,
                              element.extent,
                              start,
                              many.offset,
                              many.inner,
                              repeat_element(type->store, element.layout, 1, element.extent),
                              .store = type->store};
    if (element.is_basic)
        find_reducers(named_like(handle, envelope.combiner, size), type);
    if (error != MPI_SUCCESS || type->store->out_of_memory)
        return error != MPI_SUCCESS ? error : MPI_ERR_NO_MEM;
    return many.bytes == 2 * size ? MPI_SUCCESS : MPI_ERR_TYPE;
}
