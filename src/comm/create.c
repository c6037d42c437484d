#include "comm/create.h"

#include "comm/gpu_state.h"
#include "comm/group.h"
#include "gpu/memory.h"
#include "net/clock_sync.h"
#include "net/relay.h"
#include "observe/clock.h"
#include "observe/observation.h"
#include "observe/summary.h"
#include "observe/trace.h"
#include "process/decisions.h"
#include "process/job_summary.h"
#include "process/process_set.h"

#include <stdlib.h>

/* What a rank has ready for a new communicator. */
struct offer {
    uint64_t set, private_comm; /* their ids, or 0 */
    struct control_place control;
    struct address address;
    int index; /* in the set */
    unsigned short said, serial;
};

int64_t start_observing(int rank, int ranks)
{
    outputs_start(&local_settings()->outputs, rank, ranks);
    return is_observing() ? trace_now() : 0;
}

int64_t start_observing_mpi(MPI_Comm mpi)
{
    int rank = 0, ranks = 0;
    if (!outputs_have_started()) {
        PMPI_Comm_rank(has_world() ? MPI_COMM_WORLD : mpi, &rank);
        PMPI_Comm_size(has_world() ? MPI_COMM_WORLD : mpi, &ranks);
    }
    return start_observing(rank, ranks);
}

coll_status comm_allocate(int rank, int size, coll_comm **made)
{
    static _Atomic uint64_t serials;
    coll_comm *comm = *made = malloc(sizeof *comm);
    if (!comm)
        return OUT_OF_MEMORY("a communicator");
    *comm = (coll_comm){.rank = rank,
                        .size = size,
                        .is_connected = true,
                        .last_algorithm = "",
                        .endpoint = {MPI_COMM_NULL, MPI_COMM_NULL, .rank = rank},
                        .serial = ++serials};
    const coll_status status = node_map_create(&comm->endpoint.nodes, size);
    return status == COLL_OK
               ? workspace_reserve(&comm->arrays, size * (int64_t)sizeof(struct offer))
               : status;
}

void comm_use_mpi(coll_comm *comm, MPI_Comm mpi, bool is_private)
{
    comm->endpoint.mpi = mpi;
    comm->endpoint.private = is_private ? mpi : MPI_COMM_NULL;
    comm->is_connected = comm->owns_mpi = is_private;
    comm->ranks = mpi_bootstrap(&comm->endpoint.mpi);
}

static coll_status exchange_offers(coll_comm *comm, const struct process_set *set, unsigned *said)
{
    struct offer mine = {.control.segment = -1, .serial = (unsigned short)comm->serial};
    const struct offer *all = (void *)comm->arrays.data;
    struct endpoint *endpoint = &comm->endpoint;
    mine.said = (unsigned short)*said;
    if (set) {
        shm_group_free(endpoint->shm);
        endpoint->shm = set->members[set->index].flags & MEMBER_MAPS_PEERS
                            ? shm_group_create(set->arena, min_int(comm->size, set->node_size))
                            : NULL;
        mine.set = set->id;
        mine.index = set->index;
        if (set->members[set->index].flags & MEMBER_HAS_DRIVER)
            mine.said |= (gpu_driver() ? SAYS_CUDA_LOADED : 0) |
                         (endpoint_has_mpi(endpoint) && mpi_is_cuda_aware() ? SAYS_AWARE_MPI : 0);
    }
    if (endpoint->shm)
        mine.control = shm_group_place(endpoint->shm);
    mine.private_comm = comm->context.id;
    mine.address = comm->context.address;
    const coll_status status =
        comm->ranks.allgather(comm->ranks.context, &mine, comm->arrays.data, sizeof mine);
    for (int rank = 0; status == COLL_OK && rank < comm->size; rank++)
        *said |= all[rank].said;
    return status;
}

/* Whether all ranks are of the set, and its policy is that of this rank 0. */
static bool have_met(const coll_comm *comm, const struct process_set *set, const struct offer *all)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (!set || !set->id || all[rank].set != set->id)
            return false;
    return set && set->members[all->index].fingerprint == set->members->fingerprint;
}

static coll_status map_nodes(coll_comm *comm, const struct process_set *set,
                             const struct offer *all)
{
    struct node_map *map = &comm->endpoint.nodes;
    if (set->node_size < set->size) {
        int *lowest = malloc(set->size * sizeof *lowest);
        if (!lowest)
            return OUT_OF_MEMORY("the map of nodes");
        for (int rank = comm->size - 1; rank >= 0; rank--)
            lowest[set->members[all[rank].index].node] = rank;
        for (int rank = 0; rank < comm->size; rank++)
            map->node_of[rank] = lowest[set->members[all[rank].index].node];
        free(lowest);
    }
    node_map_index(map);
    comm->endpoint.node = map->node_of[comm->rank];
    return COLL_OK;
}

/* A rank alone on its node needs no shared memory, unless that node is the only one. */
static bool needs_memory(const struct node_map *map, int rank)
{
    return map->nodes == 1 || node_size(map, map->node_of[rank]) > 1;
}

static bool join_group(coll_comm *comm, const struct process_set *set, const struct offer *all,
                       bool single_copy)
{
    const struct endpoint *endpoint = &comm->endpoint;
    const int size = node_size(&endpoint->nodes, endpoint->node);
    struct group_member *members = malloc(size * sizeof *members);
    for (int slot = 0; members && slot < size; slot++) {
        const struct offer *offer = &all[node_member(&endpoint->nodes, endpoint->node, slot)];
        const struct set_member *member = &set->members[offer->index];
        members[slot] = (struct group_member){member->peer, offer->control, member->locality};
    }
    const bool joined = members && shm_group_join(endpoint->shm, members, size,
                                                  endpoint->nodes.slot_of[comm->rank], single_copy);
    free(members);
    return joined;
}

/* Only a control block in a segment that its peers may not have mapped yet needs a vote. */
static coll_status join_node(coll_comm *comm, const struct process_set *set,
                             const struct offer *all, struct comm_shape *shape)
{
    struct endpoint *endpoint = &comm->endpoint;
    const struct node_map *map = &endpoint->nodes;
    coll_status status = map_nodes(comm, set, all);
    *shape = (struct comm_shape){comm->size,
                                 map->nodes,
                                 map->largest,
                                 map->blocked,
                                 .shared = true,
                                 .single_copy = true,
                                 .regular = status == COLL_OK && nodes_are_regular(map)};
    bool needs_vote = false;
    for (int rank = 0; rank < comm->size; rank++) {
        needs_vote |= all[rank].control.segment >= 0 && !all[rank].control.is_mapped;
        if (status == COLL_OK && needs_memory(map, rank)) {
            shape->shared &= all[rank].control.segment >= 0;
            shape->single_copy &= (set->members[all[rank].index].flags & MEMBER_SINGLE_COPY) != 0;
        }
    }
    const bool joins = status == COLL_OK && shape->shared && needs_memory(map, comm->rank);
    const bool failed = joins && !join_group(comm, set, all, shape->single_copy);
    if (needs_vote)
        shape->shared &= bootstrap_all_agree(&comm->ranks, !failed);
    else if (failed)
        status = OUT_OF_MEMORY("a communicator");
    shape->shared &= !COLL_SIMULATED;
    shape->single_copy &= shape->shared;
    shape->shared_only = shape->shared && map->nodes == 1 && !endpoint_has_mpi(endpoint);
    if (!joins || !shape->shared) {
        shm_group_free(endpoint->shm);
        endpoint->shm = NULL;
    }
    return status;
}

static coll_status adopt_contexts(coll_comm *comm, const struct offer *all)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (all[rank].private_comm != comm->context.id)
            context_release(&comm->context);
    if (!comm->context.owner)
        return COLL_OK;
    if (!(comm->endpoint.addresses = malloc(comm->size * sizeof(struct address))))
        return OUT_OF_MEMORY("a communicator");
    for (int rank = 0; rank < comm->size; rank++)
        comm->endpoint.addresses[rank] = all[rank].address;
    comm->endpoint.private = comm->context.mpi;
    comm->is_connected = true;
    return COLL_OK;
}

static coll_status adopt_offers(coll_comm *comm, const struct process_set *set, unsigned said)
{
    const struct offer *all = (void *)comm->arrays.data;
    struct comm_shape shape;
    coll_status status = join_node(comm, set, all, &shape);
    if (status == COLL_OK)
        status = adopt_contexts(comm, all);
    if (status != COLL_OK)
        return status;
    if (!(comm->selector = comm->shared = shared_selector(set->policy, &shape)))
        return OUT_OF_MEMORY("a communicator");
    comm->endpoint.oversubscribed = set->oversubscribed;
    /* A seed for each, or a program that makes communicators in a loop would repeat the tosses. */
    comm->comparison.seed = set->policy->compares ? 1U + all->serial : 0;
    for (int rank = 0; rank < comm->size; rank++)
        if (set->members[all[rank].index].flags & MEMBER_HAS_DRIVER)
            return gpu_state_create(comm, said & SAYS_CUDA_LOADED, said & SAYS_AWARE_MPI);
    return COLL_OK;
}

/* A launcher's ranks meet anew, since it has its own idea of the nodes. */
coll_status comm_join(coll_comm *comm, unsigned *said)
{
    const bool has_mpi = endpoint_has_mpi(&comm->endpoint);
    struct process_set *set = has_mpi && !(*said & SAYS_TO_STAND_ASIDE) ? process_set_kept() : NULL;
    if (!comm->is_connected)
        comm->context = context_take();
    *said |= local_settings()->outputs.table == REPORT_NONE ? SAYS_NO_REPORT : 0;
    coll_status status = has_mpi ? exchange_offers(comm, set, said) : COLL_OK;
    if (status == COLL_OK && has_mpi && !(*said & SAYS_NO_REPORT))
        sum_up_job_at_end(comm->endpoint.mpi);
    const bool goes_on = !(*said & SAYS_TO_STAND_ASIDE);
    if (status == COLL_OK && goes_on && !have_met(comm, set, (void *)comm->arrays.data)) {
        process_set_release(set);
        if ((status = process_set_meet(&comm->ranks, &set)) == COLL_OK) {
            if (has_mpi)
                process_set_keep(set);
            comm->has_new_clocks = set->is_traced && has_mpi;
            status = exchange_offers(comm, set, said);
        }
    }
    if (status == COLL_OK && goes_on)
        status = adopt_offers(comm, set, *said);
    process_set_release(set);
    workspace_free(&comm->arrays);
    return status;
}

static void warn_of_settings(coll_comm *comm)
{
    const struct policy *policy = &comm->selector->policy;
    for (int op = 0; op < OP_COUNT; op++) {
        const struct preference *forced = &policy->forced[op];
        const char *refusal = !forced->given ? NULL
                                             : preference_refusal(forced, &policy->profile.machine,
                                                                  &comm->selector->shape, op);
        if (refusal)
            warn_once(comm->rank == 0, "%s: %s does not apply, because %s; the model chooses",
                      operations[op].variable, coll_algorithm_name(op, forced->algorithm), refusal);
    }
    comm->checks_calls = policy->checks_calls && endpoint_has_mpi(&comm->endpoint);
    if (policy->checks_calls && !comm->checks_calls)
        warn_once(comm->rank == 0, "COLL_CHECK: a communicator without MPI is not checked");
    if (policy->compares && !endpoint_has_mpi(&comm->endpoint)) {
        warn_once(comm->rank == 0, "COLL_COMPARE: a communicator without MPI is not compared");
        comm->comparison.seed = 0;
    }
}

static void begin_comparison(const coll_comm *comm, int64_t own_set_up)
{
    int64_t least = INT64_MAX;
    PMPI_Allreduce(&own_set_up, &least, 1, MPI_INT64_T, MPI_MIN, comm->endpoint.mpi);
    summary_add_cost_of_set_up(least == INT64_MAX ? 0 : least);
    outputs_add_comparison();
}

void comm_finish(coll_comm *comm, int64_t start)
{
    warn_of_settings(comm);
    if (comm->has_new_clocks && (comm->is_connected || comm_connect(comm)))
        clock_sync(&comm->endpoint);
    const int64_t nanoseconds = start ? clock_now() - start : INT64_MAX;
    if (comm->comparison.seed)
        begin_comparison(comm, nanoseconds);
    comm->reporting = is_observing();
    if (!start)
        return;
    tally_add_set_up(nanoseconds);
    if (trace_is_on())
        trace_end(start, SPAN_CALL, "set-up", 0);
}

static coll_status create(MPI_Comm mpi, bool is_private, coll_comm **made)
{
    const int64_t start = start_observing_mpi(mpi);
    const struct bootstrap ranks = mpi_bootstrap(&mpi);
    MPI_Comm private = MPI_COMM_NULL;
    coll_comm *comm = NULL;
    coll_status status = is_private ? create_private_comm(mpi, &private) : COLL_OK;
    if (status == COLL_OK)
        status = comm_allocate(ranks.rank, ranks.size, &comm);
    if (comm)
        comm_use_mpi(comm, is_private ? private : mpi, is_private);
    else
        free_private_comm(&private);
    if ((status = bootstrap_share_failure(&ranks, status)) == COLL_OK && comm)
        status = bootstrap_share_failure(&comm->ranks, comm_join(comm, &(unsigned){0}));
    if (status == COLL_OK && comm)
        comm_finish(*made = comm, start);
    else
        coll_comm_free(comm);
    return status;
}

coll_status comm_create_on(MPI_Comm mpi, coll_comm **made)
{
    return create(mpi, false, made);
}

coll_status comm_create_private(MPI_Comm mpi, coll_comm **made)
{
    return create(mpi, true, made);
}

coll_status comm_take_private(coll_comm *comm)
{
    MPI_Comm private = MPI_COMM_NULL;
    const coll_status status =
        bootstrap_share_failure(&comm->ranks, create_private_comm(comm->endpoint.mpi, &private));
    if ((comm->owns_mpi = status == COLL_OK))
        comm->endpoint.mpi = private;
    else
        free_private_comm(&private);
    return status;
}

/* After a failure it tries again ever more rarely. */
bool comm_connect(coll_comm *comm)
{
    comm->calls_unconnected++;
    if (comm->calls_unconnected & (comm->calls_unconnected - 1))
        return false;
    comm->context = context_create(&comm->ranks, comm->endpoint.mpi);
    if (comm->context.owner)
        comm->endpoint.private = comm->context.mpi;
    return comm->is_connected = comm->context.owner != NULL;
}

void coll_comm_free(coll_comm *comm)
{
    if (!comm)
        return;
    progress_drain(&comm->endpoint);
    relay_list_free(comm->relays);
    coll_comm_use_proxy(comm, false);
    if (comm->release_calls)
        comm->release_calls(comm);
    gpu_state_free(comm);
    if (comm->owns_mpi)
        free_private_comm(&comm->endpoint.mpi);
    if (comm->ranks.close)
        comm->ranks.close(comm->ranks.context);
    context_release(&comm->context);
    shm_group_free(comm->endpoint.shm);
    free(comm->endpoint.addresses);
    node_map_destroy(&comm->endpoint.nodes);
    workspace_free(&comm->arrays);
    workspace_free(&comm->blocks);
    coll_group_free(comm->latest_group);
    free(comm->group_decisions);
    free(comm->neighbors);
    if (comm->owns_selector) {
        selector_forget(comm->selector);
        free(comm->selector);
    }
    shared_selector_release(comm->shared);
    free(comm);
}
