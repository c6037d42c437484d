/* All ranks' routers in one process, with envelopes copied from one to another. */
#ifndef COLL_SWEEP_ROUTERS_H
#define COLL_SWEEP_ROUTERS_H

#include "plan/check/check.h"
#include "route/router.h"
#include "sweep/script.h"

/* Sees each envelope. */
typedef void envelope_watcher(void *context, int from, const struct envelope *envelope);

/* Takes routers that have been started to their end. Checks that each gets just the envelopes that
 * it expects, and that they all learn the greatest load. Counts envelopes as steps. */
struct verdict routers_run(struct router *routers, int ranks, envelope_watcher *watcher,
                           void *context);

/* Routes the script's messages or blocks, and checks what every rank ends up with. */
struct verdict check_routed(coll_op op, const struct routing *routing, const struct node_map *nodes,
                            const struct script *script);

#endif
