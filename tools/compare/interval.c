#include "compare/interval.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_MEANS = MOST_PAIRS * (MOST_PAIRS + 1) / 2 };

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* How many means may lie outside the interval at each end. chance[s] is that of the sum s, if each
 * of the numbers up to `count` is taken by the toss of a coin. */
static int outside_of(int count, int means)
{
    static double chance[MOST_MEANS + 1];
    for (int sum = 0; sum <= means; sum++)
        chance[sum] = sum == 0;
    for (int number = 1; number <= count; number++)
        for (int sum = means; sum >= 0; sum--)
            chance[sum] = (chance[sum] + (sum >= number ? chance[sum - number] : 0)) / 2;
    int outside = 0;
    for (double tail = chance[0]; (tail += chance[outside + 1]) <= 0.025;)
        outside++;
    return outside;
}

struct estimate estimate_ratio(const double *ratios, int count)
{
    static double means[MOST_MEANS];
    int total = 0;
    for (int i = 0; i < count; i++)
        for (int j = i; j < count; j++)
            means[total++] = sqrt(ratios[i] * ratios[j]);
    qsort(means, total, sizeof *means, by_value);
    const int outside = outside_of(count, total);
    return (struct estimate){means[outside], sqrt(means[(total - 1) / 2] * means[total / 2]),
                             means[total - 1 - outside]};
}
