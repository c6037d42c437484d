#include "pmpi/mpi_op.h"

/* The operators that MPI defines for each group of types. */
enum {
    ARITHMETIC = 1 << COLL_SUM | 1 << COLL_PRODUCT | 1 << COLL_MIN | 1 << COLL_MAX,
    LOGICAL = 1 << COLL_LOGICAL_AND | 1 << COLL_LOGICAL_OR | 1 << COLL_LOGICAL_XOR,
    BITWISE = 1 << COLL_BITWISE_AND | 1 << COLL_BITWISE_OR | 1 << COLL_BITWISE_XOR,
    LOCATING = 1 << COLL_MINLOC | 1 << COLL_MAXLOC,
    C_INTEGER = ARITHMETIC | LOGICAL | BITWISE
};

/* A type is the first of `candidates` that has its size. */
struct type_group {
    unsigned operators;
    int candidates[4];
    MPI_Datatype handles[12];
};

static void adopt(const struct type_group *group, struct datatype *type)
{
    for (int op = 0; op < OPERATOR_COUNT; op++)
        for (int i = 0;
             group->operators >> op & 1 && !type->reducers[op] && i < COUNT_OF(group->candidates);
             i++) {
            const coll_reducer *reducer = reducer_of(op, group->candidates[i]);
            type->reducers[op] = reducer && reducer->size == type->size ? reducer : NULL;
        }
}

/* An MPI need not have the Fortran types that name their size. */
#ifdef MPI_INTEGER8
#define SIZED_INTEGERS MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8
#else
#define SIZED_INTEGERS
#endif
#if defined(MPI_REAL16) && defined(MPI_COMPLEX32)
#define SIZED_REALS MPI_REAL4, MPI_REAL8, MPI_REAL16
#define SIZED_COMPLEXES MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32
#else
#define SIZED_REALS
#define SIZED_COMPLEXES
#endif

#define SIGNED                                        \
    {                                                 \
        COLL_INT8, COLL_INT16, COLL_INT32, COLL_INT64 \
    }
#define UNSIGNED                                          \
    {                                                     \
        COLL_UINT8, COLL_UINT16, COLL_UINT32, COLL_UINT64 \
    }

void find_reducers(MPI_Datatype handle, struct datatype *type)
{
    const struct type_group groups[] = {
        {C_INTEGER,
         SIGNED,
         {MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_INT8_T, MPI_INT16_T,
          MPI_INT32_T, MPI_INT64_T}},
        {C_INTEGER,
         UNSIGNED,
         {MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED, MPI_UNSIGNED_LONG,
          MPI_UNSIGNED_LONG_LONG, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T}},
        {ARITHMETIC | BITWISE, SIGNED, {MPI_AINT, MPI_OFFSET, MPI_COUNT}},
        {BITWISE, UNSIGNED, {MPI_BYTE}},
        {LOGICAL, UNSIGNED, {MPI_C_BOOL, MPI_CXX_BOOL}},
        {ARITHMETIC,
         {COLL_FLOAT, COLL_DOUBLE, COLL_LONG_DOUBLE, COLL_LONG_DOUBLE},
         {MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE}},
        {ARITHMETIC,
         {COLL_FLOAT_COMPLEX, COLL_DOUBLE_COMPLEX, TYPE_LONG_DOUBLE_COMPLEX,
          TYPE_LONG_DOUBLE_COMPLEX},
         {MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX,
          MPI_CXX_FLOAT_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX}},
        {LOCATING,
         {TYPE_INT16_INT32, COLL_INT32_INT32, TYPE_INT64_INT32, COLL_INT64_INT64},
         {MPI_SHORT_INT, MPI_2INT, MPI_LONG_INT}},
        {LOCATING,
         {COLL_FLOAT_INT32, TYPE_DOUBLE_INT32, TYPE_LONG_DOUBLE_INT32, TYPE_LONG_DOUBLE_INT32},
         {MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT}},
#if !COLL_SIMULATED
        {ARITHMETIC | BITWISE, SIGNED, {MPI_INTEGER, SIZED_INTEGERS}},
        {LOGICAL, {TYPE_LOGICAL32, TYPE_LOGICAL64, TYPE_LOGICAL64, TYPE_LOGICAL64}, {MPI_LOGICAL}},
        {ARITHMETIC,
         {COLL_FLOAT, COLL_DOUBLE, TYPE_QUAD, TYPE_QUAD},
         {MPI_REAL, MPI_DOUBLE_PRECISION, SIZED_REALS}},
        {ARITHMETIC,
         {COLL_FLOAT_COMPLEX, COLL_DOUBLE_COMPLEX, TYPE_QUAD_COMPLEX, TYPE_QUAD_COMPLEX},
         {MPI_COMPLEX, MPI_DOUBLE_COMPLEX, SIZED_COMPLEXES}},
        {LOCATING,
         {COLL_INT32_INT32, COLL_INT64_INT64, COLL_INT64_INT64, COLL_INT64_INT64},
         {MPI_2INTEGER}},
        {LOCATING,
         {TYPE_FLOAT_FLOAT, TYPE_DOUBLE_DOUBLE, TYPE_DOUBLE_DOUBLE, TYPE_DOUBLE_DOUBLE},
         {MPI_2REAL, MPI_2DOUBLE_PRECISION}},
#endif
    };
    for (int group = 0; group < COUNT_OF(groups); group++)
        for (int i = 0; i < COUNT_OF(groups[group].handles); i++)
            if (groups[group].handles[i] == handle)
                adopt(&groups[group], type);
}

static void combine_as_user(void *out, const void *left, const void *right, size_t bytes,
                            void *context)
{
    const struct user_op *user = context;
    const struct datatype *type = user->type;
    void *in = shifted(user->left, type->start), *in_out = shifted(user->right, type->start);
    for (int64_t at = 0, some = 0; at < (int64_t)bytes; at += some) {
        some = min64((int64_t)bytes - at, user->batch * type->size);
        layout_unpack(type->layout, in, 0, (const char *)left + at, some);
        layout_unpack(type->layout, in_out, 0, (const char *)right + at, some);
        PMPI_Reduce_local(user->left, user->right, (int)(some / type->size), user->handle,
                          user->op);
        layout_pack(type->layout, in_out, 0, (char *)out + at, some);
    }
}

/* An operation may assign whole structures, so a buffer reaches over the bounds as well as the
 * data. Elements that overlap cannot be received, so they go one at a time. */
static bool make_room(struct user_op *user)
{
    enum { BATCH_BYTES = 8192, ALIGNMENT = 64 };
    MPI_Count bound = 0, extent = 0, start = 0, span = 0;
    PMPI_Type_get_extent_x(user->handle, &bound, &extent);
    PMPI_Type_get_true_extent_x(user->handle, &start, &span);
    user->batch = extent < span ? 1 : (int)max64(1, BATCH_BYTES / extent);
    const bool bounds_are_near = extent > 0 && bound <= start && start + span <= bound + extent;
    const int64_t lowest = (bounds_are_near ? bound : start) & -ALIGNMENT;
    const int64_t end =
        (bounds_are_near ? bound + extent : start + span) + (user->batch - 1) * extent;
    const int64_t each = round_up(end - lowest, ALIGNMENT);
    if (workspace_reserve(&user->room, 2 * each + ALIGNMENT) != COLL_OK)
        return false;
    user->left =
        shifted(user->room.data, (int64_t)(-(uintptr_t)user->room.data % ALIGNMENT) - lowest);
    user->right = shifted(user->left, each);
    return true;
}

bool find_reducer(MPI_Op op, MPI_Datatype handle, const struct datatype *type, struct user_op *user,
                  const coll_reducer **reducer)
{
    int commutes = 0;
    *reducer = predefined_reducer(op, type);
    if (operator_of(op) >= 0 || !op || op == MPI_OP_NULL || op == MPI_REPLACE || op == MPI_NO_OP ||
        type->size == 0 || PMPI_Op_commutative(op, &commutes) != MPI_SUCCESS)
        return true;
    *user = (struct user_op){reducer_of_user(combine_as_user, user, type->size, commutes), op,
                             handle, type, .room = user->room};
    *reducer = &user->reducer;
    return make_room(user);
}
