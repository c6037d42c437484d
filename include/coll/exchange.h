/* The each-to-many exchange: ranks send to ranks that do not know what to expect.
 *
 * Each rank deposits any number of messages, all ranks run the exchange, and each then reads what
 * was addressed to it. The route follows the traffic of earlier runs, unless coll_comm_force or
 * COLL_EXCHANGE names one. An exchange counts as a part of its communicator, which one thread at a
 * time may use.
 *
 * After COLL_ERR_ARGUMENT, and after a deposit that failed, nothing has changed. After any other
 * error, the exchange and its communicator can only be freed. */
#ifndef COLL_EXCHANGE_H
#define COLL_EXCHANGE_H

#include <coll/request.h>

#include <stddef.h>

typedef struct coll_exchange coll_exchange;

/* Collective, but waits for no other rank. Stores a new exchange in *exchange. A communicator may
 * have several, each of which learns its own traffic; in a run, all ranks pass the same one. */
COLL_API coll_status coll_exchange_create(coll_comm *comm, coll_exchange **exchange);
/* Local. Call it after freeing its requests, and before its communicator. Accepts NULL. */
COLL_API void coll_exchange_free(coll_exchange *exchange);

/* Local. Copies a message, which may be empty, for the next run to start to deliver to each of
 * `count` different ranks. The caller may be among them. It is fine to deposit while reading the
 * latest run's messages, or while a run is in flight. */
COLL_API coll_status coll_exchange_deposit(coll_exchange *exchange, const void *data, size_t bytes,
                                           const int *ranks, int count);
/* The same for all other ranks, and for the caller too if `include_self` is not 0. */
COLL_API coll_status coll_exchange_deposit_all(coll_exchange *exchange, const void *data,
                                               size_t bytes, int include_self);

/* The same for one rank. */
COLL_API coll_status coll_exchange_deposit_to(coll_exchange *exchange, const void *data,
                                              size_t bytes, int rank);
/* The same with no copy, where that can be avoided. The data must stay as it is until the next run
 * to start is over, so it cannot be a message of this exchange. */
COLL_API coll_status coll_exchange_lend(coll_exchange *exchange, const void *data, size_t bytes,
                                        int rank);
/* Deposits a message for one rank, and stores in *space where the caller is to write it before the
 * run starts. That is aligned to 8 bytes, and later deposits do not move it. */
COLL_API coll_status coll_exchange_reserve(coll_exchange *exchange, size_t bytes, int rank,
                                           void **space);
/* Sorts an array of records by their owners. Each rank that owns any gets one message, which holds
 * its records in their order. `owners` is host memory. */
COLL_API coll_status coll_exchange_deposit_records(coll_exchange *exchange, const void *records,
                                                   size_t record_bytes, size_t count,
                                                   const int *owners);

/* Collective, and as costly as an empty run. Replaces what the exchange has learnt: in the next run
 * a rank will send to a share `density` (0 to 1) of the others, about `bytes` to each. The values
 * may differ between ranks, and the largest count. A wrong hint costs only time. A rank that gets
 * COLL_ERR_ARGUMENT for its density has still taken part. */
COLL_API coll_status coll_exchange_hint(coll_exchange *exchange, double density, size_t bytes);

/* Collective. Delivers all deposits, and discards the messages of the run before. */
COLL_API coll_status coll_exchange_run(coll_exchange *exchange);
/* See coll/request.h. Each start takes the deposits made since the one before. An exchange has one
 * run in flight at most: to start another is COLL_ERR_ARGUMENT. */
COLL_API coll_status coll_iexchange(coll_exchange *exchange, coll_request **request);
COLL_API coll_status coll_exchange_init(coll_exchange *exchange, coll_request **request);

/* A message that arrived. Later versions may add members at the end. */
typedef struct coll_message {
    const void *data; /* aligned to 8 bytes; the exchange's, until its next run starts */
    size_t bytes;
    int source;
} coll_message;

/* The rest are local. They give the latest run's messages, or none while it is in flight. On every
 * route the order is the same: by source, and then as that source deposited them. */

/* How many there are; 0 for NULL. */
COLL_API size_t coll_exchange_count(const coll_exchange *exchange);
/* The next message, or NULL after the last. The next call overwrites the struct, not the data. */
COLL_API const coll_message *coll_exchange_next(coll_exchange *exchange);
/* Makes coll_exchange_next begin again, as each run does. */
COLL_API void coll_exchange_rewind(coll_exchange *exchange);

/* It may deposit, but must not run or free the exchange. */
typedef void coll_message_callback(const coll_message *message, void *context);
/* Calls `callback` for every message. Returns COLL_ERR_ARGUMENT while a run is in flight. */
COLL_API coll_status coll_exchange_for_each(coll_exchange *exchange,
                                            coll_message_callback *callback, void *context);

#endif
