/* Every algorithm of allgather, allgatherv and barrier, in every form of the C API. */
#include "support/api_workload.h"
#include "support/board.h"

#include <sched.h>
#include <string.h>

enum { KIB = 1024, POLLS = 8 };

static coll_comm *comm;
static bool can_single_copy;

static void run(const char *forced, struct test_call call)
{
    static uint32_t calls;
    call.seed = calls++;
    call.root = (int)(call.seed % world_size);
    call.in_place = call.seed % 5 < 2;
    call_set_context(&call, forced);
    api_run(comm, call, call.seed % 7 % FORMS);
    /* Uneven blocks may all be empty, and then nothing runs. */
    if (call.kind == ALLGATHER || (call.bytes > 0 && call.skew != UNEVEN))
        check_last_algorithm(comm, forced);
}

/* The sizes lie either side of a cache line's payload, and past the eager limit and a pass. */
static void test_gathers(const char *forced)
{
    const size_t sizes[] = {1, 56, 57, 8 * KIB + 1, 70 * KIB + 3};
    const bool has_parameters = strchr(forced, ':');
    for (int i = 0; i < LENGTH(sizes); i += has_parameters ? 3 : 1) {
        run(forced, (struct test_call){.kind = ALLGATHER, .bytes = sizes[i]});
        run(forced, (struct test_call){.kind = ALLGATHERV, .bytes = sizes[i], .skew = ONE_SENDER});
        run(forced, (struct test_call){.kind = ALLGATHERV, .bytes = sizes[i], .skew = UNEVEN});
    }
    run(forced, (struct test_call){.kind = ALLGATHERV, .bytes = 100, .skew = EVEN});
    run(forced, (struct test_call){.kind = ALLGATHERV, .bytes = 0});
}

/* The late rank arrives once the others are inside, or have polled their requests in vain. */
static void test_barrier_with_late_rank(int late, enum form form)
{
    struct api_call barrier;
    api_create(&barrier, comm, (struct test_call){.kind = BARRIER}, form);
    const int step = board_read(world_rank) + 1;
    if (world_rank == late) {
        for (int rank = 0; rank < world_size; rank++)
            board_await(rank, rank == late ? 0 : step);
        for (int i = 0; i < POLLS; i++)
            sched_yield();
    }
    if (world_rank == late || form == BLOCKING)
        board_step();
    api_start(&barrier);
    if (world_rank != late && form != BLOCKING) {
        for (int poll = 0, complete = 0; poll < POLLS; poll++) {
            CHECK_OK(coll_test(barrier.request, &complete));
            CHECK(!complete, "it was over before rank %d arrived", late);
        }
        board_step();
    }
    api_finish(&barrier);
    for (int rank = 0; rank < world_size; rank++)
        CHECK(board_read(rank) >= step, "it was over before rank %d arrived", rank);
    api_free(&barrier);
}

static void test_barriers(const char *forced)
{
    static int calls;
    for (int late = 0; late < world_size; late++) {
        test_context("a barrier by %s that rank %d is late for", forced, late);
        test_barrier_with_late_rank(late, calls++ % FORMS);
        check_last_algorithm(comm, forced);
    }
}

static bool applies(const char *forced)
{
    bool consecutive = true;
    for (int rank = 1; rank < world_size; rank++)
        consecutive &= test_node_of(rank) >= test_node_of(rank - 1);
    if (strstr(forced, "two-level") && !consecutive)
        return false;
    return (can_single_copy || !strstr(forced, "single-copy")) &&
           algorithm_applies(forced, test_node_count(), world_size, can_single_copy);
}

static void test_forced(coll_op op, const char *forced)
{
    test_context("forcing %s by %s", coll_op_name(op), forced);
    CHECK_STATUS(coll_comm_force(comm, op, forced),
                 applies(forced) ? COLL_OK : COLL_ERR_UNSUPPORTED);
    if (applies(forced))
        (op == COLL_OP_BARRIER ? test_barriers : test_gathers)(forced);
}

static void test_operation(coll_op op)
{
    static const char *const with_parameters[] = {"bruck:radix=2",
                                                  "bruck:radix=3",
                                                  "grid:dimensions=1",
                                                  "grid:dimensions=3",
                                                  "two-level:within=shm-inline,radix=2",
                                                  "two-level:within=shm-pipeline",
                                                  "two-level:within=shm-single-copy",
                                                  "two-level:within=kary,radix=3",
                                                  "two-level:within=postal"};
    const char *name = NULL;
    for (int i = 0; (name = coll_algorithm_name(op, i)); i++)
        test_forced(op, name);
    for (int i = 0; i < LENGTH(with_parameters); i++)
        test_forced(op, with_parameters[i]);
}

static void test_model(void)
{
    CHECK_OK(coll_comm_force(comm, COLL_OP_ALLGATHER, NULL));
    for (size_t bytes = 3; bytes < 100 * KIB; bytes *= 13) {
        coll_explanation *explanation = NULL;
        CHECK_OK(coll_comm_explain(comm, COLL_OP_ALLGATHER, bytes, &explanation));
        const char *chosen = coll_explanation_candidate(explanation, 0)->algorithm;
        run(chosen, (struct test_call){.kind = ALLGATHER, .bytes = bytes});
        run(chosen, (struct test_call){.kind = ALLGATHERV, .bytes = bytes, .skew = EVEN});
        coll_explanation_free(explanation);
    }
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    board_open();
    can_single_copy = ranks_can_read_each_other();
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    test_operation(COLL_OP_ALLGATHER);
    test_operation(COLL_OP_BARRIER);
    test_model();
    coll_comm_free(comm);
    return test_end();
}
