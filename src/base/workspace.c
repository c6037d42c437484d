#include "base/workspace.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

coll_status workspace_reserve(struct workspace *workspace, int64_t bytes)
{
    if (bytes <= workspace->bytes)
        return COLL_OK;
    workspace_free(workspace);
    workspace->data = malloc(bytes);
    if (!workspace->data)
        return FAIL(COLL_ERR_MEMORY, "out of memory for %" PRId64 " bytes of working space", bytes);
    workspace->bytes = bytes;
    return COLL_OK;
}

void workspace_free(struct workspace *workspace)
{
    free(workspace->data);
    *workspace = (struct workspace){0};
}
