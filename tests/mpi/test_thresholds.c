/* Wherever the choice of algorithm changes with the size, ranks that count the same ints in
 * different ways must still all make the same one. */
#include "support/api_workload.h"
#include "support/typed_call.h"

#include <stdio.h>

enum { MOST_INTS = 40000, CHOICE_TEXT = 128 };

static coll_comm *comm;

/* The root has one element of all the ints, exactly one rank has a stride, and the rest have ints.
 */
static void run(enum kind kind, int ints)
{
    static uint32_t calls;
    const int root = (int)(++calls % world_size);
    const struct test_call call = {kind, 1, root, calls % 4 == 0, EVEN, .seed = calls};
    test_context("%s of %d ints, call %u", kind_name(kind), ints, calls);
    struct typing typing = {MPI_INT, .per_group = ints};
    const int role = (world_rank + world_size - root) % world_size;
    if (role < 2) {
        MPI_Type_vector(role ? ints : 1, role ? 1 : ints, 2, MPI_INT, &typing.type);
        MPI_Type_commit(&typing.type);
        typing.per_group = 1;
    }
    typed_run(call, typing, typing);
    if (role < 2)
        MPI_Type_free(&typing.type);
}

static uint32_t choice_at(enum kind kind, int ints)
{
    coll_explanation *explanation = NULL;
    CHECK_OK(coll_comm_explain(comm, op_of(kind), ints * sizeof(int), &explanation));
    const coll_candidate *first = coll_explanation_candidate(explanation, 0);
    char text[CHOICE_TEXT];
    snprintf(text, sizeof text, "%s:%s", first->algorithm, first->parameters);
    coll_explanation_free(explanation);
    uint32_t hash = 0;
    for (const char *letter = text; *letter; letter++)
        hash = 31 * hash + *letter;
    return hash;
}

/* Bisects, and returns how many thresholds it found. */
static int test_between(enum kind kind, int low, int high)
{
    if (choice_at(kind, low) == choice_at(kind, high))
        return 0;
    if (high > low + 1)
        return test_between(kind, low, (low + high) / 2) +
               test_between(kind, (low + high) / 2, high);
    for (int ints = low; ints <= high + 1; ints++)
        run(kind, ints);
    return 1;
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    for (int kind = 0; kind < INTERCEPTED_KINDS; kind++) {
        const int thresholds = test_between(kind, 1, MOST_INTS);
        CHECK(thresholds > 0 || kind != BCAST, "a broadcast has no threshold");
        /* Paths have thresholds of their own: lines, passes and eager limits. */
        for (int ints = 14; ints <= MOST_INTS; ints = ints == 14 ? 256 : 8 * ints)
            for (int offset = -1; offset <= 1; offset++)
                run(kind, ints + offset);
    }
    coll_comm_free(comm);
    return test_end();
}
