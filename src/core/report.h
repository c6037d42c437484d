/* Counts calls for COLL_REPORT, and prints them when the process exits. */
#ifndef COLL_CORE_REPORT_H
#define COLL_CORE_REPORT_H

#include <coll/model.h>

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns whether calls are to be counted. `comm` tells this process's rank if there is no world.
 */
bool report_begin(MPI_Comm comm);
/* The same with no MPI. */
bool report_begin_as(int rank);
/* `algorithm` is an index in the operation's table. */
void report_count(coll_op op, int algorithm, int64_t bytes);
void report_count_native(coll_op op, int64_t bytes);

#endif
