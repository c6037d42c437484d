/* What NCCL and CUDA IPC have in common: ranks open them together, each in one context. */
#ifndef COLL_GPU_LINK_H
#define COLL_GPU_LINK_H

#include "base/bootstrap.h"
#include "base/error.h"
#include "gpu/driver.h"

/* All that opening needs from the launcher. */
struct gpu_peers {
    struct bootstrap ranks;
    /* Called after each fruitless poll, which `polls` counts from 0. */
    void (*idle)(void *idle_context, unsigned polls);
    void *idle_context;
};

enum link_state {
    LINK_UNTRIED,
    LINK_OPEN,
    LINK_BROKEN, /* closed after a failure that not all ranks may know of */
    LINK_REFUSED /* on all ranks */
};

struct gpu_link {
    enum link_state state;
    void *context;
    uint64_t context_id;
    char refusal[ERROR_TEXT_SIZE];
};

/* Collective. Unless all pass COLL_OK, it refuses the link for the lowest failing rank's cause, and
 * returns false. */
bool link_agree(struct gpu_link *link, const struct gpu_peers *peers, coll_status status);
/* The first step of opening. If it succeeds, the context is current until the driver leaves it. */
coll_status link_enter(struct gpu_link *link, void *context);
/* Whether it is open in this context, which the program has not reset since. */
bool link_serves(const struct gpu_link *link, void *context);

#endif
