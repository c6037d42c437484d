/* Results as a table, on standard output. */
#ifndef COLL_BENCH_TABLE_H
#define COLL_BENCH_TABLE_H

#include "timing.h"

void print_header(const struct options *options, const struct workload *work, const char *mpi);
void print_row(const struct options *options, const struct measurement *measurement);

#endif
