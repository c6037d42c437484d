#include "sweep/script.h"

#include "base/arith.h"

#include <stdlib.h>

enum draw { DRAW_COUNT, DRAW_SIZE, DRAW_KIND, DRAW_MEMBER, DRAW_CONTENT, DRAW_PLACE };
enum kind { TO_ONE, TO_FEW, TO_HALF, TO_OTHER_RANKS, TO_EVERY_RANK, KIND_COUNT };
enum { GAP_BYTE = 0x5a, LONGEST_GAP = 9 };

static uint64_t stir(uint64_t state, uint64_t value)
{
    state = (state + value + 1) * 0x9e3779b97f4a7c15U;
    return (state ^ state >> 29) * 0xbf58476d1ce4e5b9U;
}

static uint64_t draw(const struct script *script, enum draw what, int rank, int index)
{
    return stir(stir(stir(script->seed, what), rank), index) >> 8;
}

static size_t size_of(const struct script *script, int rank, int index)
{
    const uint64_t random = draw(script, DRAW_SIZE, rank, index);
    const size_t most = script->longest >> random % (bit_length((int64_t)script->longest) + 1);
    return most - (random >> 8) % (most / 2 + 1);
}

static unsigned char byte_at(uint64_t content, size_t offset)
{
    return (unsigned char)(content + offset * 7 + offset / 251);
}

static void fill(unsigned char *data, size_t bytes, uint64_t content)
{
    for (size_t i = 0; i < bytes; i++)
        data[i] = byte_at(content, i);
}

static bool holds(const unsigned char *data, size_t bytes, uint64_t content)
{
    size_t i = 0;
    while (i < bytes && data[i] == byte_at(content, i))
        i++;
    return i == bytes;
}

static int hot_rank(const struct script *script)
{
    return (int)(script->seed % script->ranks);
}

static int message_count(const struct script *script, int rank)
{
    const uint64_t random = draw(script, DRAW_COUNT, rank, 0);
    if (script->habit == HABIT_SILENT || (script->habit == HABIT_SPARSE && random % 4))
        return 0;
    return script->habit == HABIT_DENSE ? script->ranks : (int)(random / 4 % 5);
}

static enum kind kind_of(const struct script *script, int rank, int index)
{
    if (script->habit == HABIT_HOT || script->habit == HABIT_DENSE)
        return TO_ONE;
    return draw(script, DRAW_KIND, rank, index) %
           (script->habit == HABIT_SPARSE ? TO_FEW + 1 : KIND_COUNT);
}

static bool is_addressed(const struct script *script, int rank, int index, int to)
{
    if (script->habit == HABIT_HOT || script->habit == HABIT_DENSE)
        return to == (script->habit == HABIT_HOT ? hot_rank(script) : index);
    const uint64_t members = draw(script, DRAW_MEMBER, rank, index);
    switch (kind_of(script, rank, index)) {
    case TO_ONE:
        return to == (int)(members % script->ranks);
    case TO_FEW:
        return (stir(members, to) >> 8) % script->ranks < 3;
    case TO_HALF:
        return stir(members, to) >> 63;
    case TO_OTHER_RANKS:
        return to != rank;
    default:
        return true;
    }
}

static int list_destinations(const struct script *script, int rank, int index, int *list)
{
    const enum kind kind = kind_of(script, rank, index);
    if (kind >= TO_OTHER_RANKS)
        return kind == TO_OTHER_RANKS ? SCRIPT_TO_OTHERS : SCRIPT_TO_ALL;
    int count = 0;
    for (int i = 0; i < script->ranks; i++) {
        const int to = ring_behind(rank, i, script->ranks);
        if (is_addressed(script, rank, index, to))
            list[count++] = to;
    }
    return count;
}

bool script_play(const struct script *script, int rank, script_deposit *deposit, void *context)
{
    int *list = calloc(script->ranks, sizeof *list);
    unsigned char *data = malloc(script->longest + 1);
    bool good = list && data;
    for (int index = 0; good && index < message_count(script, rank); index++) {
        const size_t bytes = size_of(script, rank, index);
        fill(data, bytes, draw(script, DRAW_CONTENT, rank, index));
        good = deposit(context, bytes ? data : NULL, bytes, list,
                       list_destinations(script, rank, index, list));
    }
    free(list);
    free(data);
    return good;
}

bool script_is_over(struct script_reader *reader)
{
    for (; reader->source < reader->script->ranks; reader->source++, reader->index = 0)
        for (int count = message_count(reader->script, reader->source); reader->index < count;
             reader->index++)
            if (is_addressed(reader->script, reader->source, reader->index, reader->rank))
                return false;
    return true;
}

bool script_expects(struct script_reader *reader, int source, const void *data, size_t bytes)
{
    if (script_is_over(reader) || source != reader->source)
        return false;
    const int index = reader->index++;
    return bytes == size_of(reader->script, source, index) &&
           holds(data, bytes, draw(reader->script, DRAW_CONTENT, source, index));
}

static size_t block_size(const struct scripted_blocks *scripted, int from, int to)
{
    const struct script *script = &scripted->script;
    const struct call *call = &scripted->call;
    if ((flows_to_root(call->op) && to != call->root) ||
        (flows_from_root(call->op) && from != call->root))
        return 0;
    if (scripted->in_place && to == hot_rank(script) && from != to)
        return block_size(scripted, to, from);
    if (scripted->in_place && from > to && from != hot_rank(script))
        return block_size(scripted, to, from);
    const uint64_t random = draw(script, DRAW_MEMBER, from, to);
    const bool present[HABIT_COUNT] = {[HABIT_MIXED] = random % 2,
                                       [HABIT_SPARSE] = random % script->ranks < 1,
                                       [HABIT_HOT] =
                                           (scripted->in_place ? from : to) == hot_rank(script),
                                       [HABIT_DENSE] = true};
    return present[script->habit] ? size_of(script, from, to) : 0;
}

/* Backwards, from a rank that is drawn. Returns the extent, which ends with a gap. */
static size_t lay_out(const struct scripted_blocks *scripted, bool sending, size_t *bytes,
                      size_t *offsets)
{
    const struct script *script = &scripted->script;
    const int rank = scripted->call.rank;
    const int first = (int)(draw(script, DRAW_PLACE, rank, -1 - sending) % script->ranks);
    size_t extent = 0;
    for (int i = 0; i < script->ranks; i++) {
        const int peer = ring_behind(first, i, script->ranks);
        bytes[peer] = sending ? block_size(scripted, rank, peer) : block_size(scripted, peer, rank);
        extent += draw(script, DRAW_PLACE, rank, 2 * peer + sending) % LONGEST_GAP;
        offsets[peer] = bytes[peer] ? extent : SIZE_MAX;
        extent += bytes[peer];
    }
    return extent + LONGEST_GAP;
}

bool scripted_blocks_create(struct scripted_blocks *made, struct script script, coll_op op,
                            int rank, bool in_place)
{
    const size_t ranks = script.ranks;
    size_t *arrays = calloc(4 * ranks, sizeof *arrays);
    *made = (struct scripted_blocks){
        script,
        in_place,
        {op, rank, script.ranks, .root = has_root(op) ? hot_rank(&script) : 0},
        .arrays = arrays};
    if (!arrays)
        return false;
    made->receive_extent = lay_out(made, false, arrays, arrays + ranks);
    unsigned char *receive = malloc(made->receive_extent);
    struct call *call = &made->call;
    call->output =
        (struct blocks){receive, script.ranks, .bytes = arrays, .offsets = arrays + ranks};
    if (in_place) {
        call->in_place = true;
        call->input = call->output;
    } else {
        made->send = malloc(lay_out(made, true, arrays + 2 * ranks, arrays + 3 * ranks));
        call->input = (struct blocks){made->send, script.ranks, .bytes = arrays + 2 * ranks,
                                      .offsets = arrays + 3 * ranks};
    }
    if (!receive || !call->input.base)
        return false;
    scripted_blocks_fill(made);
    return true;
}

void scripted_blocks_fill(const struct scripted_blocks *scripted)
{
    const struct blocks *input = &scripted->call.input;
    memset(scripted->call.output.base, GAP_BYTE, scripted->receive_extent);
    for (int to = 0; to < scripted->script.ranks; to++)
        if (input->bytes[to])
            fill(block_at(input, to).data, input->bytes[to],
                 draw(&scripted->script, DRAW_CONTENT, scripted->call.rank, to));
}

/* Wipes each block once it is checked, so that only gap bytes should be left. */
bool scripted_blocks_arrived(const struct scripted_blocks *scripted)
{
    const struct blocks *blocks = &scripted->call.output;
    for (int from = 0; from < scripted->script.ranks; from++) {
        const size_t bytes = blocks->bytes[from];
        unsigned char *data = blocks->base + (bytes ? blocks->offsets[from] : 0);
        if (!holds(data, bytes, draw(&scripted->script, DRAW_CONTENT, from, scripted->call.rank)))
            return false;
        memset(data, GAP_BYTE, bytes);
    }
    return blocks->base[0] == GAP_BYTE &&
           memcmp(blocks->base, blocks->base + 1, scripted->receive_extent - 1) == 0;
}

void scripted_blocks_destroy(struct scripted_blocks *scripted)
{
    free(scripted->arrays);
    free(scripted->send);
    free(scripted->call.output.base);
}
