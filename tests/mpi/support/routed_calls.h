/* Exchanges and alltoallvs of seeded random traffic, whose every byte is checked. */
#ifndef COLL_TESTS_MPI_ROUTED_CALLS_H
#define COLL_TESTS_MPI_ROUTED_CALLS_H

#include "support/api_calls.h"
#include "sweep/script.h"

/* Each call gives another seed. All ranks make the same calls. */
struct script next_script(enum habit habit, size_t longest);

void deposit_script(coll_exchange *exchange, const struct script *script);
void check_messages(coll_exchange *exchange, const struct script *script);
void checked_exchange(coll_exchange *exchange, struct script script);

#define ALLTOALLV_ARGUMENTS(b)                                                      \
    (b).input.base, (b).in_place ? NULL : (b).input.bytes,                          \
        (b).in_place ? NULL : (b).input.offsets, (b).output.base, (b).output.bytes, \
        (b).output.offsets

struct scripted_blocks blocks_of(struct script script, bool in_place);
/* Also frees them. */
void check_blocks(struct scripted_blocks *scripted);
void checked_alltoallv(coll_comm *comm, struct script script, bool in_place);

#endif
