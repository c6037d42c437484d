/* The API's gather, scatter and alltoallw, by each of their algorithms. */
#include "support/api_calls.h"
#include "support/pattern.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 16 };
enum form { BLOCKING, IMMEDIATE, PERSISTENT, FORMS };

static coll_comm *comm;
static coll_request *request;
static int calls;

#define IN_FORM(name, ...)                                                          \
    finish(calls % FORMS == BLOCKING    ? coll_##name(__VA_ARGS__, comm)            \
           : calls % FORMS == IMMEDIATE ? coll_i##name(__VA_ARGS__, comm, &request) \
                                        : coll_##name##_init(__VA_ARGS__, comm, &request))

static void finish(coll_status status)
{
    CHECK(status == COLL_OK, "%s", coll_last_error());
    if (calls % FORMS == PERSISTENT)
        CHECK_EQUAL(coll_start(request), COLL_OK);
    if (calls % FORMS != BLOCKING) {
        CHECK_EQUAL(coll_wait(request), COLL_OK);
        coll_request_free(request);
    }
}

struct rooted {
    size_t bytes[MOST_RANKS], offsets[MOST_RANKS];
    unsigned char *all, *own;
    int root;
};

static void call_rooted(coll_op op, const struct rooted *call)
{
    const size_t own = call->bytes[world_rank];
    const size_t *bytes = call->all ? call->bytes : NULL,
                 *offsets = call->all ? call->offsets : NULL;
    if (op == COLL_OP_GATHER || op == COLL_OP_SCATTER)
        op == COLL_OP_GATHER ? IN_FORM(gather, call->own, call->all, own, call->root)
                             : IN_FORM(scatter, call->all, call->own, own, call->root);
    else if (op == COLL_OP_GATHERV)
        IN_FORM(gatherv, call->own, own, call->all, bytes, offsets, call->root);
    else
        IN_FORM(scatterv, call->all, bytes, offsets, call->own, own, call->root);
}

static void run_rooted(coll_op op, size_t size)
{
    const bool gathers = op <= COLL_OP_GATHERV,
               varies = op == COLL_OP_GATHERV || op == COLL_OP_SCATTERV;
    struct rooted call = {.root = calls % world_size};
    size_t extent = 0;
    for (int i = 0; i < world_size; i++) {
        const int rank = varies ? world_size - 1 - i : i;
        call.bytes[rank] = varies ? size * ((rank + calls) % 3) : size;
        call.offsets[rank] = extent;
        extent += call.bytes[rank] + varies;
    }
    const size_t own = call.bytes[world_rank];
    call.all = world_rank == call.root ? guarded_alloc(extent) : NULL;
    const bool in_place = call.all && calls % 2;
    call.own = in_place ? call.all + call.offsets[world_rank] : guarded_alloc(own);
    if (gathers)
        pattern_fill(call.own, own, pattern_seed(calls, world_rank, 0));
    for (int rank = 0; call.all && !gathers && rank < world_size; rank++)
        pattern_fill(call.all + call.offsets[rank], call.bytes[rank], pattern_seed(calls, rank, 0));
    call_rooted(op, &call);
    pattern_check(call.own, own, pattern_seed(calls, world_rank, 0));
    for (int rank = 0; call.all && rank < world_size; rank++) {
        pattern_check(call.all + call.offsets[rank], call.bytes[rank],
                      pattern_seed(calls, rank, 0));
        CHECK(!varies || call.all[call.offsets[rank] + call.bytes[rank]] == BLANK,
              "a gap is touched");
    }
    if (call.all)
        guarded_free(call.all, extent);
    if (!in_place)
        guarded_free(call.own, own);
}

/* Each rank has `side` rows of a square matrix, and gets those of its transpose. */
static void transpose(size_t side)
{
    const size_t columns = side * world_size, word = sizeof(int), counts[] = {side, side};
    const ptrdiff_t row = (ptrdiff_t)(columns * word), crosswise[] = {(ptrdiff_t)word, row};
    coll_layout *leaving[MOST_RANKS], *arriving[MOST_RANKS];
    int *send = malloc(2 * side * columns * word), *receive = send + side * columns;
    CHECK(send, "no memory");
    for (int rank = 0; rank < world_size; rank++) {
        const ptrdiff_t offset = (ptrdiff_t)(rank * side * word);
        CHECK_EQUAL(coll_layout_create(offset, side * word, 1, counts, &row, &leaving[rank]),
                    COLL_OK);
        CHECK_EQUAL(coll_layout_create(offset, word, 2, counts, crosswise, &arriving[rank]),
                    COLL_OK);
    }
    for (size_t i = 0; i < side * columns; i++)
        send[i] = (int)(world_rank * side * columns + i);
    IN_FORM(alltoallw, send, leaving, receive, arriving);
    for (size_t i = 0; i < side * columns; i++)
        CHECK_EQUAL(receive[i], i % columns * columns + world_rank * side + i / columns);
    IN_FORM(alltoallw, send, NULL, send, leaving);
    for (size_t i = 0; i < side * columns; i++)
        CHECK_EQUAL(send[i], (i % columns / side * side + i / columns) * columns +
                                 world_rank * side + i % side);
    for (int rank = 0; rank < world_size; rank++) {
        coll_layout_free(leaving[rank]);
        coll_layout_free(arriving[rank]);
    }
    free(send);
}

static void refuse_bad_arguments(void)
{
    static char buffer[4 * MOST_RANKS];
    const size_t huge[] = {SIZE_MAX / 4, 8}, zeros[MOST_RANKS] = {0};
    coll_layout *layout = NULL;
    CHECK_EQUAL(coll_gather(buffer, buffer, 1, world_size, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_gather(NULL, buffer, 1, 0, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_scatter(buffer, buffer + 1, 2, world_rank, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_gatherv(buffer, 1, buffer, NULL, zeros, world_rank, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_scatterv(buffer, zeros, zeros, buffer, 1, world_rank, comm),
                COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_alltoallw(buffer, NULL, buffer, NULL, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_layout_create(0, 1, 2, huge, (ptrdiff_t[]){1, 1}, &layout), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_layout_create(0, 1, 1, NULL, NULL, &layout), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_layout_create(0, 1, -1, NULL, NULL, &layout), COLL_ERR_ARGUMENT);
}

int main(void)
{
    static const size_t sizes[] = {1, 8, 100, 3000, 300000}, sides[] = {1, 2, 5, 16, 130};
    test_begin(MPI_THREAD_SINGLE);
    CHECK_EQUAL(coll_comm_create(MPI_COMM_WORLD, &comm), COLL_OK);
    refuse_bad_arguments();
    const char *name = NULL;
    for (coll_op op = COLL_OP_GATHER; op <= COLL_OP_ALLTOALLW; op++)
        for (int index = 0; (name = coll_algorithm_name(op, index)); index++)
            for (int i = 0; i < 2 * LENGTH(sizes) && coll_comm_force(comm, op, name) == COLL_OK;
                 i++, calls++) {
                test_context("%s by %s, call %d", coll_op_name(op), name, calls);
                op == COLL_OP_ALLTOALLW ? transpose(sides[i / 2]) : run_rooted(op, sizes[i / 2]);
                CHECK(strcmp(coll_comm_last_algorithm(comm), name) == 0 ||
                          strcmp(name, "native") == 0,
                      "it ran %s", coll_comm_last_algorithm(comm));
            }
    coll_comm_free(comm);
    return test_end();
}
