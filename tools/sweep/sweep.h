/* Checks one algorithm on many cases: every small rank count and root, and samples beyond. */
#ifndef COLL_SWEEP_SWEEP_H
#define COLL_SWEEP_SWEEP_H

#include "sweep/case.h"

struct sweep {
    coll_op op;
    struct preference preference;
    uint64_t seed;
    int all_roots_to;  /* every root of every rank count up to this... */
    int all_counts_to; /* ...one root of every count up to this... */
    int whole_to;      /* ...counts that grow about threefold up to this... */
    int largest;       /* ...and likewise up to this, with a sample of the ranks */
    int repeats;       /* with other sizes, parameters and nodes */
};

/* What `coll check` does, by default or with --deep. */
struct sweep sweep_of_depth(coll_op op, struct preference preference, bool deep);

struct sweep_result {
    int64_t checked, steps;
    int most_ranks, most_whole; /* in any case, and in one that was checked on all its ranks */
    bool failed;                /* then the sweep stopped at `last` */
    struct check_case last;
    struct outcome outcome;
};

struct sweep_result sweep_run(const struct sweep *sweep);

#endif
