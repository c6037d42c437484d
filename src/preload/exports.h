/* The preload has the functions of every MPI, but programs probe for the later ones, and for MPI
 * itself. So it edits its own table of symbols, to define nothing that the process would lack. */
#ifndef COLL_PRELOAD_EXPORTS_H
#define COLL_PRELOAD_EXPORTS_H

#include "preload/entries.h"

/* From now on the loader asks exports_resolve. */
void exports_start(void);
/* What `asker` is to take for the symbol, by the libraries that are there now. */
any_function *exports_resolve(const struct entry *entry, const void *asker);

#endif
