/* The symbols of the library that users preload. It links no MPI: one that came in with it would
 * take the place of the program's own, and would start up in every shell. */
#ifndef COLL_PRELOAD_ENTRIES_H
#define COLL_PRELOAD_ENTRIES_H

#include "pmpi/wrappers.h"

struct entry {
    /* Where its calls go, by whether coll wants them. Its first call sets that, atomically. They
     * are not _Atomic, to which Clang can give no first value. */
    any_function *destinations[2];

    const char *symbol, *wrapper;
    bool is_for_requests;
    any_function *direct;    /* what the symbol stands for */
    any_function *by_caller; /* what it stands for while some library has a stub of that name */
    any_function *for_tools; /* what its profiling name stands for in a tool */
    any_function *(*resolver)(void);
    any_function *_Atomic destination_of_tools;
};

extern struct entry *const entries[]; /* NULL ends them */

/* NULL if there is none. */
struct entry *entry_named(const char *symbol);

/* Until this is set, the functions on requests pass coll by. */
extern atomic_bool wraps_waits;

static inline void *address_of(any_function *function)
{
    return __extension__(void *) function;
}

static inline any_function *function_at(const void *address)
{
    return __extension__(any_function *) address;
}

#endif
