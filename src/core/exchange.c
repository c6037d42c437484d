/* The exchange: deposits go to a router, whose load chooses the next run's route. */
#include <coll/exchange.h>

#include "core/consistency.h"
#include "core/launcher.h"
#include "core/request.h"
#include "gpu/copier.h"
#include "gpu/memory.h"
#include "net/courier.h"
#include "route/deposits.h"

#include <stdlib.h>

/* While a run is in flight, the courier and the forecast are its task's. */
struct coll_exchange {
    coll_comm *comm;
    struct deposits deposits;
    atomic_bool in_flight;
    struct courier courier;
    struct forecast forecast;
    size_t next;
    coll_message message;
};

struct exchange_request {
    coll_request request;
    coll_exchange *exchange;
};

static coll_status check_exists(const coll_exchange *exchange)
{
    return exchange ? COLL_OK : FAIL(COLL_ERR_ARGUMENT, "the exchange is null");
}

static coll_status check_idle(const coll_exchange *exchange)
{
    if (exchange && exchange->in_flight)
        return FAIL(COLL_ERR_ARGUMENT, "a run of the exchange is still in flight");
    return check_exists(exchange);
}

coll_status coll_exchange_create(coll_comm *comm, coll_exchange **exchange)
{
    if (!exchange)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new exchange is null");
    *exchange = NULL;
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
    if (check_runs_without_mpi(comm, COLL_OP_EXCHANGE) != COLL_OK)
        return COLL_ERR_UNSUPPORTED;
    coll_exchange *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("an exchange");
    made->comm = comm;
    const coll_status status = deposits_create(&made->deposits, comm->rank, comm->size);
    if (status == COLL_OK)
        *exchange = made;
    else
        free(made);
    return status;
}

void coll_exchange_free(coll_exchange *exchange)
{
    if (!exchange)
        return;
    deposits_destroy(&exchange->deposits);
    courier_destroy(&exchange->courier);
    free(exchange);
}

/* Replaces device memory by a copy, which lasts until the copier is released. */
static coll_status find_on_host(const coll_exchange *exchange, const void **data, size_t bytes,
                                struct copier **copier)
{
    void *context = exchange && exchange->comm->gpu && bytes ? gpu_context_of(*data) : NULL;
    return context ? copier_fetch(context, data, bytes, copier) : check_exists(exchange);
}

coll_status coll_exchange_deposit(coll_exchange *exchange, const void *data, size_t bytes,
                                  const int *ranks, int count)
{
    struct copier *copier = NULL;
    coll_status status = find_on_host(exchange, &data, bytes, &copier);
    if (status == COLL_OK)
        status = deposits_add(&exchange->deposits, data, bytes, ranks, count);
    if (copier)
        copier_release(copier);
    return status;
}

coll_status coll_exchange_deposit_all(coll_exchange *exchange, const void *data, size_t bytes,
                                      int include_self)
{
    struct copier *copier = NULL;
    coll_status status = find_on_host(exchange, &data, bytes, &copier);
    if (status == COLL_OK)
        status = deposits_add_for_all(&exchange->deposits, data, bytes, include_self);
    if (copier)
        copier_release(copier);
    return status;
}

static coll_status run_blocking(coll_comm *comm, struct courier *courier)
{
    coll_status status = courier_start(courier, comm->channel.mpi, lane_tag(0), &comm->odd_nbx[0]);
    bool complete = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        status = courier_advance(courier, wait_may_block(), &complete);
        if (complete)
            break;
        channel_idle(&comm->channel, polls);
    }
    return status;
}

/* The ranks agree through an empty run of another courier, which leaves the results alone. */
coll_status coll_exchange_hint(coll_exchange *exchange, double density, size_t bytes)
{
    coll_status status = check_idle(exchange);
    if (status != COLL_OK)
        return status;
    coll_comm *comm = exchange->comm;
    struct load load = {0};
    if (check_density(density) == COLL_OK) {
        load.peers = peers_at_density(density, comm->size);
        load.sent_bytes = load.distinct_bytes =
            saturating_product(load.peers, bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX);
    }
    struct courier courier = {0};
    const struct spread silence = {0, 1};
    const struct decision *empty =
        selector_choose_sparse(&comm->selector, COLL_OP_EXCHANGE, 1, silence);
    status = router_start(&courier.router, &empty->routing, &comm->channel.nodes, comm->rank, load);
    if (status == COLL_OK)
        status = run_blocking(comm, &courier);
    exchange->forecast = (struct forecast){0};
    forecast_learn(&exchange->forecast, courier.router.load);
    courier_destroy(&courier);
    return status == COLL_OK ? check_density(density) : status;
}

static coll_status open_run(coll_exchange *exchange)
{
    coll_comm *comm = exchange->comm;
    struct router *router = &exchange->courier.router;
    const struct decision *decision =
        forecast_decide(&exchange->forecast, &comm->selector, COLL_OP_EXCHANGE);
    const struct load load = deposits_hand_over(&exchange->deposits, &router->pile);
    comm_record(comm, COLL_OP_EXCHANGE, &decision->choice, load.sent_bytes);
    exchange->next = 0;
    exchange->in_flight = true;
    return router_start(router, &decision->routing, &comm->channel.nodes, comm->rank, load);
}

static coll_status close_run(coll_exchange *exchange, coll_status status)
{
    struct router *router = &exchange->courier.router;
    if (status == COLL_OK)
        status = pile_sort_by_source(&router->pile, exchange->comm->size);
    if (status == COLL_OK)
        forecast_learn(&exchange->forecast, router->load);
    else
        router->pile.count = 0;
    exchange->in_flight = false;
    return status;
}

static coll_status check_and_run(coll_exchange *exchange)
{
    coll_status status = check_consistency(exchange->comm, &(struct call){.op = COLL_OP_EXCHANGE});
    if (status != COLL_OK)
        return status;
    if ((status = open_run(exchange)) == COLL_OK)
        status = run_blocking(exchange->comm, &exchange->courier);
    return close_run(exchange, status);
}

coll_status coll_exchange_run(coll_exchange *exchange)
{
    const coll_status status = check_idle(exchange);
    if (status != COLL_OK)
        return status;
    if (!exchange->comm->reporting)
        return check_and_run(exchange);
    observation_begin(COLL_OP_EXCHANGE);
    return observation_end(check_and_run(exchange));
}

static coll_status prepare(coll_request *request)
{
    coll_exchange *exchange = ((struct exchange_request *)request)->exchange;
    coll_status status = check_idle(exchange);
    if (status == COLL_OK && (status = open_run(exchange)) != COLL_OK)
        close_run(exchange, status);
    return status;
}

static coll_status begin(struct task *task)
{
    const struct exchange_request *self = (struct exchange_request *)task;
    const coll_status status =
        courier_start(&self->exchange->courier, task->claim.channel->mpi, task->claim.tag,
                      &self->request.comm->odd_nbx[self->request.lane]);
    return status == COLL_OK ? COLL_OK : close_run(self->exchange, status);
}

static coll_status advance(struct task *task, bool block, bool *complete)
{
    coll_exchange *exchange = ((struct exchange_request *)task)->exchange;
    const coll_status status = courier_advance(&exchange->courier, block, complete);
    return *complete || status != COLL_OK ? close_run(exchange, status) : COLL_OK;
}

static void destroy(coll_request *request)
{
    free(request);
}

coll_status coll_exchange_init(coll_exchange *exchange, coll_request **request)
{
    coll_status status = request_check_pointer(request);
    if (status != COLL_OK || (status = check_exists(exchange)) != COLL_OK)
        return status;
    struct exchange_request *self = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY("a request");
    self->exchange = exchange;
    self->request = (coll_request){.task = {.claim = {.channel = &exchange->comm->channel},
                                            .begin = begin,
                                            .advance = advance},
                                   .comm = exchange->comm,
                                   .op = COLL_OP_EXCHANGE,
                                   .prepare = prepare,
                                   .destroy = destroy};
    *request = &self->request;
    return COLL_OK;
}

coll_status coll_iexchange(coll_exchange *exchange, coll_request **request)
{
    return request_start_new(coll_exchange_init(exchange, request), request);
}

size_t coll_exchange_count(const coll_exchange *exchange)
{
    return exchange && !exchange->in_flight ? exchange->courier.router.pile.count : 0;
}

static coll_message message_at(const coll_exchange *exchange, size_t index)
{
    const struct record *record = exchange->courier.router.pile.records[index];
    return (coll_message){record_payload(record), record->bytes, record->source};
}

const coll_message *coll_exchange_next(coll_exchange *exchange)
{
    if (!exchange || exchange->next >= coll_exchange_count(exchange))
        return NULL;
    exchange->message = message_at(exchange, exchange->next++);
    return &exchange->message;
}

void coll_exchange_rewind(coll_exchange *exchange)
{
    if (exchange)
        exchange->next = 0;
}

coll_status coll_exchange_for_each(coll_exchange *exchange, coll_message_callback *callback,
                                   void *context)
{
    const coll_status status =
        callback ? check_idle(exchange) : FAIL(COLL_ERR_ARGUMENT, "the callback is null");
    for (size_t i = 0; status == COLL_OK && i < coll_exchange_count(exchange); i++) {
        const coll_message message = message_at(exchange, i);
        callback(&message, context);
    }
    return status;
}
