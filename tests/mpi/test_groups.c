/* Seeded multicasts and reductions in overlapping groups, on several tags and communicators, while
 * one rank is slow. */
#include "support/api_calls.h"
#include "support/pattern.h"
#include "support/usage.h"

#include <stdlib.h>
#include <time.h>

enum { COMMS = 3, TAGS = 5, IN_FLIGHT = 12, MOST_RANKS = 64 };

/* x -> a x + b. Composing these shows any change of order. */
struct affine {
    uint32_t a, b;
};

static struct affine compose(struct affine first, struct affine then)
{
    return (struct affine){first.a * then.a, first.b * then.a + then.b};
}

static void compose_all(void *result, const void *left, const void *right, size_t bytes,
                        void *context)
{
    (void)context;
    for (size_t i = 0; i < bytes / sizeof(struct affine); i++)
        ((struct affine *)result)[i] =
            compose(((const struct affine *)left)[i], ((const struct affine *)right)[i]);
}

struct trial {
    int number, comm, tag, root, count, ranks[MOST_RANKS];
    bool is_member, reduces, is_blocking;
    size_t elements;
    coll_group *group;
    coll_request *request;
    struct affine *input, *output;
};

static coll_comm *comms[COMMS];
static coll_reducer *composition;

static struct affine element_of(const struct trial *trial, int rank, size_t index)
{
    return (struct affine){2 * (uint32_t)(index + rank) + 3, pattern_seed(trial->number, rank, 1)};
}

static struct trial draw_trial(uint64_t *random, int number)
{
    struct trial trial = {number, (int)draw(random, COMMS), .tag = (int)draw(random, TAGS)};
    const int first = (int)draw(random, world_size);
    for (int i = 0; i < world_size; i++)
        if (i == 0 || draw(random, 2)) {
            trial.ranks[trial.count++] = (first + i) % world_size;
            trial.is_member |= (first + i) % world_size == world_rank;
        }
    trial.root = trial.ranks[draw(random, trial.count)];
    trial.elements = 1 + draw(random, 1U << draw(random, 17));
    trial.reduces = draw(random, 4) == 0;
    trial.is_blocking = draw(random, 3) == 0;
    return trial;
}

static void start(struct trial *trial)
{
    const size_t bytes = trial->elements * sizeof(struct affine);
    coll_comm *comm = comms[trial->comm];
    trial->input = guarded_alloc_aligned(bytes);
    trial->output = guarded_alloc_aligned(bytes);
    for (size_t i = 0; i < trial->elements; i++)
        trial->input[i] = element_of(trial, world_rank, i);
    void *buffer = world_rank == trial->root ? trial->input : trial->output;
    if (trial->reduces)
        CHECK_OK(coll_group_create(trial->ranks, trial->count, comm, &trial->group));
    if (trial->reduces && trial->is_blocking)
        CHECK_OK(coll_reduce_group(trial->input, trial->output, trial->elements, composition,
                                   trial->root, trial->tag, trial->group));
    else if (trial->reduces)
        CHECK_OK(coll_ireduce_group(trial->input, trial->output, trial->elements, composition,
                                    trial->root, trial->tag, trial->group, &trial->request));
    else if (trial->is_blocking)
        CHECK_OK(coll_multicast(buffer, bytes, trial->root, trial->ranks, trial->count, trial->tag,
                                comm));
    else
        CHECK_OK(coll_imulticast(buffer, bytes, trial->root, trial->ranks, trial->count, trial->tag,
                                 comm, &trial->request));
}

static struct affine expected_at(const struct trial *trial, size_t index)
{
    struct affine all = {1, 0};
    for (int rank = 0; rank < world_size; rank++)
        for (int i = 0; i < trial->count; i++)
            if (trial->ranks[i] == rank && (trial->reduces || rank == trial->root))
                all = compose(all, element_of(trial, rank, index));
    return all;
}

static void finish(struct trial *trial)
{
    if (!trial->is_member)
        return;
    test_context("%s %d of %zu elements among %d", trial->reduces ? "reduction" : "multicast",
                 trial->number, trial->elements, trial->count);
    if (trial->request)
        CHECK_OK(coll_wait(trial->request));
    for (size_t i = 0; (world_rank == trial->root) == trial->reduces && i < trial->elements; i++) {
        const struct affine expected = expected_at(trial, i);
        CHECK(trial->output[i].a == expected.a && trial->output[i].b == expected.b, "at %zu", i);
    }
    coll_request_free(trial->request);
    coll_group_free(trial->group);
    guarded_free((void *)trial->input, trial->elements * sizeof(struct affine));
    guarded_free((void *)trial->output, trial->elements * sizeof(struct affine));
}

static void run_trials(uint64_t random, int count)
{
    static struct trial trials[IN_FLIGHT];
    const long long before = usage_now().heap_bytes;
    for (int number = 0; number < count + IN_FLIGHT; number++) {
        struct trial *trial = &trials[number % IN_FLIGHT];
        finish(trial);
        *trial = draw_trial(&random, number);
        if (world_rank == 1 && number % 50 == 0)
            nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        if ((trial->is_member &= number < count))
            start(trial);
        if (number % 64 == 0)
            CHECK(usage_now().heap_bytes - before < 32 << 20, "the memory keeps growing");
    }
}

/* While the receiver waits on one tag, its peer floods another. */
static void test_flood_beside_a_wait(void)
{
    enum { BYTES = 4000, COUNT = 8000 };
    static unsigned char data[BYTES];
    const int pair[] = {0, 1};
    int last = world_rank, complete = 0;
    coll_request *waiting = NULL;
    if (world_rank > 1)
        return;
    test_context("a flood");
    const long long before = usage_now().heap_bytes;
    if (world_rank == 1)
        CHECK_OK(coll_imulticast(&last, sizeof last, 0, pair, 2, 1, comms[0], &waiting));
    for (int i = 0; world_rank == 1 && i < 1000; i++) {
        CHECK_OK(coll_test(waiting, &complete));
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
    CHECK(usage_now().heap_bytes - before < 4 << 20, "messages pile up");
    for (int i = 0; i < COUNT; i++) {
        data[0] = world_rank ? 0 : (unsigned char)i;
        CHECK_OK(coll_multicast(data, BYTES, 0, pair, 2, 0, comms[0]));
        CHECK_EQUAL(data[0], i % 256);
    }
    CHECK_OK(waiting ? coll_wait(waiting)
                     : coll_multicast(&last, sizeof last, 0, pair, 2, 1, comms[0]));
    CHECK_EQUAL(last, 0);
    coll_request_free(waiting);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < COMMS; i++)
        CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comms[i]));
    CHECK_OK(coll_reducer_create(compose_all, NULL, sizeof(struct affine), 0, &composition));
    run_trials(1, test_case_is("long") ? 20000 : 600);
    const coll_op ops[] = {COLL_OP_MULTICAST, COLL_OP_REDUCE_GROUP};
    for (const coll_op *op = ops; op < ops + LENGTH(ops); op++)
        for (int i = 0; coll_algorithm_name(*op, i); i++)
            if (coll_comm_force(comms[i % COMMS], *op, coll_algorithm_name(*op, i)) == COLL_OK)
                run_trials(2 + i, 30);
    for (int i = 0; i < LENGTH(ops); i++)
        CHECK_OK(coll_comm_force(comms[0], ops[i], NULL));
    test_flood_beside_a_wait();
    coll_reducer_free(composition);
    for (int i = 0; i < COMMS; i++)
        coll_comm_free(comms[i]);
    return test_end();
}
