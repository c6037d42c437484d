/* The three paths of an allgather through shared memory, with threads as ranks. */
#include "support/common.h"
#include "support/thread_node.h"

#include "shm/rings.h"

#include <unistd.h>

enum shape { EQUAL, UNEVEN, ONE_BLOCK, NO_BLOCK, SHAPES };
enum { MOST_RANKS = 8, MARGIN = 64, ORIGIN = 1000 };

static unsigned char byte_of(int from, int64_t offset, int call)
{
    return (unsigned char)(1 + (from * 31 + offset + offset / 251 + call * 7) % 255);
}

static int64_t block_size(enum shape shape, int64_t bytes, int rank, int ranks, int call)
{
    const int turn = (rank + call) % ranks;
    if (shape == UNEVEN)
        return turn == 1 ? 0 : bytes / (turn + 1);
    return shape == EQUAL || (shape == ONE_BLOCK && turn == 0) ? bytes : 0;
}

static void allgather(struct shm_node *node, enum node_path path, enum shape shape, int64_t bytes,
                      int call)
{
    int64_t starts[MOST_RANKS + 1] = {ORIGIN};
    for (int rank = 0; rank < node->size; rank++)
        starts[rank + 1] = starts[rank] + block_size(shape, bytes, rank, node->size, call);
    const int64_t own = starts[node->rank + 1] - starts[node->rank];
    const int64_t span = starts[node->size] - ORIGIN + 2 * MARGIN;
    unsigned char *memory = zeroed(span, 1), *apart = zeroed(own, 1), *output = memory + MARGIN;
    /* Each rank decides for itself whether it is in place. */
    unsigned char *input = (call + node->rank) % 3 ? apart : output + starts[node->rank] - ORIGIN;
    for (int64_t i = 0; i < own; i++)
        input[i] = byte_of(node->rank, i, call);

    shm_start_allgather(node, path, own ? input : NULL, output, bytes,
                        shape == EQUAL ? NULL : starts);
    while (!shm_advance(node))
        usleep(50);
    memset(apart, 0, own);

    int64_t wrong = 0;
    for (int from = 0; from < node->size; from++)
        for (int64_t i = 0; i < starts[from + 1] - starts[from]; i++)
            wrong += output[starts[from] - ORIGIN + i] != byte_of(from, i, call);
    for (int i = 0; i < MARGIN; i++)
        wrong += memory[i] || memory[span - 1 - i];
    rank_expect(!wrong, "path %d, shape %d, %" PRId64 " bytes: %" PRId64 " are wrong", path, shape,
                bytes, wrong);
    free(memory);
    free(apart);
}

enum single_copy { ALLOWED, NOT_ALLOWED, REFUSED_MIDWAY };

/* The paths take turns on one node, so each starts wherever another left the rings. The sizes lie
 * either side of a line and of a pass, and the last goes round the byte ring. */
static void gather_all_ways(const struct bootstrap *ranks, const void *context)
{
    static const int64_t sizes[] = {
        1,        LINE_PAYLOAD, LINE_PAYLOAD + 1, 256 * LINE_PAYLOAD + 1,
        64 * KIB, 64 * KIB + 1, 530 * KIB + 1};
    const enum single_copy single_copy = *(const enum single_copy *)context;
    struct shm_node *node =
        shm_open_node(ranks, (struct shm_limits){GIB, single_copy != NOT_ALLOWED});
    rank_expect(node, "no shared memory");
    if (!node)
        return;
    if (single_copy == REFUSED_MIDWAY && node->rank == 1)
        node->peers[0].lender.process = -1;
    int call = 0;
    FOR_EACH (int64_t, bytes, sizes)
        for (int shape = 0; shape < SHAPES; shape++)
            for (int path = single_copy == ALLOWED ? PATH_INLINE : PATH_SINGLE_COPY;
                 path <= PATH_TIMED; path++)
                allgather(node, path, shape, *bytes, call++);
    shm_close_node(node);
}

TestSuite(shm_allgather, .timeout = 150);

Test(shm_allgather, every_path_delivers_every_block)
{
    static const int counts[] = {1, 2, 3, 5};
    FOR_EACH (int, count, counts)
        run_ranks(*count, gather_all_ways, &(enum single_copy){ALLOWED});
}

Test(shm_allgather, works_without_the_single_copy)
{
    run_ranks(3, gather_all_ways, &(enum single_copy){NOT_ALLOWED});
}

Test(shm_allgather, all_start_over_if_one_copy_is_refused)
{
    run_ranks(3, gather_all_ways, &(enum single_copy){REFUSED_MIDWAY});
}
