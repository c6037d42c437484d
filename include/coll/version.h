/* The version of these headers, and of the library that is loaded. */
#ifndef COLL_VERSION_H
#define COLL_VERSION_H

#include <coll/api.h>

#define COLL_VERSION_MAJOR 0
#define COLL_VERSION_MINOR 1
#define COLL_VERSION_PATCH 0

/* The loaded library's version, as "MAJOR.MINOR.PATCH", in a text that lasts. Local and thread
 * safe, and cannot fail. */
COLL_API const char *coll_version(void);

#endif
