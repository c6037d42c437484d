#include "compare/timed_job.h"

#include "base/error.h"
#include "coll/preload.h"
#include "observe/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_STARTED = 127 };

static int count_of(char **list)
{
    int count = 0;
    while (list[count])
        count++;
    return count;
}

/* NULL if memory ran out. */
static char **with_exports(char **command)
{
    char **longer = calloc(count_of(command) + 2 * count_of(environ) + 1, sizeof *longer);
    char **end = longer;
    if (!longer)
        return NULL;
    *end++ = *command++;
    for (char **entry = environ; *entry; entry++)
        if (strstr(*entry, "COLL_") == *entry || strstr(*entry, "LD_PRELOAD=") == *entry ||
            strstr(*entry, "LD_LIBRARY_PATH=") == *entry) {
            *end++ = "-x";
            *end++ = *entry;
        }
    memcpy(end, command, count_of(command) * sizeof *command);
    return longer;
}

/* Every run gets the same input: a file from its start, or nothing. */
static void become(const struct timed_job *job, enum job_side side)
{
    if (isatty(STDIN_FILENO) || lseek(STDIN_FILENO, 0, SEEK_SET) != 0)
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(fileno(job->output), STDOUT_FILENO);
    dup2(fileno(job->output), STDERR_FILENO);
    if (side == WITH_REPORT)
        setenv("COLL_REPORT", "1", 1);
    if (side == WITHOUT_COLL || add_preload()) {
        char **command = job->is_open_mpi ? with_exports(job->command) : job->command;
        if (command)
            execvp(command[0], command);
        error_describe("cannot run %s: %s", job->command[0], strerror(errno));
    }
    dprintf(STDERR_FILENO, "coll: %s\n", coll_last_error());
    _exit(EXIT_NOT_STARTED);
}

bool job_time(struct timed_job *job, enum job_side side, double *seconds)
{
    if (job->output)
        fclose(job->output);
    if (!(job->output = tmpfile()))
        return FAIL(false, "cannot make a file for the job's output: %s", strerror(errno));
    const int64_t start = clock_now();
    const pid_t child = fork();
    int status = 0;
    if (child == 0)
        become(job, side);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return FAIL(false, "cannot start the job: %s", strerror(errno));
    *seconds = (double)(clock_now() - start) / NS_PER_SECOND;
    rewind(job->output);
    return status == 0 ||
           FAIL(false, "the job %s coll ended with %s %d",
                side == WITHOUT_COLL ? "without" : "with", WIFEXITED(status) ? "status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

struct timed_job job_of(char **command)
{
    const char *name = basename(command[0]);
    char line[256] = "";
    struct timed_job job = {.command = (char *[]){command[0], "--version", NULL}};
    if ((strstr(name, "mpiexec") == name || strstr(name, "mpirun") == name ||
         strcmp(name, "orterun") == 0) &&
        job_time(&job, WITHOUT_COLL, &(double){0}) && fgets(line, sizeof line, job.output))
        job.is_open_mpi = strstr(line, "(Open");
    job.command = command;
    return job;
}
