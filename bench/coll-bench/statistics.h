/* Summaries of samples. Each sorts its samples, and needs at least one. */
#ifndef COLL_BENCH_STATISTICS_H
#define COLL_BENCH_STATISTICS_H

#include <stdint.h>

double median(double *samples, int64_t count);
/* The least sample that `percent` of them do not exceed. */
double percentile(double *samples, int64_t count, int percent);
/* The mean of the middle half: it ignores interruptions, yet resolves less than a clock's tick. */
double midmean(double *samples, int64_t count);

#endif
