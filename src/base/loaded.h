/* Finds symbols among the loaded libraries, even those that dlopen gave local scope. */
#ifndef COLL_BASE_LOADED_H
#define COLL_BASE_LOADED_H

#include <stdbool.h>

/* Whether a library's file has this name. Asking dlopen would search the file system. */
bool is_loaded(const char *file);

/* The first library through which dlsym finds `name` elsewhere than in the caller's own library,
 * as a handle that is never to be closed. NULL if there is none. */
void *loaded_scope_with(const char *name);

#endif
