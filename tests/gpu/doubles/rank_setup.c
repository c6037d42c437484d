/* Preloaded into each rank, for what must differ between ranks on hardware too. */
#include "placement.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The loader answers every later request for libnccl.so.2 with the one that it has. */
static void replace_nccl(const char *variable, const char *library)
{
    const char *rank = getenv(variable);
    if (!rank || (strcmp(rank, "all") != 0 && strtol(rank, NULL, 10) != placed_rank()))
        return;
    if (!dlopen(library, RTLD_NOW)) {
        fprintf(stderr, "%s\n", dlerror());
        abort();
    }
}

__attribute__((constructor)) static void set_up_rank(void)
{
    /* NCCL takes ranks with different host ids for ranks with different GPUs. */
    if (getenv("TEST_ONE_GPU")) {
        char id[32];
        snprintf(id, sizeof id, "node%d-gpu%d", placed_node(), placed_gpu());
        setenv("NCCL_HOSTID", id, 1);
    }
    replace_nccl("TEST_HIDE_NCCL", HOLLOW_NCCL);
    replace_nccl("TEST_OLD_NCCL", OLD_NCCL);
}
