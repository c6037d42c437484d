/* MPI's neighbourhood collectives, in every form, against the standard's own definition. */
#include "support/expect.h"
#include "support/pattern.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EDGES = 8 };
enum kind { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, KINDS };
enum form { BLOCKING, IMMEDIATE, PERSISTENT };

struct topology {
    const char *name;
    MPI_Comm comm;
    int in, out;
    int sources[MOST_EDGES], destinations[MOST_EDGES];
    int their_block[MOST_EDGES]; /* that each source sends here */
};

struct side {
    int *data, counts[MOST_EDGES], places[MOST_EDGES], spacing[MOST_EDGES];
    MPI_Aint addresses[MOST_EDGES];
    MPI_Datatype types[MOST_EDGES];
    size_t bytes;
};

static MPI_Datatype spaced_int;
static int calls;

static struct topology make_grid(int rows, int periodic)
{
    struct topology grid = {"a grid", .in = 4, .out = 4};
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){rows, world_size / rows}, (int[]){periodic, 1}, 0,
                    &grid.comm);
    for (int i = 0; i < grid.in; i += 2)
        MPI_Cart_shift(grid.comm, i / 2, 1, &grid.sources[i], &grid.sources[i + 1]);
    for (int i = 0; i < grid.in; i++) {
        grid.destinations[i] = grid.sources[i];
        grid.their_block[i] = i ^ 1;
    }
    return grid;
}

static struct topology make_ring(void)
{
    struct topology ring = {"a graph", .in = 2, .out = 2, .their_block = {1, 0}};
    int ends[64], edges[128];
    for (int rank = 0; rank < world_size; rank++) {
        ends[rank] = 2 * rank + 2;
        edges[ends[rank] - 2] = (rank + world_size - 1) % world_size;
        edges[ends[rank] - 1] = (rank + 1) % world_size;
    }
    MPI_Graph_create(MPI_COMM_WORLD, world_size, ends, edges, 0, &ring.comm);
    for (int i = 0; i < 2; i++) {
        ring.sources[i] = ring.destinations[i] = edges[2 * world_rank + i];
        ring.their_block[i] = world_size > 2 ? !i : i;
    }
    return ring;
}

/* Each rank sends twice to the next and once to itself, but the last sends nothing. */
static struct topology make_chain(void)
{
    struct topology chain = {.name = "a distributed graph"};
    const int weights[MOST_EDGES] = {1, 1, 1};
    for (int i = 0; i < 3; i++) {
        const int step = i != 1;
        if (world_rank < world_size - 1)
            chain.destinations[chain.out++] = world_rank + step;
        if (world_rank - step >= 0 && world_rank - step < world_size - 1) {
            chain.their_block[chain.in] = i;
            chain.sources[chain.in++] = world_rank - step;
        }
    }
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, chain.in, chain.sources, weights, chain.out,
                                   chain.destinations, weights, MPI_INFO_NULL, 0, &chain.comm);
    return chain;
}

static int count_of(enum kind kind, int scale, int source, int block)
{
    return kind == ALLGATHER || kind == ALLTOALL
               ? scale
               : scale * ((source + 2 + (kind == ALLGATHERV ? 0 : block)) % 3);
}

static int value_of(enum kind kind, int source, int block, int index)
{
    return (int)pattern_seed(calls, source, kind < ALLTOALL ? 0 : block) + index;
}

/* The blocks of a v or w form lie in reverse, and every other one of a w form has gaps. */
static void lay_out(struct side *side, enum kind kind, int blocks, int parity)
{
    const bool is_equal = kind == ALLGATHER || kind == ALLTOALL;
    int end = 0;
    for (int n = 0; n < blocks; n++) {
        const int i = is_equal ? n : blocks - 1 - n;
        side->spacing[i] = kind == ALLTOALLW && i % 2 == parity ? 2 : 1;
        side->types[i] = side->spacing[i] == 2 ? spaced_int : MPI_INT;
        side->addresses[i] = (side->places[i] = end) * (MPI_Aint)sizeof(int);
        end += side->counts[i] * side->spacing[i] + !is_equal;
    }
    side->data = guarded_alloc_aligned(side->bytes = (end + 1) * sizeof(int));
}

#ifdef MPI_SESSION_NULL
#define MAKE(name, ...) MPI_Neighbor_##name##_init(__VA_ARGS__, MPI_INFO_NULL, request)
#else
#define MAKE(name, ...) MPI_ERR_OTHER
#endif
#define CALL(name, ...)                                               \
    (form == BLOCKING    ? MPI_Neighbor_##name(__VA_ARGS__)           \
     : form == IMMEDIATE ? MPI_Ineighbor_##name(__VA_ARGS__, request) \
                         : MAKE(name, __VA_ARGS__))

static int gather(enum kind kind, enum form form, const struct side *out, const struct side *in,
                  int scale, MPI_Comm comm, MPI_Request *request)
{
    if (kind == ALLGATHER)
        return CALL(allgather, out->data, scale, MPI_INT, in->data, scale, MPI_INT, comm);
    return CALL(allgatherv, out->data, *out->counts, MPI_INT, in->data, in->counts, in->places,
                MPI_INT, comm);
}

static int swap(enum kind kind, enum form form, const struct side *out, const struct side *in,
                int scale, MPI_Comm comm, MPI_Request *request)
{
    if (kind == ALLTOALL)
        return CALL(alltoall, out->data, scale, MPI_INT, in->data, scale, MPI_INT, comm);
    if (kind == ALLTOALLV)
        return CALL(alltoallv, out->data, out->counts, out->places, MPI_INT, in->data, in->counts,
                    in->places, MPI_INT, comm);
    return CALL(alltoallw, out->data, out->counts, out->addresses, out->types, in->data, in->counts,
                in->addresses, in->types, comm);
}

static void check_output(const struct topology *graph, enum kind kind, const struct side *in)
{
    int *expected = guarded_alloc_aligned(in->bytes);
    for (int i = 0; i < graph->in; i++)
        for (int n = 0; graph->sources[i] != MPI_PROC_NULL && n < in->counts[i]; n++)
            expected[in->places[i] + n * in->spacing[i]] =
                value_of(kind, graph->sources[i], graph->their_block[i], n);
    CHECK(memcmp(expected, in->data, in->bytes) == 0, "the blocks are wrong");
    guarded_free((void *)expected, in->bytes);
}

static void run(const struct topology *graph, enum kind kind, enum form form, int scale)
{
    struct side out = {0}, in = {0};
    const int blocks = kind < ALLTOALL ? 1 : graph->out;
    test_context("kind %d in form %d on %s, by %d", kind, form, graph->name, scale);
    for (int i = 0; i < MOST_EDGES; i++) {
        out.counts[i] = count_of(kind, scale, world_rank, i);
        in.counts[i] = count_of(kind, scale, abs(graph->sources[i]), graph->their_block[i]);
    }
    lay_out(&out, kind, blocks, 0);
    lay_out(&in, kind, graph->in, calls++ % 2);
    for (int i = 0; i < blocks; i++)
        for (int n = 0; n < out.counts[i]; n++)
            out.data[out.places[i] + n * out.spacing[i]] = value_of(kind, world_rank, i, n);
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_EQUAL(
        (kind < ALLTOALL ? gather : swap)(kind, form, &out, &in, scale, graph->comm, &request),
        MPI_SUCCESS);
    if (form == PERSISTENT)
        MPI_Start(&request);
    /* A rank that blocks elsewhere must not keep its neighbours' requests from ending. */
    if (form != BLOCKING && world_rank == 0)
        PMPI_Barrier(MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    if (form != BLOCKING && world_rank != 0)
        PMPI_Barrier(MPI_COMM_WORLD);
    if (form == PERSISTENT)
        MPI_Request_free(&request);
    check_output(graph, kind, &in);
    if (world_size > 1)
        expect_calls(kind < ALLTOALL ? "neighbor_allgather" : "neighbor_alltoall",
                     test_node_count() == 1 ? "shm" : "native", 1);
    guarded_free((void *)out.data, out.bytes);
    guarded_free((void *)in.data, in.bytes);
}

static void run_all(struct topology graph)
{
    static const int scales[] = {1, 30, 3000, 50000};
#ifdef MPI_SESSION_NULL
    const enum form last = PERSISTENT;
#else
    const enum form last = IMMEDIATE;
#endif
    MPI_Barrier(graph.comm); /* a communicator's first call is the MPI's */
    for (enum form form = BLOCKING; form <= last; form++)
        for (enum kind kind = 0; kind < KINDS; kind++)
            for (int i = 0; i < LENGTH(scales); i++)
                run(&graph, kind, form, scales[i]);
    MPI_Comm_free(&graph.comm);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced_int);
    MPI_Type_commit(&spaced_int);
    run_all(make_ring());
    /* What goes to the MPI has its order for repeated neighbours, which is not always right. */
    if (test_node_count() == 1) {
        run_all(make_grid(1, 1));
        run_all(make_grid(world_size, 0));
        run_all(make_grid(2 - world_size % 2, 1));
        run_all(make_chain());
    }
    MPI_Type_free(&spaced_int);
    return test_end();
}
