#include "statistics.h"

#include "base/arith.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double median(double *samples, int64_t count)
{
    qsort(samples, count, sizeof *samples, ascending);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

double percentile(double *samples, int64_t count, int percent)
{
    qsort(samples, count, sizeof *samples, ascending);
    return samples[ceil_div(count * percent, 100) - 1];
}

double midmean(double *samples, int64_t count)
{
    qsort(samples, count, sizeof *samples, ascending);
    const int64_t dropped = count / 4;
    double sum = 0;
    for (int64_t i = dropped; i < count - dropped; i++)
        sum += samples[i];
    return sum / (double)(count - 2 * dropped);
}
