/* Calls of the C API whose every byte is checked. All ranks make the same ones. */
#ifndef COLL_TESTS_MPI_API_CALLS_H
#define COLL_TESTS_MPI_API_CALLS_H

#include "support/test.h"

#include <coll/coll.h>

#define CHECK_STATUS(call, expected) check_status(__FILE__, __LINE__, #call, call, expected)
#define CHECK_OK(call) CHECK_STATUS(call, COLL_OK)
#define CHECK_REJECTED(call, cause) (CHECK_STATUS(call, COLL_ERR_ARGUMENT), check_cause(cause))

void check_status(const char *file, int line, const char *call, coll_status actual,
                  coll_status expected);
void check_cause(const char *cause);

/* `forced` is as for coll_comm_force, and only its name counts. */
void check_last_algorithm(const coll_comm *comm, const char *forced);

void checked_bcast(coll_comm *comm, size_t bytes, int root);
void checked_alltoall(coll_comm *comm, size_t block_bytes, bool in_place);

/* Collective. Tries, without coll, whether every rank can read the next one's memory. */
bool ranks_can_read_each_other(void);

/* Whether the algorithm that `forced` begins with can run on so many nodes and ranks. */
bool algorithm_applies(const char *forced, int nodes, int ranks, bool can_single_copy);
/* Call it before coll reads its settings. */
void declare_torus(int nodes);

#endif
