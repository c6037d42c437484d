/* Where the calls of an entry go. Each function returns NULL if there is nowhere. */
#ifndef COLL_PRELOAD_DISPATCH_H
#define COLL_PRELOAD_DISPATCH_H

#include "preload/entries.h"

any_function *dispatch_first_call(struct entry *entry, bool is_wanted);
/* A library that has a stub of MPI beneath it keeps that. */
any_function *dispatch_by_caller(const struct entry *entry, const void *caller);
any_function *dispatch_for_tool(struct entry *entry);

#endif
