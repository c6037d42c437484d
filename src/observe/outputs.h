/* Prepares the report and the trace at a process's first call, and writes them when it exits. */
#ifndef COLL_OBSERVE_OUTPUTS_H
#define COLL_OBSERVE_OUTPUTS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum report_scope { REPORT_NONE, REPORT_FIRST_RANK, REPORT_EVERY_RANK };

struct output_settings {
    enum report_scope table;
    char report_path[PATH_MAX], trace_path[PATH_MAX]; /* empty for none */
    int64_t trace_limit;
};

/* Only the first call counts. It settles is_observing and trace_is_on. */
void outputs_start(const struct output_settings *settings, int rank, int ranks);
bool outputs_have_started(void);
/* Observes calls from now on, whatever this process's own settings are. */
void outputs_add_comparison(void);

/* Whether an output could not be prepared, and nobody has said so. That is said at exit, unless
 * ranks have agreed on one of them as the `speaker` before. */
bool outputs_have_trouble(void);
void outputs_tell_trouble(bool speaker);

#endif
