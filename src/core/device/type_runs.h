/* The bytes of a datatype as runs, in the order of its type map. MPI cannot pack device memory, and
 * its gaps must not be written, so coll copies it run by run. */
#ifndef COLL_CORE_DEVICE_TYPE_RUNS_H
#define COLL_CORE_DEVICE_TYPE_RUNS_H

#include <coll/status.h>

#include <mpi.h>
#include <stdint.h>

struct run {
    int64_t offset, bytes;
};

/* Those of one element. */
struct type_runs {
    struct run *runs;
    int64_t count, capacity;
    int64_t extent;
    coll_status status;
};

/* The caller frees `runs`, whatever the status. */
struct type_runs type_runs_of(MPI_Datatype type);

#endif
