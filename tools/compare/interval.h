/* The middle of paired measurements, in a way that a few disturbed pairs do not spoil: the estimate
 * of Hodges and Lehmann (1963), with the interval of Wilcoxon's signed-rank test. */
#ifndef COLL_TOOLS_COMPARE_INTERVAL_H
#define COLL_TOOLS_COMPARE_INTERVAL_H

/* Fewer cannot reach 95%. */
enum { FEWEST_PAIRS = 6, MOST_PAIRS = 200 };

struct estimate {
    double least, middle, most;
};

struct estimate estimate_ratio(const double *ratios, int count);

#endif
