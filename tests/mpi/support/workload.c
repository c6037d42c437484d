#include "support/workload.h"

#include "support/pattern.h"

#include <string.h>

enum placement { BACK_TO_BACK, AFTER_MARGIN, WITH_GAPS, REVERSED, PLACEMENTS };

const char *kind_name(enum kind kind)
{
    static const char *const names[KINDS] = {"bcast",      "alltoall",  "alltoallv", "allgather",
                                             "allgatherv", "multicast", "exchange",  "barrier"};
    return names[kind];
}

const char *operation_name(enum kind kind)
{
    return kind_name(kind == ALLGATHERV ? ALLGATHER : kind);
}

static bool broadcasts(enum kind kind)
{
    return kind == BCAST || kind == MULTICAST;
}

static bool gathers(enum kind kind)
{
    return kind == ALLGATHER || kind == ALLGATHERV;
}

static bool varies(enum kind kind)
{
    return kind == ALLTOALLV || kind == ALLGATHERV || kind == EXCHANGE;
}

bool is_member(const struct test_call *call, int rank)
{
    return call->kind != MULTICAST || !call->members || (call->members >> rank & 1);
}

struct test_call call_draw(uint64_t *random, enum kind kind, int size, int size_bits)
{
    struct test_call call = {.kind = kind};
    call.bytes = 1 + draw(random, 2U << draw(random, size_bits));
    call.root = (int)draw(random, size);
    call.in_place = draw(random, 3) == 0;
    call.skew = draw(random, SKEWS);
    call.seed = draw(random, UINT32_MAX);
    call.members = draw(random, UINT32_MAX) | 1U << call.root;
    call.tag = (int)draw(random, 3);
    return call;
}

void call_set_context(const struct test_call *call, const char *note)
{
    test_context("%s of %zu bytes, root %d, in place %d, skew %d, seed %u, members %#x, %s",
                 kind_name(call->kind), call->bytes, call->root, call->in_place, call->skew,
                 call->seed, call->members, note);
}

static size_t bytes_between(const struct test_call *call, int from, int to)
{
    if (call->kind == BARRIER)
        return 0;
    if (broadcasts(call->kind))
        return from == call->root && is_member(call, to) ? call->bytes : 0;
    if (!varies(call->kind) || call->skew == EVEN)
        return call->bytes;
    const bool symmetric = call->kind == ALLTOALLV && call->in_place;
    if (call->skew == ONE_SENDER)
        return from == call->root || (symmetric && to == call->root) ? call->bytes : 0;
    const uint32_t hash = symmetric
                              ? pattern_seed((int)call->seed, from + to, from * to)
                              : pattern_seed((int)call->seed, from, !gathers(call->kind) * to);
    return hash >> 30 ? hash / 16 % (2 * call->bytes + 1) : 0;
}

static void lay_out(struct side *side, int blocks, enum placement placement)
{
    side->span = placement == BACK_TO_BACK ? 0 : 5;
    for (int i = 0; i < blocks; i++) {
        const int block = placement == REVERSED ? blocks - 1 - i : i;
        side->offsets[block] = side->span;
        side->span += side->bytes[block] + (placement >= WITH_GAPS ? (i + 1) % 3 : 0);
    }
    side->buffer = guarded_alloc(side->span);
}

void workload_create(struct workload *work, struct test_call call, int rank, int size)
{
    CHECK(size <= MOST_RANKS, "too many ranks for this test");
    call.in_place = broadcasts(call.kind) || (call.in_place && call.kind != EXCHANGE);
    *work = (struct workload){.call = call, .rank = rank, .size = size};
    for (int peer = 0; peer < size; peer++) {
        if (!call.in_place && (peer == 0 || !gathers(call.kind)))
            work->send.bytes[peer] = bytes_between(&call, rank, peer);
        work->receive.bytes[peer] = bytes_between(&call, peer, rank);
    }
    const uint32_t placement = varies(call.kind) ? call.seed + rank : BACK_TO_BACK;
    lay_out(&work->receive, size, placement % PLACEMENTS);
    lay_out(&work->send, size, gathers(call.kind) ? BACK_TO_BACK : placement / 2 % PLACEMENTS);
}

static uint32_t seed_between(const struct workload *work, int from, int to)
{
    const bool same_for_all = broadcasts(work->call.kind) || gathers(work->call.kind);
    return pattern_seed((int)(work->call.seed / 2 ^ work->fills << 20), from,
                        same_for_all ? 0 : to);
}

void workload_fill(struct workload *work)
{
    const enum kind kind = work->call.kind;
    const struct side *input = work->call.in_place ? &work->receive : &work->send;
    const bool only_own = work->call.in_place && (broadcasts(kind) || gathers(kind));
    work->fills++;
    for (int peer = 0; peer < work->size; peer++)
        if (!only_own || peer == work->rank)
            pattern_fill(input->buffer + input->offsets[peer], input->bytes[peer],
                         seed_between(work, work->rank, peer));
}

static void check_side(const struct workload *work, const struct side *side)
{
    for (int peer = 0; peer < work->size; peer++) {
        unsigned char *block = side->buffer + side->offsets[peer];
        pattern_check(block, side->bytes[peer],
                      side == &work->send ? seed_between(work, work->rank, peer)
                                          : seed_between(work, peer, work->rank));
        memset(block, BLANK, side->bytes[peer]);
    }
    if (varies(work->call.kind))
        for (size_t i = 0; i < side->span; i++)
            CHECK(side->buffer[i] == BLANK, "a write to the gap at byte %zu", i);
}

void workload_check(struct workload *work)
{
    check_side(work, &work->send);
    check_side(work, &work->receive);
}

void workload_free(struct workload *work)
{
    guarded_free(work->send.buffer, work->send.span);
    guarded_free(work->receive.buffer, work->receive.span);
}
