#include "trial.h"

#include "shm/small.h"

#include <inttypes.h>
#include <sched.h>

enum { BLANK = 0xa5, GAP = 5, RUN = 3, STRIDE = 4 };
enum { INPUT, OUTPUT };

static const struct layout strided = {
    RUN, STRIDE, 1, RUN, (const int64_t[]){0}, .starts = (const int64_t[]){0, RUN}};

uint64_t mix(uint64_t a, uint64_t b)
{
    const uint64_t z = (a * 0x9e3779b97f4a7c15U + b + 1) * 0xbf58476d1ce4e5b9U;
    return (z ^ z >> 29) * 0x94d049bb133111ebU >> 16;
}

static int64_t surplus_of(const struct trial *trial, int rank)
{
    return rank ? trial->other_surplus : trial->first_surplus;
}

/* What `to` gets from `from`, as `judge` has it. */
static int64_t size_of(const struct trial *trial, int from, int to, int judge)
{
    const bool swaps = trial->kind == ALLTOALLV && trial->in_place && from > to;
    const int pair = (swaps ? to : from) * MOST_RANKS + (trial->kind != ALLTOALLV ? 0
                                                         : swaps                  ? from
                                                                                  : to);
    const uint64_t random = mix(trial->seed, pair);
    const int64_t varied = random % 4 ? (int64_t)(random / 4 % (trial->bytes + 1)) : 0;
    return surplus_of(trial, judge) + (trial->kind >= ALLGATHERV ? varied : trial->bytes);
}

static unsigned char byte_of(const struct trial *trial, int from, int to, int64_t index)
{
    const int addressee = is_personal(trial->call.op) ? to : 0;
    return (unsigned char)((uint32_t)(trial->seed * 31 + from * 7 + addressee * 3 + index) *
                               0x9e3779b1U >>
                           20);
}

static unsigned char *byte_at(const struct blocks *side, struct block block, int64_t index)
{
    return block.data + (side->layout ? index / RUN * STRIDE + index % RUN : index);
}

static int peer_of(const struct trial *trial, int block)
{
    return trial->kind == BCAST ? trial->root : block;
}

/* Varied blocks lie backwards, with gaps. */
static void lay_out(struct trial *trial, int which, struct blocks *side)
{
    const int rank = trial->call.rank;
    const bool varies = trial->kind >= ALLGATHERV && (which == OUTPUT || trial->kind == ALLTOALLV);
    size_t *bytes = trial->arrays[2 * which], *offsets = trial->arrays[2 * which + 1], span = 0;
    for (int i = side->count - 1; i >= 0; i--) {
        bytes[i] = which == INPUT ? size_of(trial, rank, i, rank)
                                  : size_of(trial, peer_of(trial, i), rank, rank);
        offsets[i] = span;
        side->each = (int64_t)bytes[i];
        side->stride = trial->strided ? side->each / RUN * STRIDE + RUN : side->each;
        span += side->stride + (varies ? GAP : 0);
    }
    side->bytes = varies ? bytes : NULL;
    side->offsets = varies ? offsets : NULL;
    side->layout = trial->strided ? &strided : NULL;
    trial->spans[which] = span + GAP;
    side->base = trial->memory[which] = malloc(span + GAP);
    REQUIRE(side->base, "out of memory");
    memset(side->base, BLANK, span + GAP);
}

static void moves_start(struct trial *trial, struct shm_group *group)
{
    static const coll_op ops[KINDS] = {COLL_OP_BCAST,     COLL_OP_ALLTOALL,  COLL_OP_ALLGATHER,
                                       COLL_OP_ALLGATHER, COLL_OP_ALLTOALLV, COLL_OP_BARRIER};
    struct call *call = &trial->call;
    *call = plain_call(ops[trial->kind], group->rank, group->size, trial->root, NULL, NULL,
                       trial->bytes + surplus_of(trial, group->rank));
    call->in_place = false;
    lay_out(trial, INPUT, &call->input);
    lay_out(trial, OUTPUT, &call->output);
    if (trial->in_place && trial->kind != BCAST && trial->kind != BARRIER)
        call_put_in_place(call);
    for (int to = 0; to < call->input.count; to++) {
        const struct block block = block_at(&call->input, to);
        for (int64_t i = 0; i < block.bytes; i++)
            *byte_at(&call->input, block, i) = byte_of(trial, call->rank, to, i);
    }
}

void trial_start(struct trial *trial, struct shm_group *group)
{
    const struct call *call = &trial->call;
    const bool sums = trial->kind >= ALLREDUCE;
    trial->group = group;
    (sums ? sums_start : moves_start)(trial, group);
    const enum small_outcome outcome =
        trial->tries_small && trial->kind == BARRIER ? shm_run_small_barrier(group, 100)
        : trial->tries_small && trial->path == PATH_INLINE && (sums || trial->kind < ALLGATHERV) &&
                call_is_plain(call)
            ? shm_run_small(group, call->op, call->input.base, call->output.base, call->bytes,
                            call->reducer, call->root, 100)
            : SMALL_UNBEGUN;
    trial->transfer.mismatch = (struct mismatch){0};
    if (!(trial->is_over = outcome == SMALL_OVER))
        shm_start(&trial->transfer, group, call,
                  !sums || trial->path <= PATH_PIPELINE ? trial->path
                  : trial->kind <= REDUCE               ? PATH_SLICES
                                                        : PATH_PIPELINE,
                  trial->lent_from && !sums ? trial->lent_from : INT64_MAX);
    if (outcome == SMALL_SENT)
        shm_skip_sending(&trial->transfer);
}

/* Wipes what has arrived, so that only blanks should be left. */
static void check(struct trial *trial)
{
    const struct call *call = &trial->call;
    int64_t wrong = 0;
    bool too_long = false, differs = false;
    for (int i = 0; i < call->output.count; i++) {
        const struct block block = block_at(&call->output, i);
        const int from = peer_of(trial, i);
        const int64_t sent = size_of(trial, from, call->rank, from);
        too_long |= sent > block.bytes;
        differs |= sent != block.bytes;
        for (int64_t at = 0; at < min64(sent, block.bytes); at++) {
            wrong += *byte_at(&call->output, block, at) != byte_of(trial, from, call->rank, at);
            *byte_at(&call->output, block, at) = BLANK;
        }
    }
    for (size_t i = 0; i < trial->spans[OUTPUT]; i++)
        wrong += trial->memory[OUTPUT][i] != BLANK;
    const struct mismatch found = trial->transfer.mismatch;
    REQUIRE(!wrong && (found.sent != found.expected) == differs &&
                (found.sent > found.expected) == too_long,
            "rank %d of %d, kind %d, path %d, %" PRId64 " bytes, seed %" PRIu64 ": %" PRId64
            " bytes are wrong; %" PRId64 " were sent and %" PRId64 " expected",
            call->rank, call->ranks, trial->kind, trial->path, trial->bytes, trial->seed, wrong,
            found.sent, found.expected);
}

static void release(struct trial *trial)
{
    for (int which = INPUT; which <= OUTPUT; which++) {
        /* Nobody may read the input any more. */
        memset(trial->memory[which], 0, trial->spans[which]);
        free(trial->memory[which]);
        trial->memory[which] = NULL;
    }
}

bool trial_advance(struct trial *trial)
{
    trial->is_over = trial->is_over || shm_advance(&trial->transfer, 0);
    if (trial->is_over && trial->memory[OUTPUT]) {
        if (trial->kind >= ALLREDUCE)
            sums_check(trial);
        else
            check(trial);
        release(trial);
    }
    return trial->is_over;
}

void trial_run(struct trial *trial, struct shm_group *group)
{
    for (trial_start(trial, group); !trial_advance(trial);)
        sched_yield();
}
