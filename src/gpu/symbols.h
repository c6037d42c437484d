/* Fills a table of a library's functions, from a list of the form X(name) X(name) ... */
#ifndef COLL_GPU_SYMBOLS_H
#define COLL_GPU_SYMBOLS_H

#include <dlfcn.h>

/* The argument has been expanded by now, so a header's choice of version (cuMemAlloc_v2) holds. */
#define SYMBOL_TEXT(name) #name

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a member's */
#define SYMBOL_MEMBER(name) __typeof__(name) *name;
#define SYMBOL_FIND(table, library, name) \
    ((table).name = __extension__(__typeof__(name) *) dlsym(library, SYMBOL_TEXT(name)))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
