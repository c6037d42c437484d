/* The API's reductions, by every algorithm and in every form, on the first 1, 2, ... ranks. */
#include "support/api_calls.h"
#include "support/pattern.h"
#include "support/usage.h"

#include <stdlib.h>
#include <string.h>

enum form { BLOCKING_FORM, NONBLOCKING_FORM, PERSISTENT_FORM, FORMS };
enum { MOST_RANKS = 32, GUARD = 0x5a };

/* A word is the map x -> a x + b of its two halves. Composing those does not commute. */
static uint64_t compose(uint64_t left, uint64_t right)
{
    const uint32_t a = (uint32_t)(left >> 32), c = (uint32_t)(right >> 32);
    return (uint64_t)(a * c) << 32 | (uint32_t)(c * (uint32_t)left + (uint32_t)right);
}

static void compose_all(void *out, const void *left, const void *right, size_t bytes, void *context)
{
    CHECK(bytes % *(const size_t *)context == 0, "an element was divided");
    for (size_t i = 0; i < bytes / sizeof(uint64_t); i++)
        ((uint64_t *)out)[i] = compose(((const uint64_t *)left)[i], ((const uint64_t *)right)[i]);
}

struct trial {
    coll_comm *comm;
    coll_op op;
    size_t element; /* 0 for a sum of words */
    size_t count, counts[MOST_RANKS];
    bool varies, in_place;
    int root;
    enum form form;
    uint64_t seed;
};

static uint64_t input_of(const struct trial *trial, int rank, size_t index)
{
    return (trial->seed + index * 64 + rank + 1) * 0x9e3779b97f4a7c15U | (uint64_t)1 << 32;
}

#define IN_FORM(name, ...)                                                  \
    (trial->form == BLOCKING_FORM      ? coll_##name(__VA_ARGS__)           \
     : trial->form == NONBLOCKING_FORM ? coll_i##name(__VA_ARGS__, request) \
                                       : coll_##name##_init(__VA_ARGS__, request))

static coll_status call_equal(const struct trial *trial, void *send, void *receive,
                              const coll_reducer *reducer, coll_request **request)
{
    if (trial->op == COLL_OP_ALLREDUCE)
        return IN_FORM(allreduce, send, receive, trial->count, reducer, trial->comm);
    if (trial->op == COLL_OP_SCAN)
        return IN_FORM(scan, send, receive, trial->count, reducer, trial->comm);
    if (trial->op == COLL_OP_EXSCAN)
        return IN_FORM(exscan, send, receive, trial->count, reducer, trial->comm);
    return IN_FORM(reduce_scatter_block, send, receive, trial->count, reducer, trial->comm);
}

/* The reducer is freed while its request lives. */
static void call(const struct trial *trial, void *send, void *receive)
{
    coll_reducer *own = NULL;
    coll_request *made = NULL, **request = &made;
    if (trial->element)
        CHECK_OK(
            coll_reducer_create(compose_all, (void *)&trial->element, trial->element, 0, &own));
    const coll_reducer *reducer = own ? own : coll_reducer_of(COLL_SUM, COLL_UINT64);
    if (trial->op == COLL_OP_REDUCE)
        CHECK_OK(IN_FORM(reduce, send, receive, trial->count, reducer, trial->root, trial->comm));
    else if (trial->varies)
        CHECK_OK(IN_FORM(reduce_scatter, send, receive, trial->counts, reducer, trial->comm));
    else
        CHECK_OK(call_equal(trial, send, receive, reducer, request));
    coll_reducer_free(own);
    if (trial->form == PERSISTENT_FORM)
        CHECK_OK(coll_start(made));
    if (made)
        CHECK_OK(coll_wait(made));
    coll_request_free(made);
}

static void check_result(const struct trial *trial, const uint64_t *result, int operands,
                         size_t first, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        uint64_t expected = input_of(trial, 0, first + i);
        for (int rank = 1; rank < operands; rank++)
            expected = trial->element ? compose(expected, input_of(trial, rank, first + i))
                                      : expected + input_of(trial, rank, first + i);
        CHECK(result[i] == expected, "word %zu of %zu is wrong", i, words);
    }
}

static int operands_of(const struct trial *trial, int rank, int size)
{
    if (trial->op == COLL_OP_SCAN || trial->op == COLL_OP_EXSCAN)
        return rank + (trial->op == COLL_OP_SCAN);
    return trial->op == COLL_OP_REDUCE && rank != trial->root ? 0 : size;
}

static void run(struct trial *trial)
{
    const int rank = coll_comm_rank(trial->comm), size = coll_comm_size(trial->comm);
    const size_t each = trial->element ? trial->element / sizeof(uint64_t) : 1;
    const int blocks = trial->op == COLL_OP_REDUCE_SCATTER ? size : 1,
              operands = operands_of(trial, rank, size);
    size_t total = 0, first = 0;
    uint64_t randomness = trial->seed;
    for (int i = 0; i < blocks; total += each * trial->counts[i++]) {
        trial->counts[i] = !trial->varies         ? trial->count
                           : draw(&randomness, 4) ? draw(&randomness, 2 * (uint32_t)trial->count)
                                                  : 0;
        first = i == rank ? total : first;
    }
    const size_t words = operands ? each * trial->counts[blocks > 1 ? rank : 0] : 0;
    uint64_t *send = malloc(total * 8 + 1), *receive = malloc(words * 8 + 1);
    CHECK(send && receive, "out of memory");
    memset(receive, GUARD, words * 8 + 1);
    for (size_t i = 0; i < total; i++)
        send[i] = input_of(trial, rank, i);
    call(trial, send, trial->in_place ? send : words ? receive : NULL);
    check_result(trial, trial->in_place ? send : receive, operands, first, words);
    for (size_t i = trial->in_place && words ? total : 0; i < total; i++)
        CHECK(send[i] == input_of(trial, rank, i), "the input has changed");
    CHECK_EQUAL(((unsigned char *)receive)[words * 8], GUARD);
    free(send);
    free(receive);
}

static void try_algorithm(coll_comm *comm, coll_op op, const char *name, uint64_t *randomness)
{
    static const size_t words[] = {1, 13, 700, 40000}, elements[] = {0, 8, 0, 24, 0, 200};
    const int size = coll_comm_size(comm);
    for (int i = 0; i < 2 * LENGTH(words); i++) {
        struct trial trial = {comm, op,
                              i < LENGTH(words) ? 0 : elements[draw(randomness, LENGTH(elements))],
                              .seed = draw(randomness, 1 << 30)};
        trial.count = 1 + (words[i % LENGTH(words)] - 1) / (1 + trial.element / 8) /
                              (op == COLL_OP_REDUCE_SCATTER ? size : 1);
        trial.varies = op == COLL_OP_REDUCE_SCATTER && draw(randomness, 2);
        trial.in_place = draw(randomness, 2);
        trial.root = (int)draw(randomness, size);
        trial.form = draw(randomness, FORMS);
        test_context("%s by %s on %d ranks: %zu elements of %zu, form %d, in place %d, varies %d",
                     coll_op_name(op), name, size, trial.count, trial.element, trial.form,
                     trial.in_place, trial.varies);
        run(&trial);
        if (!trial.element && !trial.varies && strcmp(name, "auto") != 0)
            check_last_algorithm(comm, name);
    }
}

static void try_all(coll_comm *comm, uint64_t *randomness)
{
    static const char *const sliced[] = {"rabenseifner:radix=3,segment=3k",
                                         "multiplying:radix=2,paired=yes",
                                         "node-aware:leaders=3,halvings=1,segment=50k",
                                         "two-level:leaders=2",
                                         "circulant:segment=9k",
                                         "direct:segment=2k",
                                         "ring:dimensions=2",
                                         "double-tree:segment=1k,window=2",
                                         "chain:segment=4k",
                                         "doubling:segment=5k",
                                         "auto"};
    for (coll_op op = COLL_OP_ALLREDUCE; op <= COLL_OP_EXSCAN; op++) {
        const char *name = NULL;
        for (int i = 0; (name = coll_algorithm_name(op, i)); i++)
            if (coll_comm_force(comm, op, name) == COLL_OK && strcmp(name, "native") != 0)
                try_algorithm(comm, op, name, randomness);
        for (int i = 0; i < LENGTH(sliced); i++)
            if (coll_comm_force(comm, op, sliced[i]) == COLL_OK)
                try_algorithm(comm, op, sliced[i], randomness);
    }
}

/* Some MPIs fail in place or on empty blocks, so this keeps to what all can do. */
static void test_native(coll_comm *comm)
{
    for (int i = 0; i < 5 * FORMS; i++) {
        struct trial trial = {comm, COLL_OP_ALLREDUCE + i % 5, .count = 100, .root = world_size - 1,
                              .form = i / 5};
        test_context("native %s", coll_op_name(trial.op));
        CHECK_OK(coll_comm_force(comm, trial.op, "native"));
        trial.in_place = trial.op == COLL_OP_ALLREDUCE;
        run(&trial);
        check_last_algorithm(comm, "native");
        trial.element = 8;
        run(&trial);
        CHECK(strcmp(coll_comm_last_algorithm(comm), "native") != 0, "the MPI has no such reducer");
    }
}

static void test_refusals(coll_comm *comm)
{
    const coll_reducer *sum = coll_reducer_of(COLL_SUM, COLL_DOUBLE);
    double data[4] = {0};
    CHECK_REJECTED(coll_allreduce(data, data, 1, coll_reducer_of(COLL_MINLOC, COLL_DOUBLE), comm),
                   "reducer");
    CHECK_REJECTED(coll_allreduce(data, data + 1, 2, sum, comm), "overlap");
    CHECK_REJECTED(coll_allreduce(data, NULL, 2, sum, comm), "receive buffer");
    CHECK_REJECTED(coll_scan(NULL, data, 2, sum, comm), "send buffer");
    CHECK_REJECTED(coll_scan(data, data, SIZE_MAX / 4, sum, comm), "no buffer can hold");
    CHECK_REJECTED(coll_reduce(data, data, 1, sum, world_size, comm), "root");
    CHECK_REJECTED(coll_reduce_scatter(data, data, NULL, sum, comm), "counts");
    CHECK_REJECTED(coll_exscan(data, data, 1, sum, NULL), "communicator");
    CHECK_OK(coll_allreduce(NULL, NULL, 0, sum, comm));
}

/* The scratch is still held while a request is pending. */
static void test_scratch_is_bounded(coll_comm *comm)
{
    enum { WORDS = 6 << 20, BOUND = 20 << 20 };
    uint64_t *data = calloc(WORDS, sizeof *data);
    const coll_reducer *sum = coll_reducer_of(COLL_SUM, COLL_UINT64);
    for (coll_op op = COLL_OP_ALLREDUCE; op <= COLL_OP_SCAN; op++)
        for (int i = 0; strcmp(coll_algorithm_name(op, i), "native") != 0; i++) {
            struct trial trial = {comm, op,
                                  .count = WORDS / (op == COLL_OP_REDUCE_SCATTER ? world_size : 1),
                                  .form = NONBLOCKING_FORM};
            coll_request *request = NULL;
            if (coll_comm_force(comm, op, coll_algorithm_name(op, i)) != COLL_OK)
                continue;
            const long long before = usage_now().heap_bytes;
            CHECK_OK(op == COLL_OP_REDUCE ? coll_ireduce(data, data, WORDS, sum, 0, comm, &request)
                                          : call_equal(&trial, data, data, sum, &request));
            CHECK(usage_now().heap_bytes < before + BOUND, "%s by %s takes too much",
                  coll_op_name(op), coll_algorithm_name(op, i));
            coll_request_free(request);
        }
    free(data);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    coll_comm *comm = NULL;
    if (test_case_is("edges")) {
        CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
        test_refusals(comm);
        test_native(comm);
        test_scratch_is_bounded(comm);
        coll_comm_free(comm);
        return test_end();
    }
    for (int size = 1; size <= world_size; size += size < 6 ? 1 : 3) {
        MPI_Comm first = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, world_rank < size ? 0 : MPI_UNDEFINED, world_rank, &first);
        if (first == MPI_COMM_NULL)
            continue;
        CHECK_OK(coll_comm_create(first, &comm));
        try_all(comm, &(uint64_t){size});
        coll_comm_free(comm);
        MPI_Comm_free(&first);
    }
    return test_end();
}
