#include "call/exchange.h"

#include "base/error.h"
#include "comm/comm.h"

coll_status exchange_check_idle(const coll_exchange *exchange)
{
    if (!exchange)
        return FAIL(COLL_ERR_ARGUMENT, "the exchange is null");
    return exchange->in_flight ? FAIL(COLL_ERR_ARGUMENT, "a run of the exchange is still in flight")
                               : COLL_OK;
}

coll_status exchange_open(coll_exchange *exchange, const struct routing *routing)
{
    const coll_comm *comm = exchange->comm;
    struct router *router = &exchange->transport.router;
    const struct load load = deposits_hand_over(&exchange->deposits, &router->held);
    exchange->next = 0;
    exchange->in_flight = true;
    const coll_status status =
        router_start(router, routing, &comm->endpoint.nodes, comm->rank, load);
    return status == COLL_OK ? COLL_OK : exchange_close(exchange, status);
}

coll_status exchange_close(coll_exchange *exchange, coll_status status)
{
    struct router *router = &exchange->transport.router;
    if (status == COLL_OK)
        status = record_list_sort_by_source(&router->held, exchange->comm->size);
    if (status == COLL_OK)
        forecast_learn(&exchange->forecast, router->load);
    else
        router->held.count = 0;
    exchange->in_flight = false;
    return status;
}
