/* The library that users preload. It links no MPI: one that came in with it would take
 * the place of the program's own, and would start up in every shell. It loads libcoll.so, which
 * holds the wrappers, once the program has called it and has proved to use the right MPI. */
#ifndef COLL_PRELOAD_PRELOAD_H
#define COLL_PRELOAD_PRELOAD_H

#include "pmpi/wrappers.h"

/* Where calls of `symbol` are to go: to coll's `wrapper` if that is given, or else to the function
 * that they would reach without coll. NULL if there is neither. */
any_function *preload_destination(const char *symbol, const char *wrapper);

extern atomic_bool preload_wraps_waits;

#endif
