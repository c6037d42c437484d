/* Declares every algorithm, for those that build on another. */
#ifndef COLL_ALGOS_TABLE_H
#define COLL_ALGOS_TABLE_H

#include "algos/algorithm.h"

#define ALGORITHM(op, symbol) extern const struct algorithm symbol;
#include "algos/table.def"
#undef ALGORITHM

#endif
