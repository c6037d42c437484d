/* Puts the ranks of a trace on one time line, although their nodes' clocks differ. */
#ifndef COLL_NET_CLOCK_SYNC_H
#define COLL_NET_CLOCK_SYNC_H

#include "net/endpoint.h"

/* Collective. Measures how far this node's clock is from rank 0's, and offers that to the clock. */
void clock_sync(const struct endpoint *endpoint);

#endif
