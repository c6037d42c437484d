/* Every collective in every form, with seeded sizes and a typing of each rank's own. */
#include "support/any_call.h"
#include "support/expect.h"
#include "support/pattern.h"

#include <stdio.h>
#include <stdlib.h>

static void force(const char *equal, const char *varied)
{
    setenv("COLL_GATHER", equal, 1);
    setenv("COLL_SCATTER", equal, 1);
    setenv("COLL_GATHERV", varied, 1);
    setenv("COLL_SCATTERV", varied, 1);
    setenv("COLL_ALLTOALLW", varied, 1);
}

/* Returns whether the case is one of messages. */
static bool force_for_case(void)
{
    static const char *const cases[][2] = {{"shm-pipeline", "shm"},
                                           {"shm-single-copy", "shm"},
                                           {"direct", "direct"},
                                           {"knomial", "hypercube"},
                                           {"node-aware", "node-aware"}};
    for (int i = 0; i < LENGTH(cases); i++)
        if (test_case_is(cases[i][0])) {
            force(cases[i][0], cases[i][1]);
            return i >= 2;
        }
    return false;
}

static struct any_call call_at(int index, uint64_t *common, uint64_t *own)
{
    static const int row_words[] = {1, 2, 7, 300, 4500}, most_words[] = {4, 40, 400, 9000, 150000};
    struct any_call call = {index % ANY_KINDS, index / ANY_KINDS % ANY_FORMS, .seed = index,
                            .comm = MPI_COMM_WORLD};
    const int size = (int)draw(common, LENGTH(most_words));
    call.row_words = row_words[draw(common, size + 1)];
    call.rows = 1 + (int)draw(common, most_words[size] / call.row_words);
    call.root = (int)draw(common, world_size);
    call.in_place = draw(common, 3) == 0;
    call.send = draw(own, ANY_TYPINGS);
    call.receive = call.kind < ANY_REDUCE      ? draw(own, ANY_TYPINGS)
                   : call.form == ANY_BLOCKING ? draw(common, 2)
                                               : ADJOINING;
    return call;
}

/* The root's two buffers are the same pointer, but its own block is not in place. */
static void scatter_from_bottom(void)
{
    int words[ANY_MOST_RANKS + 1][3];
    MPI_Datatype types[2], pair;
    for (int i = 0; i <= world_size; i++)
        words[i][0] = words[i][2] = i < world_size && world_rank == 0 ? i : -1;
    for (int side = 0; side < 2; side++) {
        MPI_Aint places[2];
        MPI_Get_address(&words[side ? world_size : 0][0], &places[0]);
        MPI_Get_address(&words[side ? world_size : 0][2], &places[1]);
        MPI_Type_create_hindexed_block(2, 1, places, MPI_INT, &pair);
        MPI_Type_create_resized(pair, places[0], sizeof *words, &types[side]);
        MPI_Type_commit(&types[side]);
        MPI_Type_free(&pair);
    }
    MPI_Scatter(MPI_BOTTOM, 1, types[0], MPI_BOTTOM, 1, types[1], 0, MPI_COMM_WORLD);
    CHECK(words[world_size][0] == world_rank && words[world_size][2] == world_rank,
          "a wrong block");
    MPI_Type_free(&types[0]);
    MPI_Type_free(&types[1]);
    expect_calls("scatter", BY_COLL, 1);
}

/* Rank 0's two buffers are both null. It is the communicator's first call. */
static void exchange_nothing(void)
{
    int words[2];
    MPI_Alltoall(world_rank ? words : NULL, 0, MPI_INT, world_rank ? words + 1 : NULL, 0, MPI_INT,
                 MPI_COMM_WORLD);
}

int main(void)
{
    const bool by_messages = force_for_case();
    test_begin(MPI_THREAD_SINGLE);
    exchange_nothing();
    scatter_from_bottom();
    const bool serves_requests = test_node_count() == 1 && !by_messages;
    uint64_t common = world_size, own = pattern_seed(world_size, world_rank, 0);
    for (int i = 0; i < 8 * ANY_KINDS * ANY_FORMS; i++) {
        struct any_call call = call_at(i, &common, &own);
        /* The MPIs' own nonblocking collectives have faults, which are not the subject here. */
        call.form = serves_requests ? call.form : ANY_BLOCKING;
        any_run(call);
        expect_calls(any_operation(call.kind), BY_COLL, 1);
    }
    return test_end();
}
