/* COLL_COMPARE: a coin that all ranks toss alike gives each blocking call to coll or to the MPI.
 *
 * Strict turns would keep step with a program's own cycle, and time one call site on one side only.
 * A rank's own time would mislead too: it includes waiting for late ranks, and leaves out what a
 * root that returns early makes others wait. So the ranks meet before each call, and its sample is
 * the slowest one's time. They share that, and the call's size, when they meet for the next. */
#ifndef COLL_CALL_COMPARISON_H
#define COLL_CALL_COMPARISON_H

#include "comm/comm.h"
#include "observe/observation.h"

/* Call it for every choice, once that is noted. It is collective for a call that is compared, and
 * then restarts the observation's clock. If it returns true, the call is to run `native`. */
bool comparison_takes_mpi(coll_comm *comm, struct observation *observation);
/* Restarts it again, after more work that a plain run would not have. */
void comparison_restart_clock(coll_comm *comm, struct observation *observation);

#endif
