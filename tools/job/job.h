/* The commands that run as an MPI job. They take the arguments of a struct command's `run`. */
#ifndef COLL_TOOLS_JOB_JOB_H
#define COLL_TOOLS_JOB_JOB_H

#include <stdbool.h>

int run_info(int argc, char **argv);
int run_tune(int argc, char **argv);

/* Whether a launcher started several ranks, and the MPI counts one. coll_last_error then says what
 * to do. */
bool has_foreign_launcher(int world_size);

#endif
