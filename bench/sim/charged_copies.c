#include "charged_copies.h"

#include <simgrid/actor.h>
#include <stddef.h>

static const double BYTES_PER_SECOND = 10e9;
static size_t owed_bytes;

void settle_copies(void)
{
    const double seconds = (double)owed_bytes / BYTES_PER_SECOND;
    owed_bytes = 0;
    if (seconds > 0)
        sg_actor_sleep_for(seconds);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_memmove(void *to, const void *from, size_t bytes);
void *__wrap_memmove(void *to, const void *from, size_t bytes);
void *__wrap_memcpy(void *to, const void *from, size_t bytes)
    __attribute__((alias("__wrap_memmove")));

void *__wrap_memmove(void *to, const void *from, size_t bytes)
{
    owed_bytes += bytes;
    if (owed_bytes >= 1024)
        settle_copies();
    return __real_memmove(to, from, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
