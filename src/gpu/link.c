#include "gpu/link.h"

#include "gpu/memory.h"

#include <stdio.h>
#include <stdlib.h>

struct cause {
    char text[256];
};

static void share_cause(struct gpu_link *link, const struct bootstrap *ranks, bool failed)
{
    struct cause mine = {""}, *all = calloc(ranks->size, sizeof *all);
    if (failed)
        snprintf(mine.text, sizeof mine.text, "%s", coll_last_error());
    snprintf(link->refusal, sizeof link->refusal, "a rank failed to set it up");
    if (bootstrap_all_agree(ranks, all != NULL) && all &&
        ranks->allgather(ranks->context, &mine, all, sizeof mine) == COLL_OK)
        for (int rank = ranks->size - 1; rank >= 0; rank--)
            if (all[rank].text[0])
                snprintf(link->refusal, sizeof link->refusal, "on rank %d, %s", rank,
                         all[rank].text);
    free(all);
}

bool link_agree(struct gpu_link *link, const struct gpu_peers *peers, coll_status status)
{
    if (bootstrap_all_agree(&peers->ranks, status == COLL_OK))
        return true;
    share_cause(link, &peers->ranks, status != COLL_OK);
    link->state = LINK_REFUSED;
    return false;
}

coll_status link_enter(struct gpu_link *link, void *context)
{
    if (!context)
        return FAIL(COLL_ERR_GPU, "there is no current CUDA context");
    link->context = context;
    link->context_id = gpu_driver()->context_id(context);
    return gpu_driver()->enter(context);
}

bool link_serves(const struct gpu_link *link, void *context)
{
    return link->state == LINK_OPEN && context == link->context &&
           gpu_driver()->context_id(context) == link->context_id;
}
