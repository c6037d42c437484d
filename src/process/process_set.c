#include "process/process_set.h"

#include "base/large_stack.h"
#include "base/text.h"
#include "gpu/memory.h"
#include "observe/trace.h"
#include "process/decisions.h"
#include "process/settings.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* What each rank tells all others. */
struct introduction {
    struct peer_info arena;
    uint64_t id, node, host, fingerprint;
    uint64_t cores; /* a hash of those that it may run on */
    unsigned flags;
    int rank;
};

/* And what it has found out since. */
struct findings {
    unsigned flags;
    int is_forbidden; /* the single copy, to a peer */
    struct locality locality;
};

struct meeting {
    const struct bootstrap *ranks;
    struct process_set *set;
    struct introduction *all;
    struct findings *found;
    struct shared_policy *policy;
    coll_status status;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct process_set *kept;

/* A child of fork() needs its own. Simulated ranks would share memory at no cost. */
static struct shm_arena *own_arena(void)
{
    static struct shm_arena *arena;
    pthread_mutex_lock(&lock);
    if (!COLL_SIMULATED && (!arena || shm_arena_info(arena).process != getpid()))
        arena = shm_arena_create(local_settings()->shm);
    struct shm_arena *own = arena;
    pthread_mutex_unlock(&lock);
    return own;
}

/* Returns how many they are. */
static int hash_cores(uint64_t *hash)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        memset(&cores, 0xff, sizeof cores);
    for (int core = 0; core < CPU_SETSIZE; core++)
        *hash = CPU_ISSET(core, &cores) ? *hash * 0x9e3779b97f4a7c15U + core + 1 : *hash;
    return CPU_COUNT(&cores);
}

/* By hosts, on which a launcher may pretend several nodes. It also says how many ranks it has
 * started here, which counts those outside this set. */
static bool is_oversubscribed(const struct meeting *meeting, const struct introduction *mine,
                              int cores)
{
    const char *started = getenv("MPI_LOCALNRANKS");
    if (!started)
        started = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    int64_t here = 0, on_my_cores = 0;
    for (int i = 0; i < meeting->ranks->size; i++) {
        here += meeting->all[i].host == mine->host;
        on_my_cores += meeting->all[i].host == mine->host && meeting->all[i].cores == mine->cores;
    }
    return on_my_cores > cores ||
           max64(here, started ? strtol(started, NULL, 10) : 0) > sysconf(_SC_NPROCESSORS_ONLN);
}

static coll_status introduce(struct meeting *meeting)
{
    const struct bootstrap *ranks = meeting->ranks;
    struct process_set *set = meeting->set;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct introduction mine = {.host = text_hash(0, host),
                                .fingerprint = local_settings()->fingerprint,
                                .flags = (gpu_driver_is_installed() ? MEMBER_HAS_DRIVER : 0) |
                                         (trace_is_on() ? MEMBER_TRACES : 0) |
                                         (outputs_have_trouble() ? MEMBER_CANNOT_WRITE : 0) |
                                         (local_settings()->has_any ? MEMBER_HAS_SETTINGS : 0),
                                .rank = ranks->rank};
    const int cores = hash_cores(&mine.cores);
    if (getrandom(&mine.id, sizeof mine.id, 0) < 0)
        mine.id = 0; /* and the set is never shared */
    if ((set->arena = own_arena()))
        mine.arena = shm_arena_info(set->arena);
    coll_status status = ranks->name_node(ranks->context, &mine.node);
    if (status == COLL_OK)
        status = ranks->allgather(ranks->context, &mine, meeting->all, sizeof mine);
    set->id = meeting->all->id;
    set->oversubscribed = is_oversubscribed(meeting, &mine, cores);
    return status;
}

static coll_status share_policy(struct meeting *meeting)
{
    const struct bootstrap *ranks = meeting->ranks;
    struct shared_policy *shared = meeting->policy;
    shared->policy.profile.machine = default_machine;
    if (meeting->all->flags & MEMBER_HAS_SETTINGS) {
        if (ranks->rank == 0)
            settings_policy(&shared->policy, &shared->complaints);
        const coll_status status = ranks->broadcast(ranks->context, shared, sizeof *shared);
        if (status != COLL_OK)
            return status;
    }
    for (int i = 0; i < shared->complaints.count; i++)
        warn_once(ranks->rank == 0, "%s", shared->complaints.text[i]);
    meeting->set->policy = policy_keep(shared);
    meeting->policy = NULL;

    int first_to_fail = ranks->rank;
    for (int i = ranks->size - 1; i >= 0; i--) {
        if (meeting->all[i].fingerprint != meeting->all->fingerprint)
            warn_once(ranks->rank == 0, "COLL_* settings differ between ranks; each communicator "
                                        "uses those of its rank 0");
        first_to_fail = meeting->all[i].flags & MEMBER_CANNOT_WRITE ? i : first_to_fail;
        meeting->set->is_traced |= (meeting->all[i].flags & MEMBER_TRACES) != 0;
    }
    outputs_tell_trouble(first_to_fail == ranks->rank);
    return COLL_OK;
}

static int by_node(const void *left, const void *right)
{
    const struct introduction *a = left, *b = right;
    return a->node != b->node ? (a->node < b->node ? -1 : 1) : a->rank - b->rank;
}

static struct findings meet_node(struct process_set *set, const struct introduction *node, int slot)
{
    struct findings found = {.flags = MEMBER_MAPS_PEERS | MEMBER_SINGLE_COPY};
    for (int i = 0; i < set->node_size && found.flags; i++) {
        const bool may_map = set->arena && node[i].arena.identity && i < MOST_NODE_RANKS;
        struct shm_peer *peer = may_map ? shm_arena_meet(set->arena, &node[i].arena) : NULL;
        set->members[node[i].rank].peer = peer;
        found.is_forbidden |= peer && shm_peer_is_forbidden(peer);
        found.flags &= !peer ? 0 : shm_peer_allows_single_copy(peer) ? ~0U : MEMBER_MAPS_PEERS;
    }
    /* Loading hwloc takes milliseconds. */
    if (found.flags && set->node_size > TEAM_SIZE)
        found.locality = hierarchy_locality(slot, set->node_size);
    return found;
}

static coll_status share_findings(const struct meeting *meeting, const struct introduction *node,
                                  int slot)
{
    const struct findings mine = meet_node(meeting->set, node, slot);
    return meeting->ranks->allgather(meeting->ranks->context, &mine, meeting->found, sizeof mine);
}

/* Only after a refusal, since a process names one tracer, and the MPI may need a wider one. */
static coll_status ask_for_permission(const struct meeting *meeting,
                                      const struct introduction *node, int slot)
{
    const struct process_set *set = meeting->set;
    bool anywhere = false, here = false;
    for (int i = 0; i < set->size; i++) {
        anywhere |= meeting->found[i].is_forbidden;
        here |= meeting->found[i].is_forbidden && set->members[i].node == node->rank;
    }
    if (!anywhere)
        return COLL_OK;
    for (int i = 0; here && set->arena && i < set->node_size; i++)
        shm_arena_admit(set->arena, &node[i].arena);
    const coll_status status = meeting->ranks->vote(meeting->ranks->context, &anywhere);
    return status == COLL_OK ? share_findings(meeting, node, slot) : status;
}

static coll_status map_nodes(struct meeting *meeting)
{
    struct process_set *set = meeting->set;
    struct introduction *all = meeting->all, *node = all;
    int own_slot = 0;
    bool any_arena = false;
    qsort(all, set->size, sizeof *all, by_node);
    for (int first = 0, end = 0; first < set->size; first = end) {
        int slot = COLL_NONE;
        for (; end < set->size && all[end].node == all[first].node; end++) {
            set->members[all[end].rank] = (struct set_member){all[first].rank, all[end].flags,
                                                              .fingerprint = all[end].fingerprint};
            slot = all[end].rank == set->index ? end - first : slot;
            any_arena |= all[end].arena.identity != 0;
        }
        if (slot != COLL_NONE) {
            set->node_size = end - first;
            node = all + first;
            own_slot = slot;
        }
    }
    if (!any_arena)
        return COLL_OK;
    coll_status status = share_findings(meeting, node, own_slot);
    if (status == COLL_OK)
        status = ask_for_permission(meeting, node, own_slot);
    for (int i = 0; i < set->size; i++) {
        set->members[i].flags |= meeting->found[i].flags;
        set->members[i].locality = meeting->found[i].locality;
    }
    return status;
}

static void meet(void *argument)
{
    struct meeting *meeting = argument;
    const bool is_ready = meeting->set && meeting->all && meeting->found && meeting->policy;
    meeting->status = bootstrap_share_failure(meeting->ranks,
                                              is_ready ? COLL_OK : OUT_OF_MEMORY("a communicator"));
    if (!is_ready || meeting->status != COLL_OK)
        return;
    *meeting->set = (struct process_set){
        .users = 1, .size = meeting->ranks->size, .index = meeting->ranks->rank};
    if ((meeting->status = introduce(meeting)) == COLL_OK &&
        (meeting->status = share_policy(meeting)) == COLL_OK)
        meeting->status = map_nodes(meeting);
}

coll_status process_set_meet(const struct bootstrap *ranks, struct process_set **made)
{
    struct meeting meeting = {
        ranks, malloc(sizeof **made + ranks->size * sizeof(struct set_member)),
        calloc(ranks->size, sizeof *meeting.all), calloc(ranks->size, sizeof *meeting.found),
        .policy = calloc(1, sizeof *meeting.policy)};
    run_on_large_stack(meet, &meeting);
    free(meeting.all);
    free(meeting.found);
    free(meeting.policy);
    *made = meeting.status == COLL_OK ? meeting.set : NULL;
    if (!*made)
        free(meeting.set);
    return meeting.status;
}

void process_set_keep(struct process_set *set)
{
    struct process_set *replaced = NULL;
    pthread_mutex_lock(&lock);
    if (!kept || set->size >= kept->size) {
        replaced = kept;
        (kept = set)->users++;
    }
    pthread_mutex_unlock(&lock);
    process_set_release(replaced);
}

struct process_set *process_set_kept(void)
{
    pthread_mutex_lock(&lock);
    struct process_set *set = kept;
    if (set)
        set->users++;
    pthread_mutex_unlock(&lock);
    return set;
}

void process_set_release(struct process_set *set)
{
    if (set && --set->users == 0)
        free(set);
}
