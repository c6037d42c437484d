#include "shm/yama.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* 0 if it has none. The line is "ID (NAME) STATE PARENT ...", and a name may hold anything. */
static pid_t parent_of(pid_t process)
{
    char path[32], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *end_of_name = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return end_of_name ? (pid_t)strtol(end_of_name + strlen(") S"), NULL, 10) : 0;
}

static bool descends_from(pid_t process, pid_t ancestor)
{
    while (process > 1 && process != ancestor)
        process = parent_of(process);
    return process == ancestor;
}

void yama_admit(pid_t peer)
{
    static pid_t owner, named;
    if (owner != getpid())
        owner = named = getpid();
    pid_t ancestor = named;
    while (ancestor > 1 && !descends_from(peer, ancestor))
        ancestor = parent_of(ancestor);
    if (ancestor > 1)
        prctl(PR_SET_PTRACER, (unsigned long)(named = ancestor), 0, 0, 0);
}
