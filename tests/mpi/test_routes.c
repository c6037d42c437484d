/* Seeded random traffic on every algorithm of the exchange and alltoallv, real or simulated. */
#include "support/routed_calls.h"

#include <unistd.h>

/* Calls on more ranks take long, so past each of these they are made smaller and fewer. */
enum { FEW_RANKS = 9, MANY_RANKS = 50 };

static const char *const routes[] = {"auto",
                                     "direct",
                                     "grid:dimensions=2",
                                     "grid:dimensions=3,window=1,segment=300",
                                     "hypercube",
                                     "node-aware",
                                     "nbx",
                                     "nbx:radix=2,window=2,segment=1000"};
static const char *const alltoallvs[] = {"auto",
                                         "shm",
                                         "direct:window=2",
                                         "grid:dimensions=2",
                                         "grid:dimensions=3,window=1,segment=300",
                                         "hypercube",
                                         "node-aware",
                                         "native"};

static coll_comm *comm;

static bool force(coll_op op, const char *name)
{
    if (world_size > MANY_RANKS && (strstr(name, "segment") || strcmp(name, "native") == 0))
        return false;
    test_context("%s by %s", coll_op_name(op), name);
    const coll_status status = coll_comm_force(comm, op, name);
    const int nodes = coll_comm_node_count(comm);
    const bool may_refuse = strcmp(name, "shm") == 0 || (strcmp(name, "node-aware") == 0 &&
                                                         (nodes == 1 || nodes == world_size));
    CHECK(status == COLL_OK || (status == COLL_ERR_UNSUPPORTED && may_refuse), "%s",
          coll_last_error());
    return status == COLL_OK;
}

/* On either side of the eager limit, and where memory allows, of a single copy's. */
static size_t longest_for(enum habit habit)
{
    if (world_size > FEW_RANKS)
        return habit == HABIT_HOT || habit == HABIT_SPARSE ? 20000 : 200;
    return habit == HABIT_MIXED ? 600000 / world_size : 20000;
}

/* The others run ahead of one rank, which dawdles between its polls. */
static void run_with_a_laggard(coll_exchange *exchange, int laggard)
{
    coll_request *request = NULL;
    CHECK_OK(coll_exchange_init(exchange, &request));
    for (int run = 0; run < 2; run++) {
        const struct script script = next_script(run ? HABIT_HOT : HABIT_SPARSE, 100);
        deposit_script(exchange, &script);
        CHECK_OK(coll_start(request));
        for (int complete = 0; world_rank == laggard && !complete; usleep(100))
            CHECK_OK(coll_test(request, &complete));
        CHECK_OK(coll_wait(request));
        check_messages(exchange, &script);
    }
    coll_request_free(request);
}

static void test_exchange(const char *name)
{
    coll_exchange *exchange = NULL;
    CHECK_OK(coll_exchange_create(comm, &exchange));
    for (enum habit habit = 0; habit < (world_size > MANY_RANKS ? HABIT_SPARSE : HABIT_COUNT);
         habit++) {
        if (world_rank == world_size - 1 - (int)habit)
            usleep(300);
        checked_exchange(exchange, next_script(habit, longest_for(habit)));
    }
    run_with_a_laggard(exchange, world_size / 2);
    if (strcmp(name, "auto") != 0)
        check_last_algorithm(comm, name);
    coll_exchange_free(exchange);
}

static void test_alltoallv(const char *name)
{
    for (enum habit habit = 0; habit < (world_size > MANY_RANKS ? HABIT_DENSE : HABIT_COUNT);
         habit++)
        for (int in_place = 0; in_place < 2; in_place++)
            if (world_size <= FEW_RANKS || in_place == (int)habit % 2)
                checked_alltoallv(comm, next_script(habit, longest_for(habit)), in_place);
    if (strcmp(name, "auto") != 0)
        check_last_algorithm(comm, name);
}

/* With a blocking call among them, and waited for in another order on each rank. */
static void test_several_in_flight(void)
{
    enum { EACH = 2 };
    coll_exchange *exchanges[EACH];
    struct script scripts[EACH];
    struct scripted_blocks blocks[EACH];
    coll_request *requests[2 * EACH];
    const enum habit habit = world_size > FEW_RANKS ? HABIT_SPARSE : HABIT_MIXED;
    for (int i = 0; i < EACH; i++) {
        CHECK_OK(coll_exchange_create(comm, &exchanges[i]));
        scripts[i] = next_script(habit, 10000);
        deposit_script(exchanges[i], &scripts[i]);
        blocks[i] = blocks_of(next_script(habit, 10000), i % 2);
        CHECK_OK(coll_iexchange(exchanges[i], &requests[i]));
        CHECK_OK(coll_ialltoallv(ALLTOALLV_ARGUMENTS(blocks[i].call), comm, &requests[EACH + i]));
    }
    checked_alltoallv(comm, next_script(habit, 10000), false);
    for (int i = 0; i < 2 * EACH; i++)
        CHECK_OK(coll_wait(requests[(2 * EACH - 1 - i + world_rank) % (2 * EACH)]));
    for (int i = 0; i < EACH; i++) {
        check_messages(exchanges[i], &scripts[i]);
        check_blocks(&blocks[i]);
        coll_request_free(requests[i]);
        coll_request_free(requests[EACH + i]);
        coll_exchange_free(exchanges[i]);
    }
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    _Static_assert(LENGTH(routes) == LENGTH(alltoallvs), "they are tried in pairs");
    for (int i = 0; i < LENGTH(routes); i++) {
        if (force(COLL_OP_EXCHANGE, routes[i]))
            test_exchange(routes[i]);
        if (force(COLL_OP_ALLTOALLV, alltoallvs[i]))
            test_alltoallv(alltoallvs[i]);
        if (world_size <= FEW_RANKS || strcmp(routes[i], "nbx") == 0)
            test_several_in_flight();
    }
    coll_comm_free(comm);
    return test_end();
}
