/* coll: fast collective communication. This header includes the whole API.
 *
 * Each header opens with who calls its functions, who owns their buffers, which threads may call
 * them, and how they fail. Where it is silent, a function is local (other ranks need not call it),
 * thread safe, and keeps no pointer that it was given. coll/status.h has the common errors. */
#ifndef COLL_COLL_H
#define COLL_COLL_H

#include <coll/alltoallv.h>
#include <coll/alltoallw.h>
#include <coll/collectives.h>
#include <coll/comm.h>
#include <coll/exchange.h>
#include <coll/gather.h>
#include <coll/gpu.h>
#include <coll/launcher.h>
#include <coll/memory.h>
#include <coll/model.h>
#include <coll/multicast.h>
#include <coll/reducer.h>
#include <coll/reductions.h>
#include <coll/request.h>
#include <coll/send.h>
#include <coll/status.h>
#include <coll/topo.h>
#include <coll/version.h>

#endif
