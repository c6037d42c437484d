/* Times an action that a few ranks repeat together. */
#ifndef COLL_TUNE_TIMING_H
#define COLL_TUNE_TIMING_H

#include <mpi.h>
#include <stdint.h>

/* Does something `repeats` times, an even number, and returns this rank's seconds for all. */
typedef double action(void *context, int64_t bytes, int repeats);

/* Collective. Picoseconds for one repeat on the slowest rank: the median of several batches. */
int64_t time_action(MPI_Comm comm, action *act, void *context, int64_t bytes);

/* Bytes per second. */
int64_t rate_of(int64_t bytes, int64_t picoseconds);

/* A value that could not be measured. share_machine puts the earlier one back. */
enum { FIT_FAILED = -1 };

/* The rate of bytes that took `part` of a measured time, or FIT_FAILED if noise could explain that.
 */
int64_t fit_rate(int64_t bytes, int64_t part, int64_t whole);

/* Collective over the world. The ranks that are `inside`, in order, with `first` as rank 0;
 * MPI_COMM_NULL for the others. */
MPI_Comm subset_of_world(_Bool inside, int first);

#endif
