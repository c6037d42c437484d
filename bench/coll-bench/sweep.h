/* Measures an operation at every size, with one algorithm or with each. */
#ifndef COLL_BENCH_SWEEP_H
#define COLL_BENCH_SWEEP_H

#include "options.h"

/* Collective. Returns the exit status. */
int sweep(const struct options *options, struct workload *work);

#endif
