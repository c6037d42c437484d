/* Intercepted calls on the world in any datatype. MPI_Unpack says where each byte belongs, and
 * MPI_Pack reads the result back. Holes and margins must stay as they were. */
#ifndef COLL_TESTS_MPI_TYPED_CALL_H
#define COLL_TESTS_MPI_TYPED_CALL_H

#include "support/workload.h"

/* A group is so many elements of the type, and has the same signature on all ranks. */
struct typing {
    MPI_Datatype type;
    int per_group;
    bool from_bottom;
};

/* The call's sizes count groups instead of bytes. Expects coll to run it. */
void typed_run(struct test_call call, struct typing send, struct typing receive);

#endif
