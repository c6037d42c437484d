/* The rest of coll, of which there is a build for each ABI of MPI. */
#ifndef COLL_PRELOAD_BACK_END_H
#define COLL_PRELOAD_BACK_END_H

#include "preload/entries.h"

/* Loads it if an MPI is there. A failure shows at the first call. */
void back_end_load(void);
/* NULL if the call is to go to the MPI untouched. */
any_function *back_end_wrapper(const struct entry *entry);

/* Whether it has seen a collective call, and so writes its own report. */
bool back_end_has_report(void);
/* Why the program's MPI cannot be served. Empty if it can, or if there is none. */
const char *back_end_refusal(void);

#endif
