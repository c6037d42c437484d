/* The library to preload, which lies at a known distance from this program. */
#ifndef COLL_TOOL_PRELOAD_H
#define COLL_TOOL_PRELOAD_H

#include <limits.h>
#include <stdbool.h>

/* On failure, coll_last_error says where it should have been. */
bool find_preload(char path[PATH_MAX]);

/* Adds it to the environment's LD_PRELOAD. On failure, coll_last_error has the cause. */
bool add_preload(const char *path);

#endif
