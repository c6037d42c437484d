/* Fits the model of MPI's messages, within a node and between nodes. */
#include "tune/timing.h"
#include "tune/tune.h"

#include "topo/tree.h"

enum { TAG_DATA, TAG_SIGNAL, BURST = 16, MAX_TARGETS = 2 * TORUS_MAX_DIMENSIONS };
#define MAX_EAGER MIB
#define LONG_ENOUGH (INT64_C(10) * 1000 * 1000 * 1000) /* 10 ms */

struct pair {
    struct tuner *tuner;
    MPI_Comm comm; /* MPI_COMM_NULL on the other ranks */
    int rank;
};

static struct pair pair_up(struct tuner *tuner, int first, int second)
{
    const int rank = tuner->comm->rank;
    return (struct pair){tuner, subset_of_world(rank == first || rank == second, first),
                         rank != first};
}

static void wait_all(MPI_Request *requests, int count)
{
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static double ping_pong(void *context, int64_t bytes, int repeats)
{
    const struct pair *pair = context;
    unsigned char *data = pair->tuner->send;
    double start = 0;
    /* The first two crossings only bring the ranks into step. */
    for (int i = -2; i < repeats; i++) {
        const int size = i < 0 ? 0 : (int)bytes;
        if (i == 0)
            start = MPI_Wtime();
        if ((i & 1) == pair->rank)
            MPI_Send(data, size, MPI_BYTE, !pair->rank, TAG_DATA, pair->comm);
        else
            MPI_Recv(data, size, MPI_BYTE, !pair->rank, TAG_DATA, pair->comm, MPI_STATUS_IGNORE);
    }
    return pair->rank == 0 ? MPI_Wtime() - start : 0;
}

/* The sender's time to start one message of a burst. */
static double start_sends(void *context, int64_t bytes, int repeats)
{
    const struct pair *pair = context;
    MPI_Request requests[BURST];
    double seconds = 0;
    for (int i = 0; i < min_int(repeats, 100); i++) {
        for (int m = 0; m < BURST && pair->rank == 1; m++)
            MPI_Irecv(pair->tuner->receive + m * bytes, (int)bytes, MPI_BYTE, 0, TAG_DATA,
                      pair->comm, &requests[m]);
        MPI_Barrier(pair->comm);
        const double start = MPI_Wtime();
        for (int m = 0; m < BURST && pair->rank == 0; m++)
            MPI_Isend(pair->tuner->send, (int)bytes, MPI_BYTE, 1, TAG_DATA, pair->comm,
                      &requests[m]);
        seconds += pair->rank == 0 ? MPI_Wtime() - start : 0;
        wait_all(requests, BURST);
    }
    return seconds / BURST * repeats / min_int(repeats, 100);
}

/* An eager send completes though its receive has not been posted. Each exchange of signals gives
 * it a round trip to do so. */
static bool is_eager(const struct pair *pair, int bytes)
{
    MPI_Request send = MPI_REQUEST_NULL;
    int complete = 0, theirs = 0;
    if (pair->rank == 0)
        MPI_Isend(pair->tuner->send, bytes, MPI_BYTE, 1, TAG_DATA, pair->comm, &send);
    for (int i = 0; i < 8 && !complete && !theirs; i++) {
        if (pair->rank == 0)
            MPI_Test(&send, &complete, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&complete, 1, MPI_INT, !pair->rank, TAG_SIGNAL, &theirs, 1, MPI_INT,
                     !pair->rank, TAG_SIGNAL, pair->comm, MPI_STATUS_IGNORE);
    }
    if (pair->rank == 1)
        MPI_Recv(pair->tuner->receive, bytes, MPI_BYTE, 0, TAG_DATA, pair->comm, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    return complete || theirs;
}

static int64_t find_eager_limit(const struct pair *pair)
{
    int low = 0, high = 1;
    for (; high < MAX_EAGER && is_eager(pair, high); high *= 2)
        low = high;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(is_eager(pair, middle) ? &low : &high) = middle;
    }
    return high;
}

static void fit_link(struct pair *pair, struct link *link)
{
    link->eager_limit = find_eager_limit(pair);
    const int64_t shortest = max64(link->eager_limit, 2), eager = shortest - 1;
    const int64_t tiny_time = time_action(pair->comm, ping_pong, pair, 1);
    const int64_t eager_time = time_action(pair->comm, ping_pong, pair, eager);
    const int64_t shortest_time = time_action(pair->comm, ping_pong, pair, shortest);
    int64_t longest = shortest, longest_time = 0;
    while (longest < 4 * MIB && longest_time < LONG_ENOUGH) {
        longest = min64(8 * longest, 4 * MIB);
        longest_time = time_action(pair->comm, ping_pong, pair, longest);
    }
    link->bandwidth = fit_rate(longest - shortest, longest_time - shortest_time, longest_time);

    link->overhead = min64(time_action(pair->comm, start_sends, pair, 1), tiny_time / 2);
    link->latency = tiny_time - 2 * link->overhead;
    if (link->bandwidth == FIT_FAILED) {
        link->eager_copy = link->rendezvous_overhead = link->rendezvous_latency = FIT_FAILED;
        return;
    }
    const int64_t copying = eager_time - tiny_time - time_at_rate(eager, link->bandwidth);
    link->eager_copy = fit_rate(2 * eager, copying, eager_time);
    const int64_t fixed = max64(shortest_time - time_at_rate(shortest, link->bandwidth), tiny_time);
    link->rendezvous_overhead =
        min64(time_action(pair->comm, start_sends, pair, shortest), fixed / 2);
    link->rendezvous_latency = fixed - 2 * link->rendezvous_overhead;
}

static void measure_pair(struct tuner *tuner, int first, int second, struct link *link)
{
    struct pair pair = pair_up(tuner, first, second);
    if (pair.comm != MPI_COMM_NULL) {
        fit_link(&pair, link);
        MPI_Comm_free(&pair.comm);
    }
    share_machine(tuner, first);
}

/* All ranks of one node send at once. */
struct flood {
    struct tuner *tuner;
    int node, targets; /* for each of them */
    int (*target)(const struct flood *, int slot, int index);
};

static double flood_once(void *context, int64_t bytes, int repeats)
{
    const struct flood *flood = context;
    const struct tuner *tuner = flood->tuner;
    const int rank = tuner->comm->rank, capacity = (int)(TUNE_BUFFER_BYTES / bytes);
    MPI_Request requests[TUNE_BUFFER_BYTES / (64 * KIB) + MAX_TARGETS];
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++) {
        int posted = 0, received = 0;
        for (int slot = 0; slot < node_size(tuner->map, flood->node); slot++)
            for (int t = 0; t < flood->targets; t++) {
                const int from = node_member(tuner->map, flood->node, slot);
                const int to = flood->target(flood, slot, t);
                if (rank == to && received == capacity) {
                    wait_all(requests, posted);
                    posted = received = 0;
                }
                if (rank == to)
                    MPI_Irecv(tuner->receive + received++ * bytes, (int)bytes, MPI_BYTE, from,
                              TAG_DATA, MPI_COMM_WORLD, &requests[posted++]);
                if (rank == from)
                    MPI_Issend(tuner->send, (int)bytes, MPI_BYTE, to, TAG_DATA, MPI_COMM_WORLD,
                               &requests[posted++]);
            }
        wait_all(requests, posted);
    }
    return rank == node_member(tuner->map, flood->node, 0) ? MPI_Wtime() - start : 0;
}

static void measure_flood(struct flood flood, struct link *link)
{
    const int64_t flows = (int64_t)node_size(flood.tuner->map, flood.node) * flood.targets;
    const int64_t bytes = max64(64 * KIB, min64(2 * MIB, link->bandwidth / 50 / flows));
    const int64_t time = time_action(MPI_COMM_WORLD, flood_once, &flood, bytes);
    link->node_bandwidth = max64(
        link->bandwidth, rate_of(flows * bytes, max64(time - link->rendezvous_latency, time / 2)));
}

static int next_on_node(const struct flood *flood, int slot, int index)
{
    const struct node_map *map = flood->tuner->map;
    return node_member(map, flood->node, ring_ahead(slot, 1 + index, node_size(map, flood->node)));
}

void measure_node(struct tuner *tuner)
{
    int first = 0, second = 0;
    pair_within_node(tuner, &first, &second);
    if (first == second)
        return;
    struct link *link = &tuner->profile->machine.node;
    measure_pair(tuner, first, second, link);
    measure_flood((struct flood){tuner, tuner->map->node_of[first], 1, next_on_node}, link);
}

static const struct grid *torus_of(const struct tuner *tuner)
{
    const struct grid *torus = &tuner->profile->machine.torus;
    return torus->dimensions && torus->size == tuner->map->nodes ? torus : NULL;
}

/* The neighbours of node 0: on a torus one for each link, and otherwise the next nodes. */
static int on_other_node(const struct flood *flood, int slot, int index)
{
    const struct node_map *map = flood->tuner->map;
    const struct grid *torus = torus_of(flood->tuner);
    int node = 1 + index;
    if (torus)
        node = grid_stride(torus, index / 2) * (index % 2 ? torus->extent[index / 2] - 1 : 1);
    return node_member(map, node, slot % node_size(map, node));
}

static void measure_torus_hop(struct tuner *tuner, const struct grid *torus)
{
    int farthest = 0, links = 0;
    for (int d = 0; d < torus->dimensions; d++) {
        farthest += torus->extent[d] / 2 * grid_stride(torus, d);
        links += torus->extent[d] / 2;
    }
    struct machine *machine = &tuner->profile->machine;
    struct pair pair = pair_up(tuner, 0, node_member(tuner->map, farthest, 0));
    if (pair.comm != MPI_COMM_NULL) {
        const int64_t nearest = machine->network.latency + 2 * machine->network.overhead;
        machine->torus_hop =
            (time_action(pair.comm, ping_pong, &pair, 1) - nearest) / max_int(links - 1, 1);
        MPI_Comm_free(&pair.comm);
    }
    share_machine(tuner, 0);
}

/* A switched network is measured across its whole width, and a torus between neighbours. */
void measure_network(struct tuner *tuner)
{
    const struct node_map *map = tuner->map;
    const struct grid *torus = torus_of(tuner);
    struct link *link = &tuner->profile->machine.network;
    if (map->nodes == 1)
        return;
    measure_pair(tuner, 0, node_member(map, torus ? 1 : map->nodes - 1, 0), link);
    const int targets = torus ? 2 * torus->dimensions : min_int(map->nodes - 1, 2);
    measure_flood((struct flood){tuner, 0, targets, on_other_node}, link);
    if (torus)
        measure_torus_hop(tuner, torus);
}
