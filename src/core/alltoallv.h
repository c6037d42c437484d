/* The alltoallv that the API and the interception share. */
#ifndef COLL_CORE_ALLTOALLV_H
#define COLL_CORE_ALLTOALLV_H

#include "core/comm.h"
#include "route/blocks.h"

/* Makes the choice for a blocking call, and records it. Every rank calls it once for each call,
 * even if all its blocks are empty. `bytes` is what this rank sends in all, for the report. */
const struct decision *comm_choose_alltoallv(coll_comm *comm, int64_t bytes);

coll_status comm_alltoallv(coll_comm *comm, const struct decision *decision,
                           const struct blocks *blocks);
/* The same for buffers that are known to be host memory, with no vote on GPUs. */
coll_status comm_alltoallv_on_host(coll_comm *comm, const struct decision *decision,
                                   const struct blocks *blocks);

/* Checks the API's arguments, and counts the bytes that this rank sends. */
coll_status alltoallv_check(const coll_comm *comm, const struct blocks *blocks, int64_t *bytes);

#endif
