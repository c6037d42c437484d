/* One run of the user's command, with its output put aside. */
#ifndef COLL_TOOLS_COMPARE_TIMED_JOB_H
#define COLL_TOOLS_COMPARE_TIMED_JOB_H

#include <stdbool.h>
#include <stdio.h>

enum job_side { WITHOUT_COLL, WITH_COLL, WITH_REPORT };

struct timed_job {
    char **command;
    bool is_open_mpi; /* whose launcher passes variables to other nodes only when told to */
    FILE *output;     /* of the latest run */
};

struct timed_job job_of(char **command);
/* On failure, coll_last_error has the cause. */
bool job_time(struct timed_job *job, enum job_side side, double *seconds);

#endif
