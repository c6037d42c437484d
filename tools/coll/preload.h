/* Sets the environment up for a program to run on coll. */
#ifndef COLL_TOOLS_COLL_PRELOAD_H
#define COLL_TOOLS_COLL_PRELOAD_H

#include <stdbool.h>

/* On failure, coll_last_error has the cause. */
bool add_preload(void);

#endif
