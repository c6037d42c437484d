/* Maps one segment for a node's ranks, and finds out what they may do to each other.
 *
 * The segment is System V's: it needs no room in /dev/shm and no descriptor, only its owner's user
 * may attach it, and once marked as removed it goes with its last process, however that ends. */
#include "shm/rings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <unistd.h>

enum { MAX_RANKS = 2048, LINES_PER_PEER = 8 };

/* What each rank tells the others. */
struct card {
    uint64_t identity, identity_address, probe_address;
    int process, segment;
    struct seat seat;
};

static _Atomic int64_t contributed_bytes;
static _Thread_local char obstacle[128];

/* Returns false. `error` is an errno, or 0. */
static bool obstructed(const char *cause, int error)
{
    snprintf(obstacle, sizeof obstacle, "%s%s%s", cause, error ? ": " : "",
             error ? strerror(error) : "");
    return false;
}

static int64_t power_of_two_within(int64_t wanted, int64_t least, int64_t most)
{
    return min64(most, max64(least, (int64_t)1 << bit_length(wanted - 1)));
}

/* Small rings stay in the cache. More ranks need more room for an all-to-all's pass. */
static void size_rings(struct shm_node *node)
{
    node->capacity[LINE_RING] =
        power_of_two_within((int64_t)LINES_PER_PEER * node->size, 512, 4 * (int64_t)MAX_RANKS);
    node->capacity[BYTE_RING] = power_of_two_within(64 * KIB * node->size, 256 * KIB, MIB);
    const uint64_t bytes =
        sizeof(struct area) + node->capacity[LINE_RING] * LINE_BYTES + node->capacity[BYTE_RING];
    node->area_bytes = round_up((int64_t)bytes, sysconf(_SC_PAGESIZE));
}

static struct shm_node *create_node(const struct bootstrap *ranks, int64_t limit)
{
    struct shm_node *node = calloc(1, sizeof *node + ranks->size * sizeof *node->peers);
    if (!node)
        return NULL;
    node->rank = ranks->rank;
    node->size = ranks->size;
    size_rings(node);
    const int64_t before = atomic_fetch_add(&contributed_bytes, node->area_bytes);
    if (before + node->area_bytes > limit)
        obstructed("it would exceed COLL_SHM_LIMIT", 0);
    else if (node->size > MAX_RANKS)
        obstructed("the node has too many ranks", 0);
    else if (getrandom(&node->identity, sizeof node->identity, 0) != sizeof node->identity)
        obstructed("getrandom failed", errno);
    else
        return node;
    shm_close_node(node);
    return NULL;
}

static bool attach(struct shm_node *node, int segment)
{
    void *address = shmat(segment, NULL, 0);
    node->segment = (intptr_t)address == -1 ? NULL : address;
    return node->segment || obstructed("shmat failed", errno);
}

/* The first line's payload holds the creator's identity until the first transfer. */
static unsigned char *signature(const struct shm_node *node)
{
    return ((struct area *)node->segment)->lines[0].payload;
}

/* Returns the segment's id, or -1. */
static int create_segment(struct shm_node *node)
{
    const int segment = shmget(IPC_PRIVATE, node->area_bytes * node->size, IPC_CREAT | 0600);
    if (segment < 0) {
        obstructed("shmget failed", errno);
        return -1;
    }
    if (attach(node, segment))
        memcpy(signature(node), &node->identity, sizeof node->identity);
    shmctl(segment, IPC_RMID, NULL);
    return node->segment ? segment : -1;
}

/* In another container, the id may name another segment. */
static bool join_segment(struct shm_node *node, const struct card *creator)
{
    struct shmid_ds about;
    static const char unseen[] = "it cannot see its node's segment, as from another container";
    if (shmctl(creator->segment, IPC_STAT, &about) != 0 ||
        about.shm_segsz != (size_t)node->area_bytes * node->size)
        return obstructed(unseen, 0);
    return attach(node, creator->segment) &&
           (memcmp(signature(node), &creator->identity, sizeof creator->identity) == 0 ||
            obstructed(unseen, 0));
}

static void meet_peers(struct shm_node *node, const struct card *cards, struct seat *seats)
{
    for (int i = 0; i < node->size; i++)
        seats[i] = cards[i].seat;
    for (int i = 0; i < node->size; i++) {
        struct peer *peer = &node->peers[i];
        peer->area = (struct area *)((char *)node->segment + i * node->area_bytes);
        peer->bytes = (unsigned char *)&peer->area->lines[node->capacity[LINE_RING]];
        peer->role = hierarchy_role(seats, node->size, i, node->rank);
    }
    node->mine = node->peers[node->rank].area;
    /* The first touch puts a page on this rank's NUMA node, so it must not be a reader's. */
    for (uint64_t i = 0; i < node->capacity[LINE_RING]; i++)
        atomic_store_explicit(&node->mine->lines[i].stamp, 0, memory_order_relaxed);
    memset(node->peers[node->rank].bytes, 0, node->capacity[BYTE_RING]);
}

/* In another container, a process id may name another process: none is written to before it has
 * shown the peer's random identity. */
static bool can_reach_peers(const struct shm_node *node, const struct card *cards)
{
    for (int i = 0; i < node->size; i++) {
        uint64_t shown = 0;
        if (i == node->rank)
            continue;
        if (!copy_from_process(cards[i].process, cards[i].identity_address, &shown, sizeof shown))
            return obstructed("process_vm_readv failed", errno);
        if (shown != cards[i].identity)
            return obstructed("a peer's process id names another process, as in a container", 0);
        if (!copy_to_process(cards[i].process, cards[i].probe_address, &shown, sizeof shown))
            return obstructed("process_vm_writev failed", errno);
    }
    return true;
}

static bool connect_ranks(struct shm_node *node, const struct bootstrap *ranks, bool single_copy,
                          struct card *cards, struct seat *seats)
{
    struct card mine;
    memset(&mine, 0, sizeof mine);
    mine.identity = node->identity;
    mine.identity_address = (uintptr_t)&node->identity;
    mine.probe_address = (uintptr_t)&node->probe_target;
    mine.process = getpid();
    mine.segment = node->rank == 0 ? create_segment(node) : -1;
    /* Two ranks have nobody to relay for, and loading hwloc takes milliseconds. */
    if (node->size > 2)
        mine.seat = hierarchy_seat(node->rank, node->size);

    const bool joined = ranks->allgather(ranks->context, &mine, cards, sizeof mine) &&
                        cards[0].segment >= 0 && (node->rank == 0 || join_segment(node, &cards[0]));
    if (joined)
        meet_peers(node, cards, seats);
    if (!ranks->all_agree(ranks->context, joined))
        return false;
    const bool can_copy =
        single_copy ? can_reach_peers(node, cards) : obstructed("COLL_SINGLE_COPY is off", 0);
    node->single_copy = ranks->all_agree(ranks->context, can_copy);
    for (int i = 0; node->single_copy && i < node->size; i++)
        node->peers[i].lender.process = cards[i].process;
    return true;
}

struct shm_node *shm_open_node(const struct bootstrap *ranks, struct shm_limits limits)
{
    obstacle[0] = '\0';
    struct shm_node *node = create_node(ranks, limits.process_bytes);
    struct card *cards = calloc(ranks->size, sizeof *cards);
    struct seat *seats = calloc(ranks->size, sizeof *seats);
    const bool ready = node && cards && seats;
    if (!ranks->all_agree(ranks->context, ready) || !ready ||
        !connect_ranks(node, ranks, limits.single_copy, cards, seats)) {
        shm_close_node(node);
        node = NULL;
    }
    free(cards);
    free(seats);
    return node;
}

void shm_close_node(struct shm_node *node)
{
    if (!node)
        return;
    for (int i = 0; i < node->size; i++)
        lender_destroy(&node->peers[i].lender);
    if (node->segment)
        shmdt(node->segment);
    atomic_fetch_sub(&contributed_bytes, node->area_bytes);
    free(node);
}

bool shm_has_single_copy(const struct shm_node *node)
{
    return node->single_copy;
}

const char *shm_obstacle(void)
{
    return obstacle;
}
