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
#define ENTRY(symbol, wrapper, parameters, arguments)                                          \
    typedef int type_of_##symbol parameters;                                                   \
    static type_of_##symbol first_call_of_##symbol;                                            \
    static type_of_##symbol *_Atomic destination_of_##symbol = first_call_of_##symbol;         \
                                                                                               \
    COLL_API type_of_##symbol symbol;                                                          \
    int symbol parameters                                                                      \
    {                                                                                          \
        return atomic_load_explicit(&destination_of_##symbol, memory_order_acquire) arguments; \
    }                                                                                          \
                                                                                               \
    static int first_call_of_##symbol parameters                                               \
    {                                                                                          \
        type_of_##symbol *found = (type_of_##symbol *)preload_destination(#symbol, #wrapper);  \
        if (!found)                                                                            \
            return SOME_ERROR;                                                                 \
        destination_of_##symbol = found;                                                       \
        return found arguments;                                                                \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* All but the last of a function's parameters, for those that signatures.h only counts. */
#define BEFORE_LAST_OF_1(P)
#define BEFORE_LAST_OF_3(P) P(, a, ) P(, b, )
#define BEFORE_LAST_OF_4(P) BEFORE_LAST_OF_3(P) P(, c, )

#define DECLARE(kind, name, member) word name,
#define PASS(kind, name, member) name,
#define C_ENTRY(symbol, LIST) ENTRY(symbol, symbol, (LIST(DECLARE) word last), (LIST(PASS) last))
/* A subroutine's caller ignores the result. */
#define FORTRAN_ENTRY(symbol, name, LIST) \
    ENTRY(symbol, mpi_##name, (LIST(DECLARE) word last, word error), (LIST(PASS) last, error))

/* Compilers differ in how they spell a name. */
#define F08_ENTRIES(name, NAME, LIST)           \
    FORTRAN_ENTRY(mpi_##name##_f08, name, LIST) \
    FORTRAN_ENTRY(mpi_##name##_f08_, name, LIST)
#define OLDER_ENTRIES(name, NAME, LIST)       \
    FORTRAN_ENTRY(mpi_##name, name, LIST)     \
    FORTRAN_ENTRY(mpi_##name##_, name, LIST)  \
    FORTRAN_ENTRY(mpi_##name##__, name, LIST) \
    FORTRAN_ENTRY(MPI_##NAME, name, LIST)
#define OPEN_MPI_ENTRIES(...) IF_OPEN_MPI(F08_ENTRIES(__VA_ARGS__) OLDER_ENTRIES(__VA_ARGS__))

#define COLLECTIVE(Name, name, NAME, op, LIST) \
    C_ENTRY(MPI_##Name, LIST) OPEN_MPI_ENTRIES(name, NAME, LIST)
#define LARGE_COLLECTIVE(Name, name, NAME, op, LIST) C_ENTRY(MPI_##Name##_c, LIST)
#define FORTRAN_ONLY(Name, name, NAME, count) OPEN_MPI_ENTRIES(name, NAME, BEFORE_LAST_OF_##count)
#define OTHER(Name, name, NAME, count) \
    C_ENTRY(MPI_##Name, BEFORE_LAST_OF_##count) FORTRAN_ONLY(Name, name, NAME, count)
#define UNBUFFERED(Name, name, NAME, count)         \
    C_ENTRY(MPI_##Name, BEFORE_LAST_OF_##count)     \
    F08_ENTRIES(name, NAME, BEFORE_LAST_OF_##count) \
    IF_OPEN_MPI(OLDER_ENTRIES(name, NAME, BEFORE_LAST_OF_##count))

COLLECTIVES(COLLECTIVE)
UNBUFFERED_FUNCTIONS(UNBUFFERED)
OTHER_FUNCTIONS(OTHER)
FORTRAN_ONLY_FUNCTIONS(FORTRAN_ONLY)
#if COLL_MPI_HAS_LARGE_COUNTS
COLLECTIVES(LARGE_COLLECTIVE)
#endif
