/* Random nested datatypes with a given signature, whose elements never overlap. */
#ifndef COLL_TESTS_MPI_RANDOM_TYPE_H
#define COLL_TESTS_MPI_RANDOM_TYPE_H

#include <mpi.h>
#include <stdint.h>

/* A signature is some number of these. */
struct unit {
    int count;
    MPI_Datatype members[3];
};

struct unit unit_draw(uint64_t *randomness);
/* Returns a new committed type. Half of them have no gaps, though their bytes may be out of order.
 */
MPI_Datatype type_draw(uint64_t *randomness, const struct unit *unit, int units);

#endif
