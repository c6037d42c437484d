/* Sums the report's summary up over all ranks, when the MPI ends. */
#ifndef COLL_PROCESS_JOB_SUMMARY_H
#define COLL_PROCESS_JOB_SUMMARY_H

#include <mpi.h>

/* Collective, on a communicator whose ranks all report. It does nothing unless they are the whole
 * job. */
void sum_up_job_at_end(MPI_Comm comm);

#endif
