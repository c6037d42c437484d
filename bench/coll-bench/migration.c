/* Records go to their owners, as particles do. The MPI's side sorts them by owner itself. */
#include "operations.h"
#include "random.h"
#include "sparse.h"

#include <stdlib.h>
#include <string.h>

enum { RECORD = 32 };

struct state {
    coll_exchange *exchange;
    struct blocks out, in;
    int *owners;
    unsigned char *sorted;
};

static void open_state(struct workload *work)
{
    struct state *state = work->state = allocate_zeroed(1, sizeof *state);
    state->out = blocks_create(work->ranks);
    state->in = blocks_create(work->ranks);
    require_ok(coll_exchange_create(work->comm, &state->exchange), "making the exchange");
}

static void close_state(struct workload *work)
{
    struct state *state = work->state;
    coll_exchange_free(state->exchange);
    blocks_destroy(&state->out);
    blocks_destroy(&state->in);
    free(state->owners);
    free(state->sorted);
    free(state);
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    const double most = (double)bytes * work->ranks;
    return (struct footprint){(double)bytes, most, 3 * (double)bytes, most};
}

static size_t records_of(const struct workload *work)
{
    return work->bytes / RECORD;
}

static int draw_owner(const struct workload *work, struct random *random)
{
    return (int)(draw_uniform(random) * work->ranks);
}

static void lay_out(const struct workload *work)
{
    struct state *state = work->state;
    struct random random = random_stream(work->shape.seed, work->rank);
    free(state->owners);
    free(state->sorted);
    state->owners = allocate_zeroed(records_of(work) + 1, sizeof *state->owners);
    state->sorted = allocate_zeroed(records_of(work) + 1, RECORD);
    for (size_t i = 0; i < records_of(work); i++)
        state->owners[i] = draw_owner(work, &random);
}

static void write_input(const struct workload *work)
{
    for (size_t i = 0; i < records_of(work); i++)
        write_block(work, work->send + i * RECORD, RECORD, work->rank, (int)i);
}

static coll_status call_coll(const struct workload *work)
{
    const struct state *state = work->state;
    const coll_status status = coll_exchange_deposit_records(state->exchange, work->send, RECORD,
                                                             records_of(work), state->owners);
    return status == COLL_OK ? coll_exchange_run(state->exchange) : status;
}

/* A counting sort. It leaves each displacement at its block's end. */
static void call_mpi(const struct workload *work)
{
    const struct state *state = work->state;
    const size_t records = records_of(work);
    const int *owners = state->owners;
    int *counts = memset(state->out.counts, 0, work->ranks * sizeof *counts);
    int *places = state->out.displacements;
    for (size_t i = 0; i < records; i++)
        counts[owners[i]] += RECORD;
    for (int rank = 0; rank < work->ranks; rank++)
        places[rank] = rank ? places[rank - 1] + counts[rank - 1] : 0;
    const unsigned char *from = work->send;
    unsigned char *sorted = state->sorted;
    for (size_t i = 0; i < records; i++)
        memcpy(sorted + (places[owners[i]] += RECORD) - RECORD, from + i * RECORD, RECORD);
    for (int rank = 0; rank < work->ranks; rank++)
        places[rank] -= counts[rank];
    sparse_exchange(work, sorted, &state->out, &state->in);
}

static bool result_is_right(const struct workload *work)
{
    const struct state *state = work->state;
    for (int from = 0; from < work->ranks; from++) {
        struct random random = random_stream(work->shape.seed, from);
        const coll_message *message = NULL;
        size_t read = 0;
        for (size_t i = 0; i < records_of(work); i++) {
            if (draw_owner(work, &random) != work->rank)
                continue;
            message = message ? message : coll_exchange_next(state->exchange);
            if (!message || message->source != from || (read += RECORD) > message->bytes ||
                !block_is_right(work, (const unsigned char *)message->data + read - RECORD, RECORD,
                                from, (int)i))
                return false;
        }
        if (message && message->bytes != read)
            return false;
    }
    return !coll_exchange_next(state->exchange);
}

const struct operation migration_operation = {
    .name = "migration",
    .title = "Migration",
    .size_meaning = "a rank's records of 32 bytes, each for a random rank",
    .op = COLL_OP_EXCHANGE,
    .element = RECORD,
    .features = TAKES_SEED | ONLY_ON_HOST,
    .rivals = sparse_rivals,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = sparse_calls,
    .result_is_right = result_is_right,
    .open = open_state,
    .close = close_state,
    .lay_out = lay_out,
};
