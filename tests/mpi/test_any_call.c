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

int main(void)
{
    const bool by_messages = force_for_case();
    test_begin(MPI_THREAD_SINGLE);
    const bool serves_requests = test_node_count() == 1 && !by_messages;
    uint64_t common = world_size, own = pattern_seed(world_size, world_rank, 0);
    for (int i = 0; i < 12 * ANY_KINDS * ANY_FORMS; i++) {
        struct any_call call = call_at(i, &common, &own);
        /* The MPIs' own nonblocking collectives have faults, which are not the subject here. */
        call.form = serves_requests ? call.form : ANY_BLOCKING;
        any_run(call);
        expect_calls(any_operation(call.kind), BY_COLL, 1);
    }
    return test_end();
}
