/* Runs workloads through the five MPI calls that coll intercepts. */
#ifndef COLL_TESTS_MPI_MPI_WORKLOAD_H
#define COLL_TESTS_MPI_MPI_WORKLOAD_H

#include "support/workload.h"

/* One side of a call. The arrays are read only where the call has them, and `count` elsewhere. */
struct argument {
    void *buffer;
    MPI_Datatype type;
    int64_t count, counts[MOST_RANKS], displacements[MOST_RANKS];
};

/* A NULL `send` means MPI_IN_PLACE, with junk for the rest. A broadcast uses `receive`. `large`
 * asks for the large-count function, if the MPI has it. Returns MPI's result. */
int typed_mpi_call(enum kind kind, const struct argument *send, const struct argument *receive,
                   int root, MPI_Comm comm, bool large);

/* The report leaves out calls that move no data. */
bool is_reported(const struct workload *work);
/* From creation to the last check. Returns whether it is reported. */
bool mpi_run(MPI_Comm comm, struct test_call call);
/* The same, and expects coll to have run it. */
void mpi_run_by_coll(MPI_Comm comm, struct test_call call);

#endif
