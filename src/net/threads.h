#ifndef COLL_NET_THREADS_H
#define COLL_NET_THREADS_H

#include "shm/doorbell.h"

#include <coll/status.h>

/* Starts the helper thread, unless it is there. It lasts as long as the process. */
coll_status helper_start(struct doorbell *bell);

/* The proxy thread lives from the first call of proxy_retain until each has been released. */
coll_status proxy_retain(void);
void proxy_release(void);

#endif
