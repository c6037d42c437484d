/* Memory that is kept from call to call, so that a repeated call allocates nothing. */
#ifndef COLL_BASE_WORKSPACE_H
#define COLL_BASE_WORKSPACE_H

#include "base/arith.h"

#include <coll/status.h>

/* Beyond this, holding on to memory costs the program more than allocating it does. */
#define WORKSPACE_KEPT_BYTES (8 * MIB)

struct workspace {
    unsigned char *data;
    int64_t bytes;
};

/* The old contents are lost. */
coll_status workspace_reserve(struct workspace *workspace, int64_t bytes);
void workspace_free(struct workspace *workspace);

/* Call it when the contents are no longer needed. */
static inline void workspace_release(struct workspace *workspace)
{
    if (workspace->bytes > WORKSPACE_KEPT_BYTES)
        workspace_free(workspace);
}

#endif
