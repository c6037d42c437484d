#ifndef COLL_NET_THREADS_H
#define COLL_NET_THREADS_H

#include "shm/doorbell.h"

#include <coll/status.h>

extern struct doorbell *_Atomic helpers_bell __attribute__((visibility("hidden")));
coll_status helper_create(struct doorbell *bell);

/* Starts the helper thread, unless it is there. It lasts as long as the process. A child of fork()
 * has another bell. */
static inline coll_status helper_start(struct doorbell *bell)
{
    return helpers_bell == bell ? COLL_OK : helper_create(bell);
}

/* The proxy thread lives from the first call of proxy_retain until each has been released. */
coll_status proxy_retain(void);
void proxy_release(void);

#endif
