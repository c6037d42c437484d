/* The table of results, on standard output. */
#ifndef COLL_BENCH_OUTPUT_H
#define COLL_BENCH_OUTPUT_H

#include "timing.h"

void print_mpi_name(void);
void print_header(const struct options *options, const struct workload *work);
void print_row(const struct options *options, const struct measurement *measurement);

#endif
