/* The job that mpiexec or srun has started, as the callbacks of a coll_launcher. */
#ifndef COLL_LAUNCH_JOB_H
#define COLL_LAUNCH_JOB_H

#include <coll/status.h>

#include <stddef.h>

/* Connects the first time. A process that no launcher has started is a job of one. */
coll_status launched_job_open(int *rank, int *size);

/* These return a coll_status. */
int launched_job_allgather(void *unused, const void *mine, void *all, size_t bytes);
int launched_job_barrier(void *unused);

#endif
