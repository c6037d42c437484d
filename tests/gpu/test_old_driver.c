/* A driver that lacks functions gives an error for its memory, which is never taken for the host's.
 */
#include "gpu/copier.h"
#include "gpu/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int main(void)
{
    char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *context = gpu_context_of(page + 1);
    struct copier *copier = NULL;
    const bool is_refused = context && copier_acquire(context, &copier) == COLL_ERR_GPU &&
                            strstr(coll_last_error(), "cuCtxPushCurrent");
    copier_release(copier);
    return is_refused && !gpu_context_of(page) ? EXIT_SUCCESS : EXIT_FAILURE;
}
