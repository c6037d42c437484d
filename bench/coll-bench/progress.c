#include "progress.h"

#include "base/units.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
/* Open MPI 5's mpiexec passes on only whole lines. This ends one, and leaves the cursor on it. */
#define STAY_ON_LINE "\033[A\n"

enum { TEXT_SIZE = 256, LAUNCHER_DEPTH = 4 };

/* mpiexec stands between its ranks and the user's terminal, so its streams are the ones that count.
 * Returns this process if mpiexec is not among its close ancestors. */
static long launcher(void)
{
    long process = getppid();
    for (int depth = 0; depth < LAUNCHER_DEPTH; depth++) {
        char path[TEXT_SIZE], status[TEXT_SIZE] = "";
        snprintf(path, sizeof path, "/proc/%ld/stat", process);
        FILE *file = fopen(path, "r");
        if (!file)
            break;
        const char *after_name = fgets(status, sizeof status, file) ? strrchr(status, ')') : NULL;
        fclose(file);
        if (!after_name)
            break;
        if (fnmatch("*(@(mpiexec|mpirun|orterun|prterun)*", status, FNM_EXTMATCH) == 0)
            return process;
        process = strtol(after_name + strlen(") S "), NULL, 10);
    }
    return getpid();
}

static bool is_terminal(long process, int descriptor)
{
    char path[TEXT_SIZE], target[TEXT_SIZE] = "";
    snprintf(path, sizeof path, "/proc/%ld/fd/%d", process, descriptor);
    return readlink(path, target, sizeof target - 1) > 0 &&
           fnmatch("/dev/@(pts/|tty)*", target, FNM_EXTMATCH) == 0;
}

/* Results that appear on the terminal show the progress themselves. */
static bool user_sees_no_results(void)
{
    const long process = launcher();
    return is_terminal(process, STDERR_FILENO) && !is_terminal(process, STDOUT_FILENO);
}

struct progress progress_create(const struct options *options, int rank, int steps_per_size)
{
    struct progress progress = {0};
    if (rank == 0)
        progress.shown =
            options->progress == AUTOMATIC ? user_sees_no_results() : options->progress != 0;
    for (int64_t bytes = options->min_bytes; bytes >= 0; bytes = next_size(options, bytes))
        progress.steps += steps_per_size;
    return progress;
}

void progress_step(struct progress *progress, const char *operation, int64_t bytes,
                   const char *algorithm)
{
    if (progress->shown)
        fprintf(stderr, ERASE_LINE "[%d/%d] %s of %s%s%s" STAY_ON_LINE, ++progress->started,
                progress->steps, operation, format_quantity(bytes, QUANTITY_BYTES).text,
                algorithm ? ", " : "", algorithm ? algorithm : "");
}

void progress_erase(const struct progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE STAY_ON_LINE, stderr);
}
