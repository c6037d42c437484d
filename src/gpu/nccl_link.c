#include "gpu/nccl_link.h"

#include "base/text.h"
#include "gpu/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Each takes hundreds of MiB of the GPU's memory. */
enum { MOST_COMMUNICATORS = 8 };
enum { POLLS_PER_AGREEMENT = 1024 };

static atomic_int communicators;

/* NCCL tells GPUs apart as this does: NCCL_HOSTID can make one look like several. */
struct identity {
    struct gpu_uuid uuid;
    uint64_t host;
};

static coll_status check_gpus_differ(const struct bootstrap *ranks, const struct identity *mine,
                                     struct identity *all)
{
    if (ranks->allgather(ranks->context, mine, all, sizeof *mine) != COLL_OK)
        return FAIL(COLL_ERR_GPU, "the ranks could not compare their GPUs");
    for (int rank = 0; rank < ranks->size; rank++)
        if (rank != ranks->rank && memcmp(&all[rank], mine, sizeof *mine) == 0)
            return FAIL(COLL_ERR_GPU, "the GPU is shared with rank %d", rank);
    return COLL_OK;
}

static bool agree_on_gpus(struct gpu_link *link, const struct gpu_peers *peers, coll_status status)
{
    const char *host = getenv("NCCL_HOSTID");
    struct identity mine = {.host = text_hash(0, host ? host : "")};
    struct identity *all = calloc(peers->ranks.size, sizeof *all);
    if (status == COLL_OK && !gpu_driver()->is_primary())
        status = FAIL(COLL_ERR_GPU, "the context is not the primary one, which NCCL's threads use");
    if (status == COLL_OK)
        status = all ? gpu_driver()->identify(&mine.uuid) : OUT_OF_MEMORY("the list of GPUs");
    const bool agreed = link_agree(link, peers, status) && status == COLL_OK &&
                        link_agree(link, peers, check_gpus_differ(&peers->ranks, &mine, all));
    free(all);
    return agreed;
}

/* A rank whose peer has failed would wait in NCCL for ever, so they keep asking each other. */
static bool await_others(struct nccl_link *nccl, const struct gpu_peers *peers, coll_status status)
{
    for (bool ready = false; link_agree(&nccl->link, peers, status);) {
        if (bootstrap_all_agree(&peers->ranks, ready))
            return true;
        for (unsigned polls = 0; !ready && status == COLL_OK && polls < POLLS_PER_AGREEMENT;
             polls++) {
            status = nccl->library->test(nccl->comm, &ready);
            peers->idle(peers->idle_context, polls);
        }
    }
    return false;
}

static bool join(struct nccl_link *nccl, const struct gpu_peers *peers, struct nccl_id *ids)
{
    const struct bootstrap *ranks = &peers->ranks;
    struct nccl_id mine = {""};
    coll_status status = ids ? COLL_OK : OUT_OF_MEMORY("NCCL's id");
    if (communicators >= MOST_COMMUNICATORS)
        status = FAIL(COLL_ERR_GPU, "%d communicators use NCCL already", MOST_COMMUNICATORS);
    if (status == COLL_OK && !(nccl->library = nccl_library()))
        status = COLL_ERR_GPU;
    if (status == COLL_OK && ranks->rank == 0)
        status = nccl->library->create_id(&mine);
    if (!link_agree(&nccl->link, peers, status) || status != COLL_OK)
        return false;
    nccl->has_alltoall = bootstrap_all_agree(ranks, nccl->library->alltoall != NULL);
    status = ranks->allgather(ranks->context, &mine, ids, sizeof mine) == COLL_OK
                 ? nccl->library->join(&ids[0], ranks->rank, ranks->size, &nccl->comm)
                 : FAIL(COLL_ERR_GPU, "the ranks could not share NCCL's id");
    communicators += nccl->comm != NULL;
    return await_others(nccl, peers, status);
}

void nccl_open(struct nccl_link *nccl, const struct gpu_peers *peers, void *context)
{
    const coll_status entered = link_enter(&nccl->link, context);
    struct nccl_id *ids = calloc(peers->ranks.size, sizeof *ids);
    if (agree_on_gpus(&nccl->link, peers, entered) && join(nccl, peers, ids))
        nccl->link.state = LINK_OPEN;
    else
        nccl_close(nccl, peers);
    free(ids);
    if (entered == COLL_OK)
        gpu_driver()->leave();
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
    communicators--;
    return NULL;
}

/* An abort ends this rank's kernels at once, but returns only when the node's other ranks abort
 * too, and they have yet to be told. The program's signals are not its thread's to take. */
void nccl_abort(struct nccl_link *nccl)
{
    if (!nccl->comm || nccl->is_aborting)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    nccl->is_aborting = pthread_create(&nccl->aborter, NULL, run_abort, nccl) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!nccl->is_aborting) {
        run_abort(nccl);
        nccl->comm = NULL;
    }
}

void nccl_close(struct nccl_link *nccl, const struct gpu_peers *peers)
{
    nccl_abort(nccl);
    if (nccl->is_aborting && !peers)
        pthread_join(nccl->aborter, NULL);
    for (unsigned polls = 0; nccl->is_aborting && peers && pthread_tryjoin_np(nccl->aborter, NULL);
         polls++)
        peers->idle(peers->idle_context, polls);
    nccl->is_aborting = false;
    nccl->comm = NULL;
}
