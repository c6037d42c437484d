/* The gate is the library that users preload. It links no MPI: one that came in with it would take
 * the place of the program's own, and would start up in every shell. It loads libcoll.so, which
 * holds the wrappers, once the program has called it and has proved to use the right MPI. */
#ifndef COLL_PMPI_GATE_GATE_H
#define COLL_PMPI_GATE_GATE_H

#include "pmpi/wrappers.h"

/* Where calls of `symbol` are to go: to coll's `wrapper`, or else to the function that they would
 * reach without coll. NULL if there is neither. */
any_function *gate_destination(const char *symbol, const char *wrapper);

#endif
