#include <coll/version.h>

#define DOTTED(major, minor, patch) #major "." #minor "." #patch
#define EXPANDED(major, minor, patch) DOTTED(major, minor, patch)

const char *coll_version(void)
{
    return EXPANDED(COLL_VERSION_MAJOR, COLL_VERSION_MINOR, COLL_VERSION_PATCH);
}
