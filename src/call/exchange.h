/* The exchange: deposits go to a router, whose load chooses the next run's route. */
#ifndef COLL_CALL_EXCHANGE_H
#define COLL_CALL_EXCHANGE_H

#include "net/transport.h"
#include "route/deposits.h"
#include "select/forecast.h"

#include <coll/exchange.h>

/* While a run is in flight, the transport and the forecast are its task's. */
struct coll_exchange {
    coll_comm *comm;
    struct deposits deposits;
    atomic_bool in_flight;
    struct transport transport;
    struct forecast forecast;
    size_t next;
    coll_message message;
};

/* Fails also for NULL. */
coll_status exchange_check_idle(const coll_exchange *exchange);
/* Begins a run with the deposits so far. */
coll_status exchange_open(coll_exchange *exchange, const struct routing *routing);
/* Ends it, and returns its status. */
coll_status exchange_close(coll_exchange *exchange, coll_status status);

#endif
