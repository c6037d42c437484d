/* A schedule is round-optimal if each vertex gets a phase's worth of new blocks in every phase,
 * each from a vertex that holds it by then. */
#include "support/common.h"

#include "topo/circulant.h"

static bool holds_before(const struct circulant *graph, int vertex, int round, int block)
{
    if (vertex == 0)
        return block <= round;
    int receives[CIRCULANT_MAX_PHASE];
    circulant_receives(graph, vertex, receives);
    for (int k = 0; k < graph->length; k++)
        if (receives[k] - graph->length == block || (k < round && receives[k] == block))
            return true;
    return false;
}

static void check_vertex(const struct circulant *graph, int vertex)
{
    const int length = graph->length;
    int receives[CIRCULANT_MAX_PHASE], current = 0;
    uint64_t seen = 0;
    circulant_receives(graph, vertex, receives);
    for (int k = 0; k < length; k++) {
        cr_assert(receives[k] >= -length && receives[k] < length);
        current += receives[k] >= 0;
        seen |= UINT64_C(1) << (receives[k] + length) % length;
        const int from = (int)(((int64_t)vertex + graph->size - graph->skip[k]) % graph->size);
        cr_assert(holds_before(graph, from, k, receives[k]), "size %d, vertex %d, round %d",
                  graph->size, vertex, k);
    }
    cr_assert_eq(current, 1);
    cr_assert_eq(seen, (UINT64_C(1) << length) - 1);
}

Test(circulant, every_vertex_gets_a_new_block_in_every_round)
{
    struct circulant graph;
    for (int size = 1; size <= 4100; size += size < EVERY_COUNT_TO ? 1 : size / 3) {
        circulant_init(&graph, size);
        cr_assert_eq(graph.length, bit_length(size - 1));
        for (int vertex = 1; vertex < size; vertex++)
            check_vertex(&graph, vertex);
    }
}

Test(circulant, so_do_samples_of_large_graphs)
{
    static const int sizes[] = {65535, 65536, 65537, 99991, 100000, (1 << 30) + 1, INT_MAX};
    uint64_t random = 1;
    struct circulant graph;
    FOR_EACH (int, size, sizes) {
        circulant_init(&graph, *size);
        for (int i = 1; i <= 200; i++) {
            check_vertex(&graph, i);
            check_vertex(&graph, *size - i);
            check_vertex(&graph, 1 + random_int(&random, *size - 1));
        }
    }
}
