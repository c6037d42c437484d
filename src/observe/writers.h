/* What a process writes when it exits. docs/observing.md describes the formats. */
#ifndef COLL_OBSERVE_WRITERS_H
#define COLL_OBSERVE_WRITERS_H

#include <coll/status.h>

#include <stdbool.h>

/* How long a rank waits for one that holds a file's lock and adds nothing to it. */
enum { LOCK_PATIENCE_MS = 30000 };

struct process {
    int rank, ranks;
    const char *host, *program;
    bool compared; /* one of its communicators was under COLL_COMPARE */
};

/* On standard error. */
void report_print(const struct process *process);
coll_status report_write(const char *path, const struct process *process);
coll_status trace_write(const char *path, const struct process *process);

#endif
