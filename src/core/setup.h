/* The steps of creating a communicator, whoever started its ranks. Whatever can fail on one rank
 * alone is voted on, so that all ranks end up with the same facts, or all with an error. */
#ifndef COLL_CORE_SETUP_H
#define COLL_CORE_SETUP_H

#include "core/comm.h"

#include <sched.h>

/* In this order. If the first fails, *made is NULL or to be freed. The caller then sets `everyone`
 * and, if there is one, the channel's MPI communicator. */
coll_status setup_allocate(int rank, int size, coll_comm **made);
coll_status setup_share_policy(coll_comm *comm);
/* `lowest_rank_here` names this rank's node. */
coll_status setup_map_nodes(coll_comm *comm, int lowest_rank_here);
/* The same from a name. `hashes` has room for each rank's. */
coll_status setup_map_named_nodes(coll_comm *comm, const char *name, uint64_t *hashes);
void setup_shared_memory(coll_comm *comm, const struct bootstrap *node);
coll_status setup_finish(coll_comm *comm);

/* The cores that this process may run on. */
cpu_set_t allowed_cores(void);

#endif
