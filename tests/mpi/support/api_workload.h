/* Runs workloads through the C API. A rank outside a multicast's group does nothing for it. */
#ifndef COLL_TESTS_MPI_API_WORKLOAD_H
#define COLL_TESTS_MPI_API_WORKLOAD_H

#include "support/api_calls.h"
#include "support/workload.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT };
enum { FORMS = PERSISTENT + 1 };

struct api_call {
    struct workload work;
    enum form form;
    coll_comm *comm;
    coll_group *group; /* if set, it stands in for a multicast's list */
    coll_exchange *exchange;
    coll_request *request;
};

coll_op op_of(enum kind kind);
/* Lists a multicast's members, in another order on each rank. Returns their number. */
int list_members(const struct test_call *call, int rank, int size, int ranks[MOST_RANKS]);

void api_create(struct api_call *self, coll_comm *comm, struct test_call call, enum form form);
/* These two may be repeated. The second waits, and checks every byte. */
void api_start(struct api_call *self);
void api_finish(struct api_call *self);
void api_free(struct api_call *self);

/* All of the above; twice if it is persistent. */
void api_run(coll_comm *comm, struct test_call call, enum form form);

/* Collective. Forces each algorithm that the communicator takes in turn, and then returns false and
 * leaves the choice to the model. *index starts at 0. */
bool force_next(coll_comm *comm, enum kind kind, int *index, const char **name);

#endif
