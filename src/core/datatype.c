/* Decides whether a type is plain bytes. Size and extent cannot tell: a type with no gaps may still
 * list its bytes in another order. Whatever is in doubt gets packed, which is always right. */
#include "core/datatype.h"

#include "base/arith.h"

#include <limits.h>

/* A type with more constructors than this, or a constructor with more blocks, is not worth
 * decoding. That also bounds the stack, however deep the nesting. */
enum { MAX_CONSTRUCTORS = 24, MAX_BLOCKS = 16, MAX_NUMBERS = 2 * MAX_BLOCKS + 2 };

struct recipe {
    int combiner;
    int64_t number[3 * MAX_NUMBERS]; /* the constructor's integer and address arguments, in order */
    MPI_Datatype type[MAX_BLOCKS];
    int types; /* 0 if it was not decoded */
};

/* Decoding takes one from `allowance`; at 0, only the combiner is read. */
static void read_recipe(MPI_Datatype handle, int *allowance, struct recipe *recipe)
{
    int integer[MAX_NUMBERS], count = 0;
    MPI_Aint address[MAX_NUMBERS];
    MPI_Count large[MAX_NUMBERS], larges = 0;
#if MPI_VERSION >= 4 && !COLL_SIMULATED
    MPI_Count integers = 0, addresses = 0, types = 0;
    PMPI_Type_get_envelope_c(handle, &integers, &addresses, &larges, &types, &recipe->combiner);
#define GET_CONTENTS()                                                                            \
    PMPI_Type_get_contents_c(handle, integers, addresses, larges, types, integer, address, large, \
                             recipe->type)
#else
    int integers = 0, addresses = 0, types = 0;
    PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &recipe->combiner);
#define GET_CONTENTS() \
    PMPI_Type_get_contents(handle, integers, addresses, types, integer, address, recipe->type)
#endif
    recipe->types = 0;
    if (recipe->combiner == MPI_COMBINER_NAMED || *allowance == 0 || integers > MAX_NUMBERS ||
        addresses > MAX_NUMBERS || larges > MAX_NUMBERS || types > MAX_BLOCKS ||
        GET_CONTENTS() != MPI_SUCCESS)
        return;
    --*allowance;
    recipe->types = (int)types;
    for (int i = 0; i < integers; i++)
        recipe->number[count++] = integer[i];
    for (int i = 0; i < addresses; i++)
        recipe->number[count++] = address[i];
    for (int i = 0; i < larges; i++)
        recipe->number[count++] = large[i];
}

/* Whether each block of an indexed or struct type begins where the one before it ends. */
static bool blocks_adjoin(const struct recipe *recipe, const struct datatype *parts)
{
    const int combiner = recipe->combiner;
    const bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const bool in_elements =
        combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    const int64_t blocks = recipe->number[0], *lengths = &recipe->number[1];
    const int64_t *places = lengths + (one_length ? 1 : blocks);
    int64_t end = INT64_MIN;
    for (int i = 0; i < blocks; i++) {
        const struct datatype *part = &parts[combiner == MPI_COMBINER_STRUCT ? i : 0];
        const int64_t length = lengths[one_length ? 0 : i];
        const int64_t start = places[i] * (in_elements ? part->extent : 1) + part->true_lower_bound;
        if (length == 0 || part->size == 0)
            continue;
        if (!datatype_is_contiguous(part, length) || (end != INT64_MIN && start != end))
            return false;
        end = start + length * part->size;
    }
    return true;
}

/* For a type whose size equals its true extent. */
static bool is_in_order(const struct recipe *recipe, const struct datatype *parts)
{
    const int64_t *number = recipe->number;
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return parts->dense;
    case MPI_COMBINER_CONTIGUOUS:
        return datatype_is_contiguous(parts, number[0]);
    case MPI_COMBINER_SUBARRAY:
        return datatype_is_contiguous(parts, 2);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return datatype_is_contiguous(parts, number[1]) &&
               (number[0] == 1 || (number[2] > 0 && parts->extent > 0));
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        return blocks_adjoin(recipe, parts);
    default:
        return false;
    }
}

static bool is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

static void inspect(MPI_Datatype handle, int *allowance, struct datatype *type)
{
    MPI_Count size = 0, lower_bound = 0, extent = 0, true_lower_bound = 0, true_extent = 0;
    PMPI_Type_size_x(handle, &size);
    PMPI_Type_get_extent_x(handle, &lower_bound, &extent);
    PMPI_Type_get_true_extent_x(handle, &true_lower_bound, &true_extent);
    *type = (struct datatype){size, extent, true_lower_bound, handle, false, false};

    struct recipe recipe = {.types = 0};
    struct datatype parts[MAX_BLOCKS];
    read_recipe(handle, allowance, &recipe);
    for (int i = 0; i < recipe.types; i++) {
        inspect(recipe.type[i], allowance, &parts[i]);
        if (!parts[i].named)
            PMPI_Type_free(&recipe.type[i]);
    }
    type->named = is_predefined(recipe.combiner);
    type->dense =
        size == true_extent && (type->named || (recipe.types > 0 && is_in_order(&recipe, parts)));
}

/* Packing nothing checks the type, and unlike the queries it raises the error on `comm`. */
static int check_type(MPI_Datatype handle, MPI_Comm comm)
{
#if defined(OPEN_MPI) || COLL_SIMULATED
    char nothing[2] = "";
    int position = 0;
    return PMPI_Pack(nothing, 0, handle, nothing + 1, 1, &position, comm);
#else
    /* MPICH 5 returns success once the program's own error handler has returned. */
    int size = -1;
    const int error = PMPI_Pack_size(0, handle, comm, &size);
    return error == MPI_SUCCESS && size < 0 ? MPI_ERR_TYPE : error;
#endif
}

int datatype_describe(MPI_Datatype handle, MPI_Comm comm, struct datatype *type)
{
    int allowance = MAX_CONSTRUCTORS;
    const int error = check_type(handle, comm);
    if (error == MPI_SUCCESS)
        inspect(handle, &allowance, type);
    return error;
}

/* One block of a vector, with the stride for its extent. */
static bool create_row(const struct recipe *vector, const struct datatype *part, MPI_Datatype *row)
{
    const int64_t unit = vector->combiner == MPI_COMBINER_VECTOR ? part->extent : 1;
    MPI_Datatype block = MPI_DATATYPE_NULL;
    if (vector->number[1] > INT_MAX || vector->number[2] * unit <= 0 ||
        PMPI_Type_contiguous((int)vector->number[1], part->handle, &block) != MPI_SUCCESS)
        return false;
    const int error = PMPI_Type_create_resized(block, 0, vector->number[2] * unit, row);
    PMPI_Type_free(&block);
    return error == MPI_SUCCESS && PMPI_Type_commit(row) == MPI_SUCCESS;
}

bool datatype_split(struct datatype *type, int64_t *count)
{
    int allowance = MAX_CONSTRUCTORS;
    struct recipe recipe = {.types = 0};
    read_recipe(type->handle, &allowance, &recipe);
    const bool is_vector =
        recipe.combiner == MPI_COMBINER_VECTOR || recipe.combiner == MPI_COMBINER_HVECTOR;
    MPI_Datatype row = MPI_DATATYPE_NULL;
    bool split = false;
    for (int i = 0; i < recipe.types; i++) {
        struct datatype part;
        inspect(recipe.type[i], &allowance, &part);
        split = is_vector && create_row(&recipe, &part, &row);
        if (!part.named)
            PMPI_Type_free(&recipe.type[i]);
    }
    if (split) {
        *count = recipe.number[0];
        inspect(row, &allowance, type);
    }
    return split;
}
