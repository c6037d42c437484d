#include "support/any_call.h"

#include "support/pattern.h"

#include <stdlib.h>
#include <string.h>

enum { GAP_WORDS = 3 };
static const uint32_t GAP = 0xa5a5a5a5;

const char *any_operation(enum any_kind kind)
{
    static const char *const names[ANY_KINDS] = {
        "bcast",          "gather",         "gatherv",   "scatter",   "scatterv", "allgather",
        "allgather",      "alltoall",       "alltoallv", "alltoallw", "reduce",   "allreduce",
        "reduce_scatter", "reduce_scatter", "scan",      "exscan",    "barrier"};
    return names[kind];
}

static bool is_among(const struct any_call *call, enum any_kind first, enum any_kind last)
{
    return call->kind >= first && call->kind <= last;
}

#define GATHERS(call) is_among(call, ANY_GATHER, ANY_GATHERV)
#define SCATTERS(call) is_among(call, ANY_SCATTER, ANY_SCATTERV)
#define SWAPS(call) is_among(call, ANY_ALLTOALL, ANY_ALLTOALLW)
#define SUMS(call) is_among(call, ANY_REDUCE, ANY_EXSCAN)
#define SCATTERS_SUMS(call) is_among(call, ANY_REDUCE_SCATTER, ANY_REDUCE_SCATTER_BLOCK)

static bool varies(const struct any_call *call)
{
    return call->kind == ANY_GATHERV || call->kind == ANY_SCATTERV ||
           call->kind == ANY_ALLGATHERV || call->kind == ANY_ALLTOALLV ||
           call->kind == ANY_ALLTOALLW || call->kind == ANY_REDUCE_SCATTER;
}

/* Some block always has rows, and so no call is empty. */
static int rows_between(const struct any_call *call, int from, int to)
{
    const int owner = SCATTERS(call) || SCATTERS_SUMS(call) ? to : from;
    const int key = !SWAPS(call) ? owner : call->in_place ? from * to + from + to : 5 * from + to;
    return !varies(call) || key == 0
               ? call->rows
               : (int)((int64_t)call->rows * ((key * 7 + call->root) % 5) / 2);
}

static uint32_t word_of(const struct any_call *call, int from, int to, size_t index)
{
    const bool is_personal = SCATTERS(call) || SWAPS(call) || SCATTERS_SUMS(call);
    return call->seed * 2654435761U + from * 1000003U + is_personal * to * 10007U +
           (uint32_t)index * 31;
}

static bool is_root(const struct any_call *call)
{
    return call->rank == call->root;
}

static bool is_in_place(const struct any_call *call)
{
    const bool has_root = GATHERS(call) || SCATTERS(call) || call->kind == ANY_REDUCE;
    return call->in_place && call->kind != ANY_BCAST && call->kind != ANY_BARRIER &&
           (!has_root || is_root(call));
}

static int blocks_given(const struct any_call *call)
{
    return SCATTERS(call)                       ? is_root(call) * call->ranks
           : SWAPS(call) || SCATTERS_SUMS(call) ? call->ranks
                                                : call->kind != ANY_BARRIER;
}

static int blocks_taken(const struct any_call *call)
{
    return GATHERS(call)                                  ? is_root(call) * call->ranks
           : is_among(call, ANY_ALLGATHER, ANY_ALLTOALLW) ? call->ranks
           : call->kind == ANY_REDUCE                     ? is_root(call)
                                                          : call->kind != ANY_BARRIER;
}

static MPI_Datatype type_of_rows(const struct any_call *call, size_t stride, int rows)
{
    MPI_Datatype vector = MPI_DATATYPE_NULL, resized = MPI_DATATYPE_NULL;
    MPI_Type_vector(rows, call->row_words, (int)stride, MPI_UNSIGNED, &vector);
    MPI_Type_create_resized(vector, 0, (MPI_Aint)(rows * stride * sizeof(uint32_t)), &resized);
    MPI_Type_free(&vector);
    MPI_Type_commit(&resized);
    return resized;
}

static void describe(const struct any_call *call, struct any_side *side, enum any_typing typing)
{
    const int blocks = side->blocks;
    for (int i = 0; i < ANY_MOST_RANKS; i++) {
        const bool is_typed = call->kind == ANY_ALLTOALLW;
        const bool is_one = typing == ONE_VECTOR && !SUMS(call) && (is_typed || !varies(call));
        const int unit = typing == ADJOINING ? call->row_words : 1;
        side->counts[i] = is_one ? 1 : side->rows[i] * unit;
        side->places[i] =
            side->first_row[i] * (is_typed ? (int)(side->stride * sizeof(uint32_t)) : unit);
        side->types[i] = typing == ADJOINING || i >= (is_typed ? blocks : 1)
                             ? MPI_UNSIGNED
                             : type_of_rows(call, side->stride, is_one ? side->rows[i] : 1);
    }
}

/* Blocks that have places lie backwards, with a row between them. */
static void lay_out(const struct any_call *call, struct any_side *side, bool gives, int blocks,
                    enum any_typing typing)
{
    const bool has_places = varies(call) && !SUMS(call);
    *side = (struct any_side){.blocks = blocks,
                              .stride = call->row_words + (typing == ADJOINING ? 0 : GAP_WORDS)};
    int rows = 0;
    for (int i = 0; i < blocks; i++) {
        const int block = has_places ? blocks - 1 - i : i, peer = blocks > 1 ? block : call->rank;
        side->rows[block] =
            gives ? rows_between(call, call->rank, peer) : rows_between(call, peer, call->rank);
        side->first_row[block] = rows;
        rows += side->rows[block] + has_places;
    }
    side->length = rows * side->stride + 1;
    side->words = malloc(side->length * sizeof *side->words);
    CHECK(side->words, "no memory for %zu words", side->length);
    describe(call, side, typing);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's type */
static void add_rows(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    int bytes = 0;
    MPI_Type_size(*type, &bytes);
    const size_t words = bytes / sizeof(uint32_t), stride = words + GAP_WORDS;
    for (size_t row = 0; row < (size_t)*count; row++)
        for (size_t i = row * stride; i < row * stride + words; i++)
            ((uint32_t *)in_out)[i] += ((const uint32_t *)in)[i];
}

/* The side that holds this rank's input. */
static const struct any_side *source_of(const struct any_call *call)
{
    return call->kind == ANY_BCAST || (is_in_place(call) && !SCATTERS(call) && !SUMS(call))
               ? &call->out
               : &call->in;
}

void any_prepare(struct any_call *call)
{
    MPI_Comm_rank(call->comm, &call->rank);
    MPI_Comm_size(call->comm, &call->ranks);
    test_context(
        "%s (kind %d), form %d, %d rows of %d words, root %d, in place %d, typings %d and %d",
        any_operation(call->kind), call->kind, call->form, call->rows, call->row_words, call->root,
        call->in_place, call->send, call->receive);
    const bool lacks_output = is_in_place(call) && (SCATTERS(call) || SUMS(call));
    lay_out(call, &call->in, true, source_of(call) == &call->in ? blocks_given(call) : 0,
            SUMS(call) ? call->receive : call->send);
    lay_out(call, &call->out, false, lacks_output ? 0 : blocks_taken(call), call->receive);
    call->op = MPI_SUM;
    if (SUMS(call) && call->receive != ADJOINING)
        MPI_Op_create(add_rows, 1, &call->op);
    call->request = MPI_REQUEST_NULL;
    any_refill(call);
}

static uint32_t *row_at(const struct any_side *side, int block, size_t row)
{
    return side->words + (side->first_row[block] + row) * side->stride;
}

static bool holds_input(const struct any_call *call, int block)
{
    return call->kind == ANY_BCAST
               ? is_root(call)
               : source_of(call) == &call->in || SWAPS(call) || block == call->rank;
}

void any_refill(struct any_call *call)
{
    const struct any_side *source = source_of(call);
    call->seed++;
    memset(call->in.words, BLANK, call->in.length * sizeof(uint32_t));
    memset(call->out.words, BLANK, call->out.length * sizeof(uint32_t));
    for (int block = 0; block < source->blocks; block++)
        for (size_t row = 0; holds_input(call, block) && row < (size_t)source->rows[block]; row++)
            for (size_t i = 0; i < (size_t)call->row_words; i++)
                row_at(source, block, row)[i] =
                    word_of(call, call->rank, block, row * call->row_words + i);
}

#ifdef MPI_SESSION_NULL
#define INIT(Name, ...) MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &call->request)
#else
#define INIT(Name, ...) MPI_ERR_OTHER
#endif
#define IN_FORM(Name, name, ...)                                              \
    (call->form == ANY_BLOCKING    ? MPI_##Name(__VA_ARGS__)                  \
     : call->form == ANY_IMMEDIATE ? MPI_I##name(__VA_ARGS__, &call->request) \
                                   : INIT(Name, __VA_ARGS__))

/* NOLINTBEGIN(performance-no-int-to-ptr,readability-function-cognitive-complexity): one flat table
 */
static int call_mpi(struct any_call *call)
{
    struct any_side *in = &call->in, *out = &call->out;
    const bool in_place = is_in_place(call);
    void *send = in_place && !SCATTERS(call) ? MPI_IN_PLACE : in->words;
    void *receive = !in_place        ? out->words
                    : SCATTERS(call) ? MPI_IN_PLACE
                    : SUMS(call)     ? in->words
                                     : out->words;
    MPI_Comm comm = call->comm;
#define SEND send, *in->counts, *in->types
#define SEND_V send, in->counts, in->places, *in->types
#define RECEIVE receive, *out->counts, *out->types
#define RECEIVE_V receive, out->counts, out->places, *out->types
#define OPERANDS send, receive, *in->counts, *in->types, call->op
    switch (call->kind) {
    case ANY_BCAST:
        return IN_FORM(Bcast, bcast, RECEIVE, call->root, comm);
    case ANY_GATHER:
        return IN_FORM(Gather, gather, SEND, RECEIVE, call->root, comm);
    case ANY_GATHERV:
        return IN_FORM(Gatherv, gatherv, SEND, RECEIVE_V, call->root, comm);
    case ANY_SCATTER:
        return IN_FORM(Scatter, scatter, SEND, RECEIVE, call->root, comm);
    case ANY_SCATTERV:
        return IN_FORM(Scatterv, scatterv, SEND_V, RECEIVE, call->root, comm);
    case ANY_ALLGATHER:
        return IN_FORM(Allgather, allgather, SEND, RECEIVE, comm);
    case ANY_ALLGATHERV:
        return IN_FORM(Allgatherv, allgatherv, SEND, RECEIVE_V, comm);
    case ANY_ALLTOALL:
        return IN_FORM(Alltoall, alltoall, SEND, RECEIVE, comm);
    case ANY_ALLTOALLV:
        return IN_FORM(Alltoallv, alltoallv, SEND_V, RECEIVE_V, comm);
    case ANY_ALLTOALLW:
        return IN_FORM(Alltoallw, alltoallw, send, in->counts, in->places, in->types, receive,
                       out->counts, out->places, out->types, comm);
    case ANY_REDUCE:
        return IN_FORM(Reduce, reduce, OPERANDS, call->root, comm);
    case ANY_ALLREDUCE:
        return IN_FORM(Allreduce, allreduce, OPERANDS, comm);
    case ANY_REDUCE_SCATTER:
        return IN_FORM(Reduce_scatter, reduce_scatter, send, receive, in->counts, *in->types,
                       call->op, comm);
    case ANY_REDUCE_SCATTER_BLOCK:
        return IN_FORM(Reduce_scatter_block, reduce_scatter_block, OPERANDS, comm);
    case ANY_SCAN:
        return IN_FORM(Scan, scan, OPERANDS, comm);
    case ANY_EXSCAN:
        return IN_FORM(Exscan, exscan, OPERANDS, comm);
    default:
        return IN_FORM(Barrier, barrier, comm);
    }
}
/* NOLINTEND(performance-no-int-to-ptr,readability-function-cognitive-complexity) */

static void free_types(struct any_side *side)
{
    for (int i = 0; i < ANY_MOST_RANKS; i++) {
        MPI_Datatype type = side->types[i];
        if (type != MPI_UNSIGNED)
            MPI_Type_free(&type);
    }
}

void any_make(struct any_call *call)
{
    CHECK_EQUAL(call_mpi(call), MPI_SUCCESS);
    free_types(&call->in);
    free_types(&call->out);
}

void any_start(struct any_call *call)
{
    any_make(call);
    if (call->form == ANY_PERSISTENT)
        CHECK_EQUAL(MPI_Start(&call->request), MPI_SUCCESS);
}

static uint32_t expected_word(const struct any_call *call, int block, size_t index)
{
    if (!SUMS(call))
        return word_of(call, call->kind == ANY_BCAST || SCATTERS(call) ? call->root : block,
                       call->rank, index);
    const int end = call->kind == ANY_SCAN     ? call->rank + 1
                    : call->kind == ANY_EXSCAN ? call->rank
                                               : call->ranks;
    uint32_t sum = 0;
    for (int from = 0; from < end; from++)
        sum += word_of(call, from, call->rank, index);
    return sum;
}

static void check_side(const struct any_call *call, const struct any_side *side, bool is_input)
{
    size_t data_words = 0, blank_words = 0;
    for (int block = 0; block < side->blocks; block++)
        for (size_t row = 0; row < (size_t)side->rows[block]; row++)
            for (size_t i = 0; i < (size_t)call->row_words; i++) {
                const size_t index = row * call->row_words + i;
                const uint32_t word = row_at(side, block, row)[i];
                CHECK(word == (is_input ? word_of(call, call->rank, block, index)
                                        : expected_word(call, block, index)),
                      "%s block %d has %#x at word %zu", is_input ? "input" : "output", block, word,
                      index);
                data_words += word != GAP;
            }
    for (size_t i = 0; i < side->length; i++)
        blank_words += side->words[i] == GAP;
    CHECK(data_words + blank_words == side->length, "a gap has been written to");
}

/* A sum in place leaves the rest of its buffer undefined. */
void any_check(const struct any_call *call)
{
    const bool has_result = call->kind != ANY_EXSCAN || call->rank > 0;
    if (!(SUMS(call) && is_in_place(call))) {
        check_side(call, &call->in, true);
        if (has_result)
            check_side(call, &call->out, false);
        return;
    }
    const size_t rows = has_result ? call->in.rows[SCATTERS_SUMS(call) ? call->rank : 0] : 0;
    for (size_t i = 0; i < rows * call->in.stride; i++) {
        const size_t within = i % call->in.stride,
                     index = i / call->in.stride * call->row_words + within;
        CHECK_EQUAL(call->in.words[i],
                    within < (size_t)call->row_words ? expected_word(call, 0, index) : GAP);
    }
}

void any_free(struct any_call *call)
{
    if (call->form == ANY_PERSISTENT)
        CHECK_EQUAL(MPI_Request_free(&call->request), MPI_SUCCESS);
    CHECK(call->request == MPI_REQUEST_NULL, "the request is left");
    if (call->op != MPI_SUM)
        MPI_Op_free(&call->op);
    free(call->in.words);
    free(call->out.words);
}

void any_run(struct any_call call)
{
    any_prepare(&call);
    any_start(&call);
    CHECK_EQUAL(MPI_Wait(&call.request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    any_check(&call);
    any_free(&call);
}
