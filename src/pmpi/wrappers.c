/* The MPI functions that coll replaces, once for ints and once for large counts. */
#include "pmpi/intercept.h"

#include <coll/api.h>

#define NAME(function) function
#define COUNT int
#define DISPLACEMENT int
#define LARGE false
#include "pmpi/wrappers.def"

#if MPI_VERSION >= 4
#define NAME(function) function##_c
#define COUNT MPI_Count
#define DISPLACEMENT MPI_Aint
#define LARGE true
#include "pmpi/wrappers.def"
#endif
