/* Which of the program's communicators coll serves, and from which call on. */
#ifndef COLL_PMPI_ADMISSION_H
#define COLL_PMPI_ADMISSION_H

#include "pmpi/comm_state.h"

/* Local. The facts of a communicator that is seen for the first time. Returns PASS_THROUGH if none
 * can be kept for it. */
int admission_examine(MPI_Comm handle, struct comm_facts *facts);

/* Counts a valid call on a communicator that is not set up, and sets it up if that is due. Returns
 * PASS_THROUGH if the call is the MPI's. All ranks take the same steps here. */
/* A reduction may not be deferred, since the MPI's could give other bits than later calls do. */
int admission_count_call(MPI_Comm handle, struct comm_facts *facts, bool may_defer);

/* Around MPI_Session_init and MPI_Session_finalize. */
void admission_open_session(void);
void admission_close_session(void);

#endif
