/* Ends the observation of an intercepted call, and returns its `result`. The size of one that went
 * to the MPI unexamined comes from its arguments, which its success has shown to be valid. */
#ifndef COLL_PMPI_OBSERVED_H
#define COLL_PMPI_OBSERVED_H

#include "observe/observation.h"
#include "pmpi/intercept.h"

int observed_bcast(int result, int64_t count, MPI_Datatype type, int root);
int observed_equal_blocks(int result, int64_t count, MPI_Datatype type, MPI_Comm comm);
int observed_varied_blocks(int result, struct varied side, MPI_Comm comm);

#endif
