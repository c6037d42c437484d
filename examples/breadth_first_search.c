/* Searches a random directed graph whose vertices are dealt out over the ranks, level by level.
 *
 * A rank sends each edge that leaves its frontier to the owner of the edge's end. No rank knows who
 * will write to it, or how much. The exchange combines the small messages, and changes its route as
 * the frontier grows and shrinks.
 *
 * usage: mpiexec -n RANKS breadth_first_search */
#include <coll/coll.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { VERTICES = 20000, DEGREE = 3, START = 0, UNREACHED = -1 };

static int rank, ranks;

static void check(coll_status status)
{
    if (status != COLL_OK) {
        fprintf(stderr, "rank %d: %s\n", rank, coll_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static int owner(int vertex)
{
    return vertex % ranks;
}

/* A hash stands in for the stored graph. */
static int neighbour(int vertex, int edge)
{
    uint64_t hash = (uint64_t)(vertex * DEGREE + edge + 1) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return (int)((hash >> 32) % VERTICES);
}

static void send_frontier(coll_exchange *exchange, const int *depths, int depth)
{
    for (int vertex = rank; vertex < VERTICES; vertex += ranks)
        for (int edge = 0; depths[vertex] == depth && edge < DEGREE; edge++) {
            const int end = neighbour(vertex, edge), to = owner(end);
            check(coll_exchange_deposit(exchange, &end, sizeof end, &to, 1));
        }
}

/* Returns how many vertices all ranks together reached for the first time. */
static int receive_frontier(coll_exchange *exchange, int *depths, int depth)
{
    int found = 0;
    for (const coll_message *message; (message = coll_exchange_next(exchange));) {
        const int vertex = *(const int *)message->data;
        if (depths[vertex] == UNREACHED) {
            depths[vertex] = depth;
            found++;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return found;
}

/* Finds the depths of this rank's vertices. */
static void search(coll_comm *comm, int *depths)
{
    coll_exchange *exchange = NULL;
    check(coll_exchange_create(comm, &exchange));
    for (int depth = 0, found = 1; found > 0; depth++) {
        send_frontier(exchange, depths, depth);
        check(coll_exchange_run(exchange));
        found = receive_frontier(exchange, depths, depth + 1);
        if (rank == 0)
            printf("depth %2d: %5d vertices, by the route %s\n", depth + 1, found,
                   coll_comm_last_algorithm(comm));
    }
    coll_exchange_free(exchange);
}

static void search_alone(int *depths)
{
    static int queue[VERTICES] = {START};
    for (int head = 0, tail = 1; head < tail; head++)
        for (int edge = 0; edge < DEGREE; edge++) {
            const int end = neighbour(queue[head], edge);
            if (depths[end] == UNREACHED) {
                depths[end] = depths[queue[head]] + 1;
                queue[tail++] = end;
            }
        }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    coll_comm *comm = NULL;
    check(coll_comm_create(MPI_COMM_WORLD, &comm));
    rank = coll_comm_rank(comm);
    ranks = coll_comm_size(comm);

    static int depths[VERTICES], expected[VERTICES];
    for (int vertex = 0; vertex < VERTICES; vertex++)
        depths[vertex] = expected[vertex] = vertex == START ? 0 : UNREACHED;
    search(comm, depths);
    search_alone(expected);

    int wrong = 0;
    for (int vertex = rank; vertex < VERTICES; vertex += ranks)
        wrong += depths[vertex] != expected[vertex];
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d vertices on %d ranks: %d wrong depths\n", VERTICES, ranks, wrong);
    coll_comm_free(comm);
    MPI_Finalize();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
