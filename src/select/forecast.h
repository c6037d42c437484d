/* Expects an alltoallv or an exchange to be like those before it. Every rank feeds its forecast the
 * same loads, so they all decide alike. */
#ifndef COLL_SELECT_FORECAST_H
#define COLL_SELECT_FORECAST_H

#include "select/selector.h"

/* Zero is one that has seen nothing. */
struct forecast {
    bool informed;
    int blind_calls; /* since the latest that measured its load */
    struct load average;
};

void forecast_learn(struct forecast *forecast, struct load load);
/* Call it once for each call. The result lasts until the selector is next used. */
const struct decision *forecast_decide(struct forecast *forecast, struct selector *selector,
                                       coll_op op);
/* The decision for traffic that nothing is known of. */
const struct decision *decide_unknown(struct selector *selector, coll_op op);

coll_status check_density(double density);
int peers_at_density(double density, int ranks);

#endif
