/* The table of operations that coll-bench can time. */
#ifndef COLL_BENCH_OPERATIONS_H
#define COLL_BENCH_OPERATIONS_H

#include "workload.h"

struct operation {
    const char *name;
    const char *title;
    const char *size_meaning;
    coll_op op;
    bool has_root;
    struct footprint (*footprint)(int ranks);
    /* Writes what this rank sends in the next call. */
    void (*write_input)(const struct workload *work);
    coll_status (*call_coll)(const struct workload *work);
    /* Calls PMPI_, which no preloaded library replaces. */
    void (*call_mpi)(const struct workload *work);
    bool (*result_is_right)(const struct workload *work);
};

/* NULL past the last. */
const struct operation *operation_at(int index);
/* NULL for an unknown name. */
const struct operation *operation_named(const char *name);

#endif
