#include "base/caches.h"

#include "base/copy.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int64_t private_cache_bytes(void)
{
    static _Atomic int64_t bytes = -1; /* a virtual machine is slow to say */
    if (bytes < 0)
        bytes = max64(0, sysconf(_SC_LEVEL2_CACHE_SIZE));
    return bytes;
}

static int64_t shared_cache_bytes = INT64_MAX;

/* For an EPYC, sysconf gives the sum of all that the package has. */
static void find_shared_cache(void)
{
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re");
    char kib[32];
    if (file && fgets(kib, sizeof kib, file))
        shared_cache_bytes = strtol(kib, NULL, 10) * KIB;
    if (file)
        fclose(file);
}

/* Intel's servers have copy_prefetching for such sizes. */
bool is_best_uncached(int64_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return HAS_UNCACHED_STORES && bytes >= MIB && !is_intel() &&
           pthread_once(&once, find_shared_cache) == 0 && bytes >= shared_cache_bytes / 4 * 3;
}
