/* A workload's buffers, in whatever kind of memory was asked for. */
#ifndef COLL_BENCH_BUFFERS_H
#define COLL_BENCH_BUFFERS_H

#include "operations.h"

/* Collective. If any rank cannot make its buffers, all return false. Either way, buffers_release
 * frees what there is. */
bool buffers_allocate(struct workload *work, struct footprint footprint, bool compares);
void buffers_release(struct workload *work);

/* The workload with its spare buffers in the place of its own. */
struct workload on_spare_buffers(const struct workload *work);

/* The operation's functions of these names, for device buffers too. */
void workload_write_input(const struct operation *operation, const struct workload *work);
bool workload_result_is_right(const struct operation *operation, const struct workload *work);
/* On a device it copies the input to the host before the call, and the output back after it. */
void workload_call_mpi(const struct operation *operation, const struct workload *work);

#endif
