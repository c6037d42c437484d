/* Where a run's results go, in the format that was asked for. */
#ifndef COLL_BENCH_OUTPUT_H
#define COLL_BENCH_OUTPUT_H

#include "timing.h"

/* The first line of the MPI's description. */
const char *mpi_name(void);
/* A document with the conditions that every run has. */
struct document describe_job(const struct options *options, const struct workload *work);

struct output {
    const struct options *options;
    struct document document;
};

/* For rank 0 alone. */
struct output output_open(const struct options *options, const struct workload *work);
void output_measurement(struct output *output, const struct measurement *measurement);

/* For what all ranks know: rank 0 says it on standard error. Returns `exit_status`. */
int complain(int rank, int exit_status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

enum { EXIT_USAGE = 2 };

#endif
