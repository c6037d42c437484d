/* Ties communicators to the report, the comparison and the trace. See docs/observing.md. */
#ifndef COLL_CORE_OBSERVING_H
#define COLL_CORE_OBSERVING_H

#include "core/comparison.h"
#include "observe/observation.h"

#include <coll/request.h>

#include <mpi.h>

/* Applies this process's settings, the first time, and returns the time. `comm` tells the process's
 * rank if there is no world. */
int64_t observing_start(MPI_Comm comm);
int64_t observing_start_as(int rank, int ranks);
/* Collective. The last step of a communicator's set-up, whose first was one of those. */
void observing_end_set_up(coll_comm *comm, int64_t start);

/* The rest are for a communicator that is `reporting`. */

/* Notes a call's choice, and returns the one to run, which a comparison may make the MPI's own. */
const struct choice *observe_choice(coll_comm *comm, coll_op op, const struct choice *choice,
                                    int64_t bytes);
/* In place of the request's `prepare`, and of task_wait. */
coll_status observe_request_start(coll_request *request);
coll_status observe_request_wait(coll_request *request);

#endif
