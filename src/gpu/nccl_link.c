#include "gpu/nccl_link.h"

#include "base/text.h"
#include "base/thread.h"
#include "gpu/memory.h"
#include "gpu/nccl_thread.h"
#include "observe/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* Each takes hundreds of MiB of the GPU's memory. */
enum { MOST_COMMUNICATORS = 8 };
enum { POLLS_PER_AGREEMENT = 1024, PATIENCE_SECONDS = 300 };

static atomic_int communicators;
static struct nccl_link *links;
static pthread_mutex_t links_lock = PTHREAD_MUTEX_INITIALIZER;

static bool fits(const struct nccl_link *nccl, const struct bootstrap *ranks, void *context)
{
    return nccl->rank == ranks->rank && nccl->ranks == ranks->size && !nccl->is_exclusive &&
           link_serves(&nccl->link, context);
}

bool nccl_may_be_shared(const struct bootstrap *ranks, void *context)
{
    pthread_mutex_lock(&links_lock);
    const struct nccl_link *nccl = links;
    while (nccl && !fits(nccl, ranks, context))
        nccl = nccl->next;
    pthread_mutex_unlock(&links_lock);
    return nccl;
}

void nccl_release(struct nccl_link *nccl)
{
    pthread_mutex_lock(&links_lock);
    nccl->users--;
    nccl->is_exclusive = false;
    pthread_mutex_unlock(&links_lock);
}

/* What a rank tells the others. NCCL tells GPUs apart as this does: NCCL_HOSTID can make one look
 * like several. */
struct offer {
    struct {
        struct gpu_uuid uuid;
        uint64_t host;
    } gpu;
    uint64_t held[MOST_COMMUNICATORS], new_id;
};

static void hold_all_that_fit(const struct bootstrap *ranks, void *context, bool is_exclusive,
                              struct nccl_link **held, uint64_t *ids)
{
    int count = 0;
    pthread_mutex_lock(&links_lock);
    for (struct nccl_link *nccl = links; nccl && count < MOST_COMMUNICATORS; nccl = nccl->next)
        if (fits(nccl, ranks, context) && !(is_exclusive && nccl->users)) {
            nccl->users++;
            nccl->is_exclusive = is_exclusive;
            ids[count] = (held[count] = nccl)->id;
            count++;
        }
    pthread_mutex_unlock(&links_lock);
}

/* The first of rank 0's that all hold, and so have at their own rank. 0 if there is none. */
static uint64_t common_id(const struct offer *all, int ranks)
{
    for (int i = 0; i < MOST_COMMUNICATORS && all->held[i]; i++) {
        int holders = 0;
        for (int rank = 0; rank < ranks; rank++)
            for (int j = 0; j < MOST_COMMUNICATORS; j++)
                holders += all[rank].held[j] == all->held[i];
        if (holders == ranks)
            return all->held[i];
    }
    return 0;
}

/* Sets *shared if the ranks have one in common. */
static coll_status compare_offers(const struct bootstrap *ranks, void *context, bool is_exclusive,
                                  struct offer *mine, struct offer *all, struct nccl_link **shared)
{
    struct nccl_link *held[MOST_COMMUNICATORS] = {0};
    hold_all_that_fit(ranks, context, is_exclusive, held, mine->held);
    const bool has_all = ranks->allgather(ranks->context, mine, all, sizeof *mine) == COLL_OK;
    const uint64_t id = has_all ? common_id(all, ranks->size) : 0;
    for (int i = 0; i < MOST_COMMUNICATORS && held[i]; i++)
        if (held[i]->id == id)
            *shared = held[i];
        else
            nccl_release(held[i]);
    if (!has_all)
        return FAIL(COLL_ERR_GPU, "the ranks could not compare their GPUs");
    for (int rank = 0; rank < ranks->size; rank++)
        if (rank != ranks->rank && memcmp(&all[rank].gpu, &mine->gpu, sizeof mine->gpu) == 0)
            return FAIL(COLL_ERR_GPU, "the GPU is shared with rank %d", rank);
    return COLL_OK;
}

static coll_status describe_own(struct offer *mine)
{
    const char *host = getenv("NCCL_HOSTID");
    mine->gpu.host = text_hash(0, host ? host : "");
    if (!gpu_driver()->is_primary())
        return FAIL(COLL_ERR_GPU, "the context is not the primary one, which NCCL's threads use");
    if (getrandom(&mine->new_id, sizeof mine->new_id, 0) < 0)
        return FAIL(COLL_ERR_GPU, "getrandom failed");
    return gpu_driver()->identify(&mine->gpu.uuid);
}

struct joining {
    struct nccl_link *nccl;
    struct nccl_id id;
    void *word; /* on the device */
};

static coll_status begin_joining(void *argument)
{
    struct joining *joining = argument;
    struct nccl_link *nccl = joining->nccl;
    void *comm = NULL;
    const coll_status status = nccl->library->join(&joining->id, nccl->rank, nccl->ranks, &comm);
    communicators += (nccl->comm = comm) != NULL;
    return status;
}

/* NCCL connects in its first call. A sum in place could not start again if that failed. */
static coll_status begin_warming_up(void *argument)
{
    struct joining *joining = argument;
    struct nccl_link *nccl = joining->nccl;
    const coll_status status = gpu_driver()->allocate_on(nccl->stream, &joining->word, 4);
    return status != COLL_OK
               ? status
               : nccl->library->reduce(nccl->comm, nccl->stream, COLL_OP_ALLREDUCE, joining->word,
                                       joining->word, 4, reducer_of(COLL_SUM, COLL_INT32), 0);
}

/* A rank whose peer has failed would wait in NCCL for ever, so they keep asking each other. */
static bool await_others(struct nccl_link *nccl, const struct gpu_peers *peers, coll_status status)
{
    const int64_t deadline = clock_now() + PATIENCE_SECONDS * NS_PER_SECOND;
    for (bool ready = false; link_agree(&nccl->link, peers, status);) {
        if (bootstrap_all_agree(&peers->ranks, ready))
            return true;
        for (unsigned polls = 0; !ready && status == COLL_OK && polls < POLLS_PER_AGREEMENT;
             polls++) {
            if ((status = nccl->library->test(nccl->comm, &ready)) == COLL_OK && ready)
                status = gpu_driver()->test(nccl->stream, &ready);
            peers->idle(peers->idle_context, polls);
        }
        if (status == COLL_OK && !ready && clock_now() > deadline)
            status = FAIL(COLL_ERR_GPU, "NCCL has not connected in %d s", PATIENCE_SECONDS);
    }
    return false;
}

static coll_status prepare_to_join(struct joining *joining)
{
    struct nccl_link *nccl = joining->nccl;
    if (communicators >= MOST_COMMUNICATORS)
        return FAIL(COLL_ERR_GPU, "%d sets of ranks use NCCL already", MOST_COMMUNICATORS);
    if (!(nccl->library = nccl_library()))
        return COLL_ERR_GPU;
    coll_status status = gpu_driver()->create_stream(&nccl->stream);
    if (status == COLL_OK)
        status = gpu_driver()->create_event(&nccl->event);
    return status == COLL_OK && nccl->rank == 0 ? nccl->library->create_id(&joining->id) : status;
}

static bool join(struct nccl_link *nccl, const struct gpu_peers *peers)
{
    const struct bootstrap *ranks = &peers->ranks;
    struct joining joining = {.nccl = nccl};
    coll_status status = prepare_to_join(&joining);
    if (!link_agree(&nccl->link, peers, status) || status != COLL_OK)
        return false;
    nccl->has_alltoall = bootstrap_all_agree(ranks, nccl->library->alltoall != NULL);
    status = ranks->broadcast(ranks->context, &joining.id, sizeof joining.id) == COLL_OK
                 ? on_nccl_thread(nccl->link.context, begin_joining, &joining)
                 : FAIL(COLL_ERR_GPU, "the ranks could not share NCCL's id");
    const bool has_joined =
        await_others(nccl, peers, status) &&
        await_others(nccl, peers, on_nccl_thread(nccl->link.context, begin_warming_up, &joining));
    if (has_joined)
        gpu_driver()->free_on(nccl->stream, joining.word);
    return has_joined;
}

/* It takes `made` over, which an abort may still be using when this returns. */
static struct nccl_link *create(struct nccl_link *made, struct gpu_link *untried,
                                const struct gpu_peers *peers)
{
    const bool has_joined = join(made, peers);
    if (has_joined) {
        made->link.state = LINK_OPEN;
    } else {
        *untried = made->link;
        nccl_abort(made);
    }
    pthread_mutex_lock(&links_lock);
    made->next = links;
    links = made;
    pthread_mutex_unlock(&links_lock);
    return has_joined ? made : NULL;
}

struct nccl_link *nccl_open(struct gpu_link *untried, const struct gpu_peers *peers, void *context,
                            bool is_exclusive)
{
    const struct bootstrap *ranks = &peers->ranks;
    struct offer mine = {0}, *all = calloc(ranks->size, sizeof *all);
    struct nccl_link *made = malloc(sizeof *made), *nccl = NULL;
    const coll_status entered = all && made ? link_enter(untried, context) : OUT_OF_MEMORY("NCCL");
    const coll_status status = entered == COLL_OK ? describe_own(&mine) : entered;
    if (link_agree(untried, peers, status) && status == COLL_OK &&
        link_agree(untried, peers,
                   compare_offers(ranks, context, is_exclusive, &mine, all, &nccl)) &&
        !nccl) {
        *made = (struct nccl_link){*untried,   .id = all->new_id | 1, ranks->rank, ranks->size,
                                   .users = 1, is_exclusive};
        nccl = create(made, untried, peers);
        made = NULL;
    }
    free(made);
    free(all);
    if (entered == COLL_OK)
        gpu_driver()->leave();
    return nccl;
}

static void *run_abort(void *link)
{
    const struct nccl_link *nccl = link;
    const struct gpu_driver *driver = gpu_driver();
    if (driver->context_id(nccl->link.context) == nccl->link.context_id &&
        driver->enter(nccl->link.context) == COLL_OK) {
        nccl->library->abort(nccl->comm);
        driver->leave();
    }
    return NULL;
}

/* An abort ends this rank's kernels at once, but returns only when the node's other ranks abort
 * too, and they have yet to be told. */
void nccl_abort(struct nccl_link *nccl)
{
    if (!nccl->comm || atomic_exchange(&nccl->is_aborted, true))
        return;
    communicators--;
    if (!thread_detach(run_abort, nccl))
        run_abort(nccl);
}
