/* mpi.h is left out, since the caller's may be any MPI's. Every argument of these functions is an
 * integer or a pointer in a register or stack slot of its own, so passing on whole words keeps
 * handles of any width intact. */
#include "preload/entries.h"

#include "pmpi/signatures.h"
#include "preload/dispatch.h"
#include "preload/exports.h"

#include <stdint.h>

typedef uintptr_t word;
_Static_assert(sizeof(word) >= sizeof(int64_t), "an MPI_Count must fit in a word");

/* MPI_SUCCESS is 0 everywhere; the other codes differ. */
enum { SOME_ERROR = 1 };

atomic_bool wraps_waits;

/* A program that has no request of coll's pays for one jump. */
#define IS_WANTED (!FOR_REQUESTS || atomic_load_explicit(&wraps_waits, memory_order_relaxed))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists, in their own parentheses */
#define DETOUR(name, symbol, destination, parameters, arguments) \
    __attribute__((cold)) static int name##_##symbol parameters  \
    {                                                            \
        type_##symbol *found = (type_##symbol *)destination;     \
        return found ? found arguments : SOME_ERROR;             \
    }

#define DEFINE_ENTRY(symbol, wrapper, parameters, arguments)                                      \
    typedef int type_##symbol parameters;                                                         \
    static struct entry entry_##symbol;                                                           \
    static int direct_##symbol parameters                                                         \
    {                                                                                             \
        return ((type_##symbol *)__atomic_load_n(&entry_##symbol.destinations[IS_WANTED],         \
                                                 __ATOMIC_ACQUIRE))arguments;                     \
    }                                                                                             \
    COLL_API type_##symbol symbol __attribute__((alias("direct_" #symbol)));                      \
    DETOUR(first, symbol, dispatch_first_call(&entry_##symbol, IS_WANTED), parameters, arguments) \
    DETOUR(by_caller, symbol, dispatch_by_caller(&entry_##symbol, __builtin_return_address(0)),   \
           parameters, arguments)                                                                 \
    DETOUR(for_tools, symbol, dispatch_for_tool(&entry_##symbol), parameters, arguments)          \
    static any_function *resolve_##symbol(void)                                                   \
    {                                                                                             \
        return exports_resolve(&entry_##symbol, __builtin_return_address(0));                     \
    }                                                                                             \
    static struct entry entry_##symbol = {                                                        \
        {(any_function *)first_##symbol, (any_function *)first_##symbol},                         \
        #symbol,                                                                                  \
        #wrapper,                                                                                 \
        FOR_REQUESTS,                                                                             \
        (any_function *)direct_##symbol,                                                          \
        (any_function *)by_caller_##symbol,                                                       \
        (any_function *)for_tools_##symbol,                                                       \
        .resolver = resolve_##symbol};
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
#define C_ENTRY(symbol, ...) \
    ENTRY(symbol, symbol, (ARGUMENTS(DECLARE, __VA_ARGS__)), (ARGUMENTS(PASS, __VA_ARGS__)))
/* A subroutine's caller ignores the result. */
#define FORTRAN_ENTRY(symbol, name, ...)                                     \
    ENTRY(symbol, mpi_##name, (ARGUMENTS(DECLARE, __VA_ARGS__), word error), \
          (ARGUMENTS(PASS, __VA_ARGS__), error))

/* Compilers differ in how they spell a name. */
#define FORTRAN_ENTRIES(name, NAME, ...)                \
    FORTRAN_ENTRY(mpi_##name##_f08, name, __VA_ARGS__)  \
    FORTRAN_ENTRY(mpi_##name##_f08_, name, __VA_ARGS__) \
    FORTRAN_ENTRY(mpi_##name, name, __VA_ARGS__)        \
    FORTRAN_ENTRY(mpi_##name##_, name, __VA_ARGS__)     \
    FORTRAN_ENTRY(mpi_##name##__, name, __VA_ARGS__)    \
    FORTRAN_ENTRY(MPI_##NAME, name, __VA_ARGS__)

#define COLLECTIVE(Name, name, NAME, op, ...) \
    C_ENTRY(MPI_##Name, __VA_ARGS__) FORTRAN_ENTRIES(name, NAME, __VA_ARGS__)
#define LARGE_COLLECTIVE(Name, name, NAME, op, ...) C_ENTRY(MPI_##Name##_c, __VA_ARGS__)
#define FORTRAN_ONLY(Name, name, NAME, count) FORTRAN_ENTRIES(name, NAME, COUNTED_##count, NO)
#define OTHER(Name, name, NAME, count) COLLECTIVE(Name, name, NAME, , COUNTED_##count, NO)

#define ALL_BUT_REQUEST_FUNCTIONS \
    COLLECTIVES(COLLECTIVE)       \
    COLLECTIVES(LARGE_COLLECTIVE) \
    BARRIERS(COLLECTIVE)          \
    UNBUFFERED_FUNCTIONS(OTHER) OTHER_FUNCTIONS(OTHER) FORTRAN_ONLY_FUNCTIONS(FORTRAN_ONLY)

#define ENTRY DEFINE_ENTRY
#define FOR_REQUESTS true
REQUEST_FUNCTIONS(OTHER)
#undef FOR_REQUESTS
#define FOR_REQUESTS false
ALL_BUT_REQUEST_FUNCTIONS

#undef ENTRY
#define ENTRY(symbol, ...) &entry_##symbol,
struct entry *const entries[] = {REQUEST_FUNCTIONS(OTHER) ALL_BUT_REQUEST_FUNCTIONS NULL};

struct entry *entry_named(const char *symbol)
{
    struct entry *const *entry = entries;
    while (*entry && strcmp((*entry)->symbol, symbol) != 0)
        entry++;
    return *entry;
}
