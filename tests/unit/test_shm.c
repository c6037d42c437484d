/* Transfers through shared memory, with threads as ranks. */
#include "support/common.h"
#include "support/thread_node.h"

#include "shm/rings.h"

#include <unistd.h>

struct trial {
    bool single_copy, relays;
    int64_t longest; /* buffer */
};

static unsigned char byte_of(int from, int to, int64_t offset, int call)
{
    return (unsigned char)(from * 31 + to * 101 + offset + offset / 251 + call * 7);
}

/* Sleeps, because a rank that only yields starves its peers on a busy machine. */
static void finish(struct shm_node *node)
{
    while (!shm_advance(node))
        usleep(50);
}

static void bcast(struct shm_node *node, enum node_path path, int64_t bytes, int call)
{
    const int root = call * 7 % node->size;
    unsigned char *data = zeroed(bytes, 1);
    for (int64_t i = 0; i < bytes && node->rank == root; i++)
        data[i] = byte_of(root, 0, i, call);
    shm_start_bcast(node, path, data, bytes, root);
    finish(node);
    int64_t good = 0;
    while (good < bytes && data[good] == byte_of(root, 0, good, call))
        good++;
    rank_expect(good == bytes && !data[bytes], "bcast, path %d: byte %" PRId64 " of %" PRId64, path,
                good, bytes);
    free(data);
}

static void alltoall(struct shm_node *node, enum node_path path, int64_t block, int call,
                     bool in_place)
{
    const int64_t bytes = block * node->size;
    unsigned char *input = zeroed(bytes, 1), *spare = zeroed(bytes, 1);
    unsigned char *output = in_place ? input : spare;
    for (int to = 0; to < node->size; to++)
        for (int64_t i = 0; i < block; i++)
            input[to * block + i] = byte_of(node->rank, to, i, call);
    shm_start_alltoall(node, path, input, output, block);
    finish(node);
    int64_t wrong = output[bytes];
    for (int from = 0; from < node->size; from++)
        for (int64_t i = 0; i < block; i++)
            wrong += output[from * block + i] != byte_of(from, node->rank, i, call);
    rank_expect(!wrong, "alltoall, path %d: %" PRId64 " wrong of %" PRId64, path, wrong, bytes);
    free(input);
    free(spare);
}

/* The paths take turns on one node, so each starts wherever another left the rings. */
static void transfer_all_ways(const struct bootstrap *ranks, const void *context)
{
    static const int64_t sizes[] = {1,           LINE_PAYLOAD, LINE_PAYLOAD + 1,
                                    8 * KIB + 1, 70001,        MIB + 65};
    const struct trial *trial = context;
    struct shm_node *node = shm_open_node(ranks, (struct shm_limits){GIB, trial->single_copy});
    rank_expect(node, "no shared memory");
    if (!node)
        return;
    rank_expect(node->area_bytes <= 2 * MIB, "a rank takes %" PRId64 " bytes", node->area_bytes);
    rank_expect(trial->single_copy || !shm_has_single_copy(node), "single copy was not allowed");
    const bool relays = node->rank != 0 && node->peers[0].role.serves;
    rank_expect(ranks->all_agree(ranks->context, !relays) != trial->relays, "relays: not %d",
                trial->relays);
    int call = 0;
    FOR_EACH (int64_t, bytes, sizes)
        for (int path = PATH_INLINE; path <= PATH_TIMED && *bytes <= trial->longest; path++) {
            const int64_t block = min64(*bytes, trial->longest / node->size);
            bcast(node, path, *bytes, call++);
            alltoall(node, path, block, call++, false);
            alltoall(node, path, block, call++, true);
        }
    shm_close_node(node);
}

static void pretend_one_cache(void)
{
    setenv("HWLOC_SYNTHETIC", "package:1 l3:1 core:4 pu:1", 1);
}

TestSuite(shm, .init = pretend_one_cache, .timeout = 150);

Test(shm, every_path_delivers_every_byte)
{
    static const int counts[] = {1, 2, 3, 5};
    FOR_EACH (int, count, counts)
        run_ranks(*count, transfer_all_ways, &(struct trial){true, false, 2 * MIB});
}

Test(shm, works_without_the_single_copy)
{
    run_ranks(3, transfer_all_ways, &(struct trial){false, false, 100000});
}

Test(shm, relays_on_a_many_core_node)
{
    setenv("HWLOC_SYNTHETIC", MANY_CORE_MACHINE, 1);
    run_ranks(9, transfer_all_ways, &(struct trial){true, true, 2 * MIB});
    run_ranks(48, transfer_all_ways, &(struct trial){true, true, 100000});
}

/* A cap of 2 MiB for each rank must do, and must be free again after each node. */
static void open_within_bound(const struct bootstrap *ranks, const void *context)
{
    (void)context;
    for (int i = 0; i < 3; i++) {
        struct shm_node *node =
            shm_open_node(ranks, (struct shm_limits){2 * MIB * ranks->size, false});
        rank_expect(node && node->area_bytes <= 2 * MIB, "node %d is over the bound", i);
        shm_close_node(node);
        ranks->all_agree(ranks->context, true);
    }
}

Test(shm, takes_at_most_2_mib_for_each_rank)
{
    run_ranks(16, open_within_bound, NULL);
    run_ranks(EVERY_COUNT_TO, open_within_bound, NULL);
}

static void open_with_one_poor_rank(const struct bootstrap *ranks, const void *context)
{
    (void)context;
    struct shm_node *node =
        shm_open_node(ranks, (struct shm_limits){ranks->rank == 1 ? KIB : GIB, true});
    rank_expect(!node, "rank %d went on alone", ranks->rank);
    node = shm_open_node(ranks, (struct shm_limits){GIB, ranks->rank != 1});
    rank_expect(node && !shm_has_single_copy(node), "rank %d kept the single copy", ranks->rank);
    shm_close_node(node);
}

Test(shm, what_one_rank_cannot_do_none_does)
{
    run_ranks(3, open_with_one_poor_rank, NULL);
}
