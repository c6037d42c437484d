/* Every algorithm, forced through the C API: it is refused exactly where it cannot apply, and
 * elsewhere it runs and delivers the right bytes. */
#include "support/api_calls.h"

#include <stdio.h>
#include <string.h>

enum { KIB = 1024, SMALL_PARTS_BYTES = 2500 };

static coll_comm *comm;
static bool can_single_copy;

static bool applies(const char *name, int nodes, int ranks)
{
    return algorithm_applies(name, nodes, ranks, can_single_copy);
}

/* Each call takes the next root, so all ranks get their turn. */
static void run(coll_op op, const char *forced, size_t bytes, bool in_place)
{
    static int calls;
    const int root = calls++ % world_size;
    test_context("%s by %s of %zu bytes, root %d, %s", coll_op_name(op), forced, bytes, root,
                 in_place ? "in place" : "not in place");
    if (op == COLL_OP_BCAST)
        checked_bcast(comm, bytes, root);
    else
        checked_alltoall(comm, bytes, in_place);
    check_last_algorithm(comm, forced);
}

/* Sizes lie either side of a cache line's payload and of the eager limit. The last is longer than
 * any ring in shared memory. */
static void run_sizes(coll_op op, const char *name)
{
    const size_t small[] = {1, 56, 57, 1001, 8 * KIB + 1};
    const size_t large = strstr(name, "shm-") ? 1100 * KIB : 200 * KIB;
    for (int i = 0; i < LENGTH(small); i++)
        run(op, name, small[i], i % 2);
    for (int in_place = 0; in_place <= (op == COLL_OP_ALLTOALL); in_place++)
        run(op, name, (op == COLL_OP_BCAST ? large : large / world_size) + 3, in_place);
}

static void test_each_algorithm(coll_op op)
{
    const char *name = NULL, *in_force = "native";
    CHECK_OK(coll_comm_force(comm, op, in_force));
    for (int i = 0; (name = coll_algorithm_name(op, i)); i++) {
        test_context("forcing %s by %s", coll_op_name(op), name);
        if (applies(name, test_node_count(), world_size)) {
            CHECK_OK(coll_comm_force(comm, op, name));
            run_sizes(op, in_force = name);
        } else {
            CHECK_STATUS(coll_comm_force(comm, op, name), COLL_ERR_UNSUPPORTED);
            CHECK(strstr(coll_last_error(), name), "the cause is '%s'", coll_last_error());
            run(op, in_force, 1, false);
        }
    }
}

/* Returns false if the algorithm has no such parameters. */
static bool try_parameters(coll_op op, const char *forced, bool should_apply)
{
    test_context("forcing %s by %s", coll_op_name(op), forced);
    const coll_status status = coll_comm_force(comm, op, forced);
    if (status == COLL_ERR_ARGUMENT)
        return false;
    CHECK_STATUS(status, should_apply ? COLL_OK : COLL_ERR_UNSUPPORTED);
    if (should_apply)
        run(op, forced, SMALL_PARTS_BYTES, false);
    return true;
}

static void test_parameters(coll_op op, const char *parameters)
{
    const char *name = NULL;
    int takers = 0;
    for (int i = 0; (name = coll_algorithm_name(op, i)); i++) {
        char forced[128];
        snprintf(forced, sizeof forced, "%s:%s", name, parameters);
        takers += try_parameters(op, forced, applies(name, test_node_count(), world_size));
    }
    CHECK(takers > 0, "no algorithm takes %s", parameters);
}

/* Puts each algorithm between the two texts, as a part that sees `ranks` on `nodes`. */
static void test_parts(const char *before, const char *after, int nodes, int ranks)
{
    const char *name = NULL;
    int parts = 0;
    for (int i = 0; (name = coll_algorithm_name(COLL_OP_BCAST, i)); i++) {
        char forced[128];
        snprintf(forced, sizeof forced, "two-level:%s%s%s", before, name, after);
        parts += try_parameters(COLL_OP_BCAST, forced, applies(name, nodes, ranks));
    }
    CHECK(parts > 1, "%d algorithms fit %s...%s", parts, before, after);
}

static void test_two_level(void)
{
    const int nodes = test_node_count();
    if (!applies("two-level", nodes, world_size))
        return;
    test_parts("between=", "", nodes, nodes);
    test_parts("between=", ",segment=600,window=2", nodes, nodes);
    test_parts("between=", ",segment=600,window=3,within=kary,node-radix=2", nodes, nodes);
    test_parts("within=", "", 1, world_size);
    test_parts("within=", ",between=chain,segment=600,window=4", 1, world_size);
}

static void test_model(coll_op op)
{
    CHECK_OK(coll_comm_force(comm, op, NULL));
    for (size_t bytes = 3; bytes < 100 * KIB; bytes *= 13) {
        coll_explanation *explanation = NULL;
        CHECK_OK(coll_comm_explain(comm, op, bytes, &explanation));
        run(op, coll_explanation_candidate(explanation, 0)->algorithm, bytes, false);
        coll_explanation_free(explanation);
    }
}

static void test_layout(void)
{
    CHECK_EQUAL(coll_comm_rank(comm), world_rank);
    CHECK_EQUAL(coll_comm_size(comm), world_size);
    CHECK_EQUAL(coll_comm_node_count(comm), test_node_count());
    for (int rank = 0; rank < world_size; rank++)
        CHECK_EQUAL(coll_comm_node_of(comm, rank), test_node_of(rank));
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    can_single_copy = ranks_can_read_each_other();
    declare_torus(test_node_count());
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    test_layout();

    test_each_algorithm(COLL_OP_BCAST);
    test_parameters(COLL_OP_BCAST, "segment=600,window=1");
    test_parameters(COLL_OP_BCAST, "segment=250,window=4");
    test_parameters(COLL_OP_BCAST, "radix=3");
    test_parameters(COLL_OP_BCAST, "pieces=3");
    test_parameters(COLL_OP_BCAST, "dimensions=3");
    test_two_level();
    test_model(COLL_OP_BCAST);

    test_each_algorithm(COLL_OP_ALLTOALL);
    test_parameters(COLL_OP_ALLTOALL, "window=1");
    test_parameters(COLL_OP_ALLTOALL, "window=3");
    test_parameters(COLL_OP_ALLTOALL, "radix=3");
    test_parameters(COLL_OP_ALLTOALL, "dimensions=3,twisted=no");
    test_parameters(COLL_OP_ALLTOALL, "dimensions=2,twisted=yes");
    test_parameters(COLL_OP_ALLTOALL, "leaders=1");
    test_parameters(COLL_OP_ALLTOALL, "leaders=2");
    test_model(COLL_OP_ALLTOALL);

    coll_comm_free(comm);
    return test_end();
}
