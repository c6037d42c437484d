#include "placement.h"

#include <stdlib.h>
#include <string.h>

int placed_rank(void)
{
    static const char *const names[] = {"TEST_RANK", "PMI_RANK", "PMIX_RANK"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = getenv(names[i]);
        if (text)
            return (int)strtol(text, NULL, 10);
    }
    return 0;
}

int placed_node(void)
{
    char *rest = getenv("TEST_NODES");
    long node = 0;
    for (int i = placed_rank(); rest && i >= 0; i--)
        node = strtol(rest, &rest, 10);
    return (int)node;
}

int placed_gpu(void)
{
    const char *gpus = getenv("TEST_GPUS");
    if (gpus && strcmp(gpus, "shared") == 0)
        return 0;
    return gpus && strcmp(gpus, "pairs") == 0 ? placed_rank() / 2 : placed_rank();
}
