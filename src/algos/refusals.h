/* Preconditions that algorithms of several operations share. */
#ifndef COLL_ALGOS_REFUSALS_H
#define COLL_ALGOS_REFUSALS_H

#include "algos/machine.h"

const char *needs_shared_memory(const struct cost_input *call);
const char *needs_single_copy(const struct cost_input *call);
const char *needs_consecutive_nodes(const struct cost_input *call);
const char *needs_torus(const struct cost_input *call);
const char *needs_two_levels(const struct cost_input *call);

#endif
