#include "core/setup.h"

#include "base/text.h"
#include "core/device/device.h"
#include "core/launcher.h"
#include "core/request.h"
#include "core/settings.h"
#include "net/alltoallv.h"

#include <stdlib.h>
#include <string.h>

coll_status setup_allocate(int rank, int size, coll_comm **made)
{
    coll_comm *comm = *made = calloc(1, sizeof *comm);
    if (!comm)
        return OUT_OF_MEMORY("a communicator");
    comm->rank = comm->channel.rank = rank;
    comm->size = size;
    comm->channel.mpi = MPI_COMM_NULL;
    comm->last_algorithm = "";
    return node_map_create(&comm->channel.nodes, size);
}

static bool everyone_agrees(const coll_comm *comm, bool mine)
{
    return comm->everyone.all_agree(comm->everyone.context, mine);
}

static coll_status gather(const coll_comm *comm, const void *mine, void *all, size_t bytes)
{
    if (comm->everyone.allgather(comm->everyone.context, mine, all, bytes))
        return COLL_OK;
    return channel_has_mpi(&comm->channel) ? FAIL(COLL_ERR_MPI, "MPI failed in an allgather")
                                           : launcher_status(comm);
}

coll_status setup_share_policy(coll_comm *comm)
{
    struct policy *policy = &comm->selector.policy;
    struct {
        uint64_t fingerprint;
        int policy_bytes;
        struct complaints complaints;
    } first = {.fingerprint = local_settings()->fingerprint};
    if (comm->rank == 0) {
        settings_policy(policy, &first.complaints);
        first.policy_bytes =
            (int)((char *)&policy->profile.rules[policy->profile.rule_count] - (char *)policy);
    }
    coll_status status = comm_broadcast(comm, &first, sizeof first);
    if (status == COLL_OK)
        status = comm_broadcast(comm, policy, first.policy_bytes);
    if (status != COLL_OK)
        return status;
    for (int i = 0; i < first.complaints.count; i++)
        warn_once(comm->rank == 0, "%s", first.complaints.text[i]);
    const bool are_equal =
        everyone_agrees(comm, first.fingerprint == local_settings()->fingerprint);
    if (launcher_status(comm) != COLL_OK)
        return COLL_ERR_LAUNCHER;
    if (!are_equal)
        warn_once(comm->rank == 0, "COLL_* settings differ between ranks; each communicator "
                                   "uses those of its rank 0");
    return COLL_OK;
}

coll_status setup_map_nodes(coll_comm *comm, int lowest_rank_here)
{
    struct node_map *map = &comm->channel.nodes;
    const coll_status status = gather(comm, &lowest_rank_here, map->node_of, sizeof(int));
    if (status != COLL_OK)
        return status;
    node_map_index(map);
    comm->channel.node = map->node_of[comm->rank];
    comm->selector.job = (struct job){.ranks = comm->size,
                                      .nodes = map->nodes,
                                      .per_node = map->largest,
                                      .blocked = map->blocked};
    return COLL_OK;
}

coll_status setup_map_named_nodes(coll_comm *comm, const char *name, uint64_t *hashes)
{
    const uint64_t hash = text_hash(0, name);
    const coll_status status = gather(comm, &hash, hashes, sizeof hash);
    if (status != COLL_OK)
        return status;
    int lowest = 0;
    while (lowest < comm->rank && hashes[lowest] != hash)
        lowest++;
    return setup_map_nodes(comm, lowest);
}

cpu_set_t allowed_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        memset(&cores, 0xff, sizeof cores);
    return cores;
}

void setup_shared_memory(coll_comm *comm, const struct bootstrap *node)
{
    struct channel *channel = &comm->channel;
    struct job *job = &comm->selector.job;
    /* A rank alone on its node needs none, unless that node is the whole job. */
    const bool needed = node->size > 1 || job->nodes == 1;
    if (needed)
        channel->shm = shm_open_node(node, local_settings()->shm);
    job->shared = everyone_agrees(comm, channel->shm || !needed);
    job->single_copy =
        job->shared && everyone_agrees(comm, !channel->shm || shm_has_single_copy(channel->shm));
    if (!job->shared) {
        shm_close_node(channel->shm);
        channel->shm = NULL;
    }
}

coll_status setup_finish(coll_comm *comm)
{
    const struct policy *policy = &comm->selector.policy;
    for (int op = 0; op < OP_COUNT; op++) {
        const struct preference *forced = &policy->forced[op];
        const char *refusal =
            preference_refusal(forced, &policy->profile.machine, &comm->selector.job, op);
        if (refusal)
            warn_once(comm->rank == 0, "%s: %s does not apply, because %s; the model chooses",
                      forcing_variable(op), coll_algorithm_name(op, forced->algorithm), refusal);
    }
    return device_open(comm);
}

/* Open MPI deletes the world's attributes after it has stopped taking calls. */
static void free_private(MPI_Comm *private)
{
    int finalized = 0;
    PMPI_Finalized(&finalized);
    if (!finalized)
        PMPI_Comm_free(private);
}

void coll_comm_free(coll_comm *comm)
{
    if (!comm)
        return;
    progress_drain(&comm->channel);
    coll_comm_use_proxy(comm, false);
    device_close(comm);
    if (channel_has_mpi(&comm->channel))
        free_private(&comm->channel.mpi);
    else
        free(comm->everyone.context);
    shm_close_node(comm->channel.shm);
    node_map_destroy(&comm->channel.nodes);
    alltoallv_free(comm->alltoallv);
    runner_destroy(&comm->runner);
    workspace_free(&comm->starts);
    workspace_free(&comm->leaders);
    coll_group_free(comm->latest_group);
    selector_forget(&comm->selector);
    free(comm);
}
