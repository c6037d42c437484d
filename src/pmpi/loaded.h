/* Finds symbols among the loaded libraries, even those that dlopen gave local scope. */
#ifndef COLL_PMPI_LOADED_H
#define COLL_PMPI_LOADED_H

/* The first library through which dlsym finds `name` elsewhere than in the caller's own library,
 * as a handle that is never to be closed. NULL if there is none. */
void *loaded_scope_with(const char *name);

#endif
