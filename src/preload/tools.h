/* Other libraries that wrap MPI's functions, such as profilers. Wherever one stands in LD_PRELOAD,
 * it gets the program's calls first, and its calls of their profiling names come to coll. */
#ifndef COLL_PRELOAD_TOOLS_H
#define COLL_PRELOAD_TOOLS_H

#include "preload/entries.h"

/* Those that are there at the start, the program among them. That must not wait for a call, which
 * some ranks may never make before a tool's own collectives. */
void tools_adopt(void);
/* Returns whether this definition of `symbol` is a tool's, and has been made to call coll. */
bool tool_adopt_at(const void *definition, const char *symbol);

/* Whether the program's calls of it come to coll, straight or through a tool. */
bool reaches_coll(const char *symbol);
/* The MPI's own, or NULL. */
any_function *definition_beneath_tools(const char *symbol);

#endif
