/* Each node's first rank asks its parent in a binomial tree for the time. The answer was true at
 * some moment of the round trip, so the shortest of several trips bounds the error best. */
#include "net/clock_sync.h"

#include "observe/clock.h"

enum { ROUND_TRIPS = 8 };

struct answer {
    int64_t time, uncertainty;
};

static void send_to(const struct endpoint *endpoint, int peer, const void *data, int bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    endpoint_send(endpoint, data, bytes, peer, TAG_CLOCK, false, &request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_from(const struct endpoint *endpoint, int peer, void *data, int bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    endpoint_receive(endpoint, data, bytes, peer, TAG_CLOCK, &request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

static struct clock_correction ask(const struct endpoint *endpoint, int parent)
{
    const int64_t to_time_of_day = clock_to_time_of_day();
    struct clock_correction best = {.uncertainty = INT64_MAX};
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        struct answer answer = {0, 0};
        const int64_t asked = clock_now();
        send_to(endpoint, parent, NULL, 0);
        receive_from(endpoint, parent, &answer, sizeof answer);
        const int64_t half = ceil_div(clock_now() - asked, 2);
        if (answer.uncertainty + half < best.uncertainty)
            best = (struct clock_correction){.add = answer.time - (asked + half + to_time_of_day),
                                             .uncertainty = answer.uncertainty + half};
    }
    return best;
}

static void tell(const struct endpoint *endpoint, int child, struct clock_correction own)
{
    const int64_t to_common_time = clock_to_time_of_day() + own.add;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        receive_from(endpoint, child, NULL, 0);
        const struct answer answer = {clock_now() + to_common_time, own.uncertainty};
        send_to(endpoint, child, &answer, sizeof answer);
    }
}

static struct clock_correction lead_node(const struct endpoint *endpoint)
{
    const struct node_map *map = &endpoint->nodes;
    const int node = endpoint->node, lowest_bit = node ? node & -node : 1 << bit_length(map->nodes);
    const struct clock_correction own =
        node ? ask(endpoint, node_member(map, node - lowest_bit, 0)) : clock_correction();
    for (int step = lowest_bit / 2; step > 0; step /= 2)
        if (node + step < map->nodes)
            tell(endpoint, node_member(map, node + step, 0), own);
    for (int slot = 1; slot < node_size(map, node); slot++)
        send_to(endpoint, node_member(map, node, slot), &own, sizeof own);
    return own;
}

/* Simulated ranks have one clock. */
void clock_sync(const struct endpoint *endpoint)
{
    const int leader = node_member(&endpoint->nodes, endpoint->node, 0);
    struct clock_correction correction = {0, 0, 0};
    if (!COLL_SIMULATED && endpoint->rank == leader)
        correction = lead_node(endpoint);
    else if (!COLL_SIMULATED)
        receive_from(endpoint, leader, &correction, sizeof correction);
    correction.ranks = endpoint->nodes.ranks;
    clock_offer(correction);
}
