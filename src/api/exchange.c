/* The API's exchange: its deposits, its runs and its results. */
#include "call/exchange.h"

#include "api/forms.h"
#include "gpu/copier.h"

#include <stdlib.h>

static coll_status check_exists(const coll_exchange *exchange)
{
    return exchange ? COLL_OK : exchange_check_idle(exchange);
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
    transport_destroy(&exchange->transport);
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

coll_status coll_exchange_deposit_to(coll_exchange *exchange, const void *data, size_t bytes,
                                     int rank)
{
    return coll_exchange_deposit(exchange, data, bytes, &rank, 1);
}

coll_status coll_exchange_lend(coll_exchange *exchange, const void *data, size_t bytes, int rank)
{
    if (!exchange || (exchange->comm->gpu && bytes && gpu_context_of(data)))
        return coll_exchange_deposit_to(exchange, data, bytes, rank);
    return deposits_lend(&exchange->deposits, data, bytes, rank);
}

coll_status coll_exchange_reserve(coll_exchange *exchange, size_t bytes, int rank, void **space)
{
    if (!space)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the space is null");
    *space = NULL;
    return exchange ? deposits_reserve(&exchange->deposits, bytes, rank, space)
                    : check_exists(exchange);
}

coll_status coll_exchange_deposit_records(coll_exchange *exchange, const void *records,
                                          size_t record_bytes, size_t count, const int *owners)
{
    struct copier *copier = NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(record_bytes, count, &bytes))
        return FAIL(COLL_ERR_ARGUMENT, "no array can hold %zu records of %zu bytes", count,
                    record_bytes);
    coll_status status = find_on_host(exchange, &records, bytes, &copier);
    if (status == COLL_OK)
        status = deposits_add_records(&exchange->deposits, records, record_bytes, count, owners);
    if (copier)
        copier_release(copier);
    return status;
}

static struct call call_of(coll_exchange *exchange)
{
    return (struct call){COLL_OP_EXCHANGE, exchange->comm->rank, exchange->comm->size,
                         .exchange = exchange};
}

/* The ranks agree through an empty run of another exchange, which leaves the results alone. */
coll_status coll_exchange_hint(coll_exchange *exchange, double density, size_t bytes)
{
    coll_status status = exchange_check_idle(exchange);
    if (status != COLL_OK)
        return status;
    coll_comm *comm = exchange->comm;
    struct load load = {0};
    if (check_density(density) == COLL_OK) {
        load.peers = peers_at_density(density, comm->size);
        load.sent_bytes = load.distinct_bytes =
            saturating_product(load.peers, bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX);
    }
    coll_exchange other = {comm,
                           .deposits = {.rank = comm->rank, .ranks = comm->size, .load = load}};
    const struct call call = call_of(&other);
    const struct spread silence = {0, 1};
    const struct decision *empty =
        selector_choose_sparse(comm->selector, COLL_OP_EXCHANGE, 1, silence);
    status = call_execute(comm, empty, &call);
    exchange->forecast = other.forecast;
    deposits_destroy(&other.deposits);
    transport_destroy(&other.transport);
    return status == COLL_OK ? check_density(density) : status;
}

coll_status coll_exchange_run(coll_exchange *exchange)
{
    const coll_status status = exchange_check_idle(exchange);
    if (status != COLL_OK)
        return status;
    const struct call call = call_of(exchange);
    return call_run(exchange->comm, &call);
}

coll_status coll_exchange_init(coll_exchange *exchange, coll_request **request)
{
    coll_status status = check_request_pointer(request);
    if (status != COLL_OK || (status = check_exists(exchange)) != COLL_OK)
        return status;
    const struct call call = call_of(exchange);
    return request_create(exchange->comm, &call, NULL, request);
}

coll_status coll_iexchange(coll_exchange *exchange, coll_request **request)
{
    return start_new_request(coll_exchange_init(exchange, request), request);
}

size_t coll_exchange_count(const coll_exchange *exchange)
{
    return exchange && !exchange->in_flight ? exchange->transport.router.held.count : 0;
}

static coll_message message_at(const coll_exchange *exchange, size_t index)
{
    const struct record *record = exchange->transport.router.held.records[index];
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
        callback ? exchange_check_idle(exchange) : FAIL(COLL_ERR_ARGUMENT, "the callback is null");
    for (size_t i = 0; status == COLL_OK && i < coll_exchange_count(exchange); i++) {
        const coll_message message = message_at(exchange, i);
        callback(&message, context);
    }
    return status;
}
