/* Multicasts by every algorithm, to lists and to groups, alone and overlapping. */
#include "support/api_workload.h"
#include "support/board.h"
#include "support/pattern.h"

#include <string.h>

enum { KIB = 1024, OVERLAPPING = 24 };

static coll_comm *comm;
static uint64_t randomness = 1;

static struct test_call draw_multicast(size_t bytes)
{
    struct test_call call = call_draw(&randomness, MULTICAST, world_size, 1);
    call.bytes = bytes;
    return call;
}

/* Some members pass a group, and the others a list. */
static void create(struct api_call *self, struct test_call call, enum form form)
{
    api_create(self, comm, call, form);
    int ranks[MOST_RANKS];
    const int count = list_members(&call, world_rank, world_size, ranks);
    if (is_member(&call, world_rank) && (call.seed / 4 + world_rank) % 3 == 0)
        CHECK_OK(coll_group_create(ranks, count, comm, &self->group));
    memset(ranks, -1, sizeof ranks);
}

static void destroy(struct api_call *self)
{
    api_free(self);
    coll_group_free(self->group);
}

static bool can_single_copy;

static bool applies_to_group(const char *name, const struct test_call *call)
{
    uint32_t nodes = 0;
    int ranks = 0;
    for (int rank = 0; rank < world_size; rank++)
        if (is_member(call, rank)) {
            nodes |= 1U << test_node_of(rank);
            ranks++;
        }
    const bool needs_every_node = strstr(name, "torus") || strstr(name, "box");
    return algorithm_applies(name, __builtin_popcount(nodes), ranks, can_single_copy) &&
           (!needs_every_node || __builtin_popcount(nodes) == test_node_count());
}

static void test_forced(const char *forced)
{
    const size_t sizes[] = {1, 1001, 8 * KIB + 1, 100 * KIB + 3};
    for (int i = 0; i < 2 * LENGTH(sizes); i++) {
        struct test_call call = draw_multicast(sizes[i / 2]);
        if (i % 4 == 1)
            call.members = 0;
        call_set_context(&call, forced);
        struct api_call self;
        create(&self, call, i % FORMS);
        for (int run = 0; run <= (self.form == PERSISTENT); run++) {
            api_start(&self);
            api_finish(&self);
        }
        destroy(&self);
        if (is_member(&call, world_rank) && applies_to_group(forced, &call))
            check_last_algorithm(comm, forced);
    }
}

static void test_algorithms(void)
{
    const char *name = NULL;
    can_single_copy = coll_comm_force(comm, COLL_OP_BCAST, "shm-single-copy") == COLL_OK;
    CHECK_OK(coll_comm_force(comm, COLL_OP_BCAST, NULL));
    for (int i = 0; (name = coll_algorithm_name(COLL_OP_MULTICAST, i)); i++) {
        test_context("forcing %s", name);
        const bool applies =
            algorithm_applies(name, test_node_count(), world_size, can_single_copy);
        CHECK_STATUS(coll_comm_force(comm, COLL_OP_MULTICAST, name),
                     applies ? COLL_OK : COLL_ERR_UNSUPPORTED);
        if (applies)
            test_forced(name);
    }
    CHECK_OK(coll_comm_force(comm, COLL_OP_MULTICAST, "chain:segment=3000,window=3"));
    test_forced("chain");

    /* A group has only some of a node's ranks, so it must keep out of their shared memory. */
    if (coll_comm_force(comm, COLL_OP_MULTICAST, "two-level:within=shm-pipeline") == COLL_OK)
        for (int i = 0; i < 8; i++)
            api_run(comm, draw_multicast(5000), BLOCKING);
    CHECK_OK(coll_comm_force(comm, COLL_OP_MULTICAST, NULL));
}

/* With tags of their own, ranks start them in different orders. With one tag, the sizes are equal,
 * so only the order keeps the contents apart, and some calls block while earlier ones are pending.
 */
static void test_overlapping(bool one_tag, size_t bytes)
{
    test_context("overlapping multicasts of %zu bytes, one tag: %d", bytes, one_tag);
    static struct api_call calls[OVERLAPPING];
    for (int i = 0; i < OVERLAPPING; i++) {
        struct test_call call = draw_multicast(bytes);
        call.tag = one_tag ? COLL_MAX_TAG : i;
        create(&calls[i], call, one_tag && i % 5 == 4 ? BLOCKING : NONBLOCKING + i % 2);
    }
    for (int i = 0; i < OVERLAPPING; i++)
        api_start(&calls[one_tag ? i : (world_rank % 2 ? 5 * i + world_rank : i) % OVERLAPPING]);
    api_run(comm, (struct test_call){.kind = ALLTOALL, .bytes = 100}, BLOCKING);
    for (int i = OVERLAPPING - 1; i >= 0; i--)
        api_finish(&calls[(i + 7 * world_rank) % OVERLAPPING]);
    for (int i = 0; i < OVERLAPPING; i++)
        destroy(&calls[i]);
}

static void test_others_take_no_part(void)
{
    test_context("a multicast while the other ranks are outside MPI");
    const struct test_call call = {
        .kind = MULTICAST, .bytes = 100 * KIB, .members = 1 | 1U << (world_size - 1)};
    board_meet();
    api_run(comm, call, BLOCKING);
    board_meet();
}

static void test_bcast_to_nodes(size_t bytes, int root)
{
    test_context("a broadcast of %zu bytes from %d to each node", bytes, root);
    int leader = 0;
    while (test_node_of(leader) != test_node_of(world_rank))
        leader++;
    CHECK_EQUAL(coll_comm_node_leader(comm, test_node_of(world_rank)), leader);
    const bool served = world_rank == leader && test_node_of(root) != test_node_of(world_rank);
    const bool takes_part = served || world_rank == root;
    const uint32_t seed = pattern_seed((int)bytes, root, 0), own = seed + 1 + world_rank;
    unsigned char *buffer = guarded_alloc(bytes);
    pattern_fill(buffer, bytes, world_rank == root ? seed : own);
    CHECK_OK(coll_bcast_nodes(takes_part || root % 2 ? buffer : NULL, bytes, root, comm));
    pattern_check(buffer, bytes, takes_part ? seed : own);
    guarded_free(buffer, bytes);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    board_open();
    declare_torus(test_node_count());
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    test_algorithms();
    for (size_t bytes = 0; bytes < 200 * KIB; bytes = 300 * bytes + 200) {
        test_overlapping(false, bytes);
        test_overlapping(true, bytes);
        for (int root = 0; root < world_size; root++) {
            test_bcast_to_nodes(bytes, root);
            checked_bcast(comm, bytes, world_size - 1 - root);
        }
    }
    test_others_take_no_part();
    coll_comm_free(comm);
    return test_end();
}
