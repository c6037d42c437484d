/* Nonblocking and persistent calls.
 *
 * A function named coll_NAME_init makes a request from the arguments of coll_NAME, and is local.
 * coll_iNAME also starts it. Any request can be started again once it is complete, and must be
 * freed, before its communicator is. Arrays of sizes and ranks are copied when it is made.
 *
 * Starting a request is a collective call: every rank starts its part at the same place in the
 * order of the communicator's collective calls. It does not match a blocking call. Several may be
 * in flight, and they may be waited for in any order. From start to completion the buffers belong
 * to coll.
 *
 * Requests advance while any thread of the process is in coll_test, or waits in a coll call on any
 * communicator. Those that run in one node's shared memory also advance, on a thread of coll's,
 * when a peer waits for them. The others do not while the process computes or waits in MPI, which
 * includes coll_comm_create, coll_comm_force and a blocking call of the `native` algorithm. A proxy
 * thread lifts that limit. A request counts as a part of its communicator, which one thread at a
 * time may use.
 *
 * Making or starting a request fails as the blocking call would, and a failed coll_iNAME or
 * coll_NAME_init leaves *request NULL. A later failure comes from coll_test or coll_wait. */
#ifndef COLL_REQUEST_H
#define COLL_REQUEST_H

#include <coll/comm.h>

typedef struct coll_request coll_request;

/* Called by the ranks that would make the blocking call. Returns COLL_ERR_ARGUMENT if the request
 * is still in flight. */
COLL_API coll_status coll_start(coll_request *request);
/* Local, and does not wait. Sets *complete to 0 if the request is in flight. Otherwise sets it to
 * 1, and returns how the latest run ended. */
COLL_API coll_status coll_test(coll_request *request, int *complete);
/* Local. Waits until the request is not in flight, and returns how its latest run ended. */
COLL_API coll_status coll_wait(coll_request *request);
/* These three are local, and skip null entries. A request is active from its start until a wait or
 * a test has found it complete. The first waits for all, and returns the first one's failure. */
COLL_API coll_status coll_wait_all(coll_request *const *requests, int count);
/* Waits for an active request, sets *index to its place, and returns how it ended. If none is
 * active, *index is COLL_NONE. */
COLL_API coll_status coll_wait_any(coll_request *const *requests, int count, int *index);
/* The same, but where that would wait it sets *complete to 0 rather than 1, and *index to
 * COLL_NONE.
 */
COLL_API coll_status coll_test_any(coll_request *const *requests, int count, int *index,
                                   int *complete);

/* Local. Waits first if the request is in flight. Accepts NULL. */
COLL_API void coll_request_free(coll_request *request);

/* Local. While any communicator has this on, one thread drives all requests of the process, and
 * sleeps when there are none. Freeing the communicator turns it off. Returns COLL_ERR_UNSUPPORTED
 * unless MPI provides MPI_THREAD_MULTIPLE. */
COLL_API coll_status coll_comm_use_proxy(coll_comm *comm, int on);

#endif
