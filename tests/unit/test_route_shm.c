/* Alltoallv through shared memory, with threads as ranks. */
#include "support/common.h"
#include "support/thread_node.h"

#include "shm/rings.h"
#include "sweep/script.h"

#include <unistd.h>

struct trial {
    size_t longest;
    int64_t lent_from;
    bool refused; /* the kernel refuses one rank's copies */
};

static void run_to_end(struct shm_node *node)
{
    while (!shm_advance(node))
        usleep(50);
}

static struct shm_node *open_node(const struct bootstrap *ranks)
{
    struct shm_node *node = shm_open_node(ranks, (struct shm_limits){GIB, true});
    if (!node)
        abort();
    return node;
}

/* The broadcasts leave the rings at odd positions. */
static void call_often(const struct bootstrap *ranks, const void *context)
{
    const struct trial *trial = context;
    struct shm_node *node = open_node(ranks);
    for (int peer = 0; trial->refused && node->rank == 1 && peer < node->size; peer++)
        node->peers[peer].lender.process = -1;
    for (int call = 0; call < 4 * HABIT_COUNT; call++) {
        const struct script script = {call, node->size, call % HABIT_COUNT,
                                      trial->longest >> call % 3};
        struct scripted_blocks scripted;
        if (!scripted_blocks_create(&scripted, script, node->rank, false))
            abort();
        shm_start_alltoallv(node, &scripted.blocks, trial->lent_from);
        run_to_end(node);
        rank_expect(scripted_blocks_arrived(&scripted) && shm_mismatch(node).source < 0,
                    "call %d goes wrong on rank %d", call, node->rank);
        scripted_blocks_destroy(&scripted);

        unsigned char data[3000] = {[sizeof data - 1] = node->rank == 0};
        shm_start_bcast(node, call % 2 ? PATH_INLINE : PATH_PIPELINE, data, sizeof data, 0);
        run_to_end(node);
        rank_expect(data[sizeof data - 1] == 1, "the broadcast after call %d goes wrong", call);
    }
    shm_close_node(node);
}

Test(shm_alltoallv, blocks_arrive_on_every_path)
{
    static const int sizes[] = {1, 2, 3, 5, 8};
    FOR_EACH (int, size, sizes) {
        run_ranks(*size, call_often, &(struct trial){900, INT64_MAX, false});
        run_ranks(*size, call_often, &(struct trial){MIB / *size, INT64_MAX, false});
        run_ranks(*size, call_often, &(struct trial){MIB / *size, 100 * KIB, false});
    }
    run_ranks(70, call_often, &(struct trial){2 * KIB, KIB, false});
}

Test(shm_alltoallv, a_refused_copy_starts_all_over)
{
    run_ranks(3, call_often, &(struct trial){200 * KIB, 4 * KIB, true});
}

/* Rank 0 sends rank 1 more than it expects. Rank 1 sends rank 0 less. */
static void disagree(const struct bootstrap *ranks, const void *context)
{
    const size_t *sizes = context, offsets[2] = {0};
    struct shm_node *node = open_node(ranks);
    const int peer = 1 - node->rank;
    size_t sent[2] = {0}, expected[2] = {0};
    sent[peer] = expected[peer] = sizes[node->rank];
    unsigned char *send = zeroed(sizes[0], 1), *receive = zeroed(sizes[0], 1);
    memset(send, 1, sizes[0]);
    shm_start_alltoallv(node, &(struct blocks){send, sent, offsets, receive, expected, offsets},
                        100 * KIB);
    run_to_end(node);
    const struct mismatch found = shm_mismatch(node);
    rank_expect(found.source == peer && (size_t)found.bytes == sizes[peer],
                "no mismatch was found");
    rank_expect(!memchr(receive, 1, sizes[0]), "a block of the wrong size was written");
    free(send);
    free(receive);
    shm_close_node(node);
}

Test(shm_alltoallv, a_block_of_the_wrong_size_is_left_out)
{
    static const size_t sizes[] = {200000, 90000, 5000, 500, 8, 0};
    for (int more = 0; more < COUNT_OF(sizes); more++)
        for (int less = more + 1; less < COUNT_OF(sizes); less++)
            run_ranks(2, disagree, (size_t[]){sizes[more], sizes[less]});
}
