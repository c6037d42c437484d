/* The symbols that the gate exports. Each jumps through a pointer that its first call sets.
 *
 * mpi.h is left out, since the caller's may be another MPI's. Every argument of these functions is
 * an integer or a pointer in a register or stack slot of its own, so passing on whole words keeps
 * handles of any width intact. */
#include "pmpi/gate/gate.h"

#include <stdatomic.h>
#include <stdint.h>

typedef uintptr_t word;
_Static_assert(sizeof(word) >= sizeof(int64_t), "an MPI_Count must fit in a word");

#define WORDS_1(type) type a
#define WORDS_2(type) WORDS_1(type), type b
#define WORDS_3(type) WORDS_2(type), type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_5(type) WORDS_4(type), type e
#define WORDS_6(type) WORDS_5(type), type f
#define WORDS_7(type) WORDS_6(type), type g
#define WORDS_8(type) WORDS_7(type), type h
#define WORDS_9(type) WORDS_8(type), type i
#define WORDS_10(type) WORDS_9(type), type j

/* MPI_SUCCESS is 0 everywhere; the other codes differ. */
enum { SOME_ERROR = 1 };

#define ENTRY(symbol, wrapper, WORDS)                                                         \
    typedef int type_of_##symbol(WORDS(word));                                                \
    static type_of_##symbol first_call_of_##symbol;                                           \
    static type_of_##symbol *_Atomic destination_of_##symbol = first_call_of_##symbol;        \
                                                                                              \
    COLL_API type_of_##symbol symbol;                                                         \
    int symbol(WORDS(word))                                                                   \
    {                                                                                         \
        return atomic_load_explicit(&destination_of_##symbol, memory_order_acquire)(WORDS()); \
    }                                                                                         \
                                                                                              \
    static int first_call_of_##symbol(WORDS(word))                                            \
    {                                                                                         \
        type_of_##symbol *found = (type_of_##symbol *)gate_destination(#symbol, #wrapper);    \
        if (!found)                                                                           \
            return SOME_ERROR;                                                                \
        destination_of_##symbol = found;                                                      \
        return found(WORDS());                                                                \
    }

#define HAS_LARGE_COUNTS COLL_LARGE_COUNTS
#define C_FUNCTION(function, arity) ENTRY(function, function, WORDS_##arity)

/* Compilers differ in how they spell a name. A subroutine's caller ignores the result. */
#if COLL_FORTRAN_WRAPPERS
#define FORTRAN_FUNCTION(function, capitals, arity) \
    ENTRY(function, function, WORDS_##arity)        \
    ENTRY(function##_, function, WORDS_##arity)     \
    ENTRY(function##__, function, WORDS_##arity)    \
    ENTRY(capitals, function, WORDS_##arity)        \
    ENTRY(function##_f08, function, WORDS_##arity)  \
    ENTRY(function##_f08_, function, WORDS_##arity)
#endif

#include "pmpi/functions.def"
