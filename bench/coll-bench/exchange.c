/* On both sides a call lasts from when the senders know their messages until the receivers know
 * theirs, so coll's time includes the deposits and their copies. */
#include "device.h"
#include "operations.h"
#include "sparse.h"
#include "traffic.h"

#include <stdlib.h>

enum { DEPOSIT, LEND };
static const char *const forms[] = {[DEPOSIT] = "deposit", [LEND] = "lend", NULL};

struct state {
    struct traffic traffic;
    coll_exchange *exchange;
    struct blocks announced; /* what MPI's receivers learn in each call */
};

static void open_state(struct workload *work)
{
    struct state *state = work->state = allocate_zeroed(1, sizeof *state);
    state->traffic = traffic_draw(work, false);
    state->announced = blocks_create(work->ranks);
    require_ok(coll_exchange_create(work->comm, &state->exchange), "making the exchange");
}

static void close_state(struct workload *work)
{
    struct state *state = work->state;
    coll_exchange_free(state->exchange);
    blocks_destroy(&state->announced);
    traffic_destroy(&state->traffic);
    free(state);
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    const struct state *state = work->state;
    struct footprint needed = traffic_footprint(&state->traffic, bytes);
    needed.elsewhere = needed.send + needed.receive;
    return needed;
}

static void lay_out(const struct workload *work)
{
    struct state *state = work->state;
    traffic_lay_out(&state->traffic, (int64_t)work->bytes);
}

static void write_input(const struct workload *work)
{
    const struct state *state = work->state;
    traffic_write_input(&state->traffic, work);
}

/* The other sides end with the messages on the device, so coll's does too. */
static void copy_messages_to_device(const struct workload *work)
{
    const struct state *state = work->state;
    const struct blocks *in = &state->traffic.in;
    for (const coll_message *message; (message = coll_exchange_next(state->exchange));)
        if (message->bytes == in->bytes[message->source])
            work->device->copy(work->receive + in->offsets[message->source], message->data,
                               message->bytes);
    work->device->wait();
}

static coll_status call_coll(const struct workload *work)
{
    const struct state *state = work->state;
    const struct blocks *out = &state->traffic.out;
    coll_status status = COLL_OK;
    for (int to = 0; to < work->ranks && status == COLL_OK; to++)
        if (has_block(out, to))
            status = (work->shape.form == LEND ? coll_exchange_lend : coll_exchange_deposit_to)(
                state->exchange, work->send + out->offsets[to], out->bytes[to], to);
    if (status == COLL_OK)
        status = coll_exchange_run(state->exchange);
    if (status == COLL_OK && work->device)
        copy_messages_to_device(work);
    return status;
}

static void call_mpi(const struct workload *work)
{
    const struct state *state = work->state;
    sparse_exchange(work, work->send, &state->traffic.out, &state->announced);
}

static void start_nccl(const struct workload *work)
{
    const struct state *state = work->state;
    sparse_announce_counts(&state->traffic.out, &state->announced);
    traffic_start_nccl(&state->traffic, work);
}

static bool result_is_right(const struct workload *work)
{
    const struct state *state = work->state;
    const struct blocks *in = &state->traffic.in;
    if (work->device)
        return traffic_output_is_right(&state->traffic, work) &&
               traffic_input_is_intact(&state->traffic, work);
    for (int from = 0; from < work->ranks; from++) {
        if (!has_block(in, from))
            continue;
        const coll_message *message = coll_exchange_next(state->exchange);
        if (!message || message->source != from || message->bytes != in->bytes[from] ||
            (message->bytes &&
             !block_is_right(work, message->data, message->bytes, from, work->rank)))
            return false;
    }
    return !coll_exchange_next(state->exchange) && traffic_input_is_intact(&state->traffic, work);
}

static void read_coll_output(const struct workload *work)
{
    const struct state *state = work->state;
    for (const coll_message *message; (message = coll_exchange_next(state->exchange));)
        read_bytes(message->data, message->bytes);
}

const struct operation exchange_operation = {
    .name = "exchange",
    .title = "Exchange",
    .size_meaning = "the mean message that one rank sends to one other",
    .op = COLL_OP_EXCHANGE,
    .features = TAKES_DENSITY | TAKES_SIZE_SKEW | TAKES_SEED,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = sparse_calls,
    .forms = forms,
    .rivals = sparse_rivals,
    .start_nccl = start_nccl,
    .result_is_right = result_is_right,
    .open = open_state,
    .close = close_state,
    .print_shape = traffic_print_shape,
    .lay_out = lay_out,
    .read_coll_output = read_coll_output,
};
