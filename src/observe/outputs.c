#include "observe/outputs.h"

#include "base/error.h"
#include "base/text.h"
#include "observe/clock.h"
#include "observe/joint_file.h"
#include "observe/observation.h"
#include "observe/trace_buffer.h"
#include "observe/writers.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

struct output {
    const char *variable;
    coll_status (*write)(const char *path, const struct process *process);
    char path[PATH_MAX]; /* empty if it is not to be written */
    char trouble[ERROR_TEXT_SIZE];
};

static struct output report = {.variable = "COLL_REPORT", .write = report_write},
                     trace = {.variable = "COLL_TRACE", .write = trace_write};

static struct {
    pthread_mutex_t lock; /* over starting */
    atomic_bool started, compared, has_trouble;
    bool prints_table;
    int rank, ranks;
    pid_t id; /* so that a forked child stays silent */
} own = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void give_up(struct output *output)
{
    output->path[0] = '\0';
    text_append(output->trouble, sizeof output->trouble, "%s: %s; the job goes on without it",
                output->variable, coll_last_error());
    own.has_trouble = true;
}

static void prepare(struct output *output, const char *path)
{
    if (*path && joint_file_clear(path, output->path) != COLL_OK)
        give_up(output);
}

static coll_status start_tracing(int64_t limit)
{
    if (strcmp(trace.path, report.path) == 0)
        return FAIL(COLL_ERR_FILE, "COLL_REPORT names the same file");
    return trace_start(limit) ? COLL_OK
                              : FAIL(COLL_ERR_MEMORY, "out of memory for %" PRId64 " spans", limit);
}

bool outputs_have_started(void)
{
    return own.started;
}

void outputs_start(const struct output_settings *settings, int rank, int ranks)
{
    if (own.started)
        return;
    pthread_mutex_lock(&own.lock);
    if (!own.started) {
        own.rank = rank;
        own.ranks = ranks;
        own.id = COLL_SIMULATED ? 0 : getpid();
        own.prints_table = settings->table == REPORT_EVERY_RANK ||
                           (settings->table == REPORT_FIRST_RANK && rank == 0);
        prepare(&report, settings->report_path);
        prepare(&trace, settings->trace_path);
        if (*trace.path && start_tracing(settings->trace_limit) != COLL_OK)
            give_up(&trace);
        /* Ranks that print nothing pay the same as rank 0, whose times would show the difference.
         */
        observing = settings->table != REPORT_NONE || *report.path || *trace.path;
        own.started = true;
    }
    pthread_mutex_unlock(&own.lock);
}

void outputs_add_comparison(void)
{
    observing = own.compared = true;
}

bool outputs_have_trouble(void)
{
    return own.has_trouble;
}

void outputs_tell_trouble(bool speaker)
{
    if (!atomic_exchange(&own.has_trouble, false))
        return;
    if (*report.trouble)
        warn_once(speaker, "%s", report.trouble);
    if (*trace.trouble)
        warn_once(speaker, "%s", trace.trouble);
}

static void finish(const struct output *output, const struct process *process)
{
    if (*output->path && output->write(output->path, process) != COLL_OK)
        warn_once(true, "%s: %s; rank %d is left out", output->variable, coll_last_error(),
                  process->rank);
}

/* Not in MPI_Finalize: some bindings bypass its wrapper, and a program of sessions never calls it.
 */
__attribute__((destructor)) static void write_outputs(void)
{
    if (!own.started || (!COLL_SIMULATED && own.id != getpid()))
        return;
    char host[HOST_NAME_MAX + 1] = "";
    if (COLL_SIMULATED)
        clock_end_simulation();
    else
        gethostname(host, sizeof host - 1);
    const struct process process = {own.rank, own.ranks, host, program_invocation_short_name,
                                    own.compared};
    outputs_tell_trouble(true);
    if (own.prints_table)
        report_print(&process);
    finish(&report, &process);
    finish(&trace, &process);
}
