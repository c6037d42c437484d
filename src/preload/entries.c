/* The symbols that the preloaded library exports. Each jumps through a pointer that its first call
 * sets.
 *
 * mpi.h is left out, since the caller's may be another MPI's. Every argument of these functions is
 * an integer or a pointer in a register or stack slot of its own, so passing on whole words keeps
 * handles of any width intact. */
#include "pmpi/signatures.h"
#include "preload/preload.h"

#include <stdatomic.h>
#include <stdint.h>

typedef uintptr_t word;
_Static_assert(sizeof(word) >= sizeof(int64_t), "an MPI_Count must fit in a word");

/* MPI_SUCCESS is 0 everywhere; the other codes differ. */
enum { SOME_ERROR = 1 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists, in their own parentheses */
#define ENTRY(symbol, wrapper, is_wanted, parameters, arguments)                                \
    typedef int type_of_##symbol parameters;                                                    \
    static type_of_##symbol first_call_of_##symbol;                                             \
    static type_of_##symbol *_Atomic destinations_of_##symbol[2] = {first_call_of_##symbol,     \
                                                                    first_call_of_##symbol};    \
                                                                                                \
    COLL_API type_of_##symbol symbol;                                                           \
    int symbol parameters                                                                       \
    {                                                                                           \
        return atomic_load_explicit(&destinations_of_##symbol[is_wanted], memory_order_acquire) \
            arguments;                                                                          \
    }                                                                                           \
                                                                                                \
    static int first_call_of_##symbol parameters                                                \
    {                                                                                           \
        const bool wraps = is_wanted;                                                           \
        type_of_##symbol *found =                                                               \
            (type_of_##symbol *)preload_destination(#symbol, wraps ? #wrapper : NULL);          \
        if (!found)                                                                             \
            return SOME_ERROR;                                                                  \
        destinations_of_##symbol[wraps] = found;                                                \
        return found arguments;                                                                 \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* The parameters of the functions that signatures.h only counts. */
#define COUNTED_1(P) P(, a, )
#define COUNTED_2(P) COUNTED_1(P) P(, b, )
#define COUNTED_3(P) COUNTED_2(P) P(, c, )
#define COUNTED_4(P) COUNTED_3(P) P(, d, )
#define COUNTED_5(P) COUNTED_4(P) P(, e, )
#define NO_TAIL(P)

#define DECLARE(kind, name, member) , word name
#define PASS(kind, name, member) , name
#define C_ENTRY(symbol, ...)                                            \
    ENTRY(symbol, symbol, IS_WANTED, (ARGUMENTS(DECLARE, __VA_ARGS__)), \
          (ARGUMENTS(PASS, __VA_ARGS__)))
/* A subroutine's caller ignores the result. */
#define FORTRAN_ENTRY(symbol, name, ...)                                                \
    ENTRY(symbol, mpi_##name, IS_WANTED, (ARGUMENTS(DECLARE, __VA_ARGS__), word error), \
          (ARGUMENTS(PASS, __VA_ARGS__), error))

/* Compilers differ in how they spell a name. */
#define F08_ENTRIES(name, NAME, ...)                   \
    FORTRAN_ENTRY(mpi_##name##_f08, name, __VA_ARGS__) \
    FORTRAN_ENTRY(mpi_##name##_f08_, name, __VA_ARGS__)
#define OLDER_ENTRIES(name, NAME, ...)               \
    FORTRAN_ENTRY(mpi_##name, name, __VA_ARGS__)     \
    FORTRAN_ENTRY(mpi_##name##_, name, __VA_ARGS__)  \
    FORTRAN_ENTRY(mpi_##name##__, name, __VA_ARGS__) \
    FORTRAN_ENTRY(MPI_##NAME, name, __VA_ARGS__)
#define OPEN_MPI_ENTRIES(...) IF_OPEN_MPI(F08_ENTRIES(__VA_ARGS__) OLDER_ENTRIES(__VA_ARGS__))

#define COLLECTIVE(Name, name, NAME, op, ...) \
    C_ENTRY(MPI_##Name, __VA_ARGS__) OPEN_MPI_ENTRIES(name, NAME, __VA_ARGS__)
#define LARGE_COLLECTIVE(Name, name, NAME, op, ...) C_ENTRY(MPI_##Name##_c, __VA_ARGS__)
#define WITHOUT_BUFFER(Name, name, NAME, op, ...) \
    C_ENTRY(MPI_##Name, __VA_ARGS__)              \
    F08_ENTRIES(name, NAME, __VA_ARGS__) IF_OPEN_MPI(OLDER_ENTRIES(name, NAME, __VA_ARGS__))
#define FORTRAN_ONLY(Name, name, NAME, count) OPEN_MPI_ENTRIES(name, NAME, COUNTED_##count, NO)
#define OTHER(Name, name, NAME, count) COLLECTIVE(Name, name, NAME, , COUNTED_##count, NO)
#define UNBUFFERED(Name, name, NAME, count) WITHOUT_BUFFER(Name, name, NAME, , COUNTED_##count, NO)

/* A program that has no request of coll's pays for one jump. */
#define IS_WANTED atomic_load_explicit(&preload_wraps_waits, memory_order_relaxed)
REQUEST_FUNCTIONS(UNBUFFERED)
#undef IS_WANTED
#define IS_WANTED true

COLLECTIVES(COLLECTIVE)
BARRIERS(WITHOUT_BUFFER)
UNBUFFERED_FUNCTIONS(UNBUFFERED)
OTHER_FUNCTIONS(OTHER)
FORTRAN_ONLY_FUNCTIONS(FORTRAN_ONLY)
#if COLL_MPI_HAS_LARGE_COUNTS
COLLECTIVES(LARGE_COLLECTIVE)
#endif
