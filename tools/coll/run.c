#include "coll/command.h"

#include "base/launcher_environment.h"
#include "coll/preload.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

static int run(int argc, char **argv)
{
    static const struct option none[] = {{0}};
    if (next_option(argc, argv, "+:", none) != -1)
        return complain(EXIT_USAGE, "%s", coll_last_error());
    if (optind == argc)
        return complain(EXIT_USAGE, "run needs a program (try coll run --help)");
    char **command = argv + optind, process[16];
    if (!add_preload())
        return complain(EXIT_FAILURE, "%s", coll_last_error());
    snprintf(process, sizeof process, "%d", (int)getpid());
    setenv(RUN_MARKER, process, 1);
    execvp(command[0], command);
    const int error = errno;
    const bool is_here = error == ENOENT && !strchr(command[0], '/') && !access(command[0], X_OK);
    return complain(error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE, "cannot run %s: %s",
                    command[0],
                    is_here ? "it is not on the PATH; put ./ before it" : strerror(error));
}

const struct command run_command = {
    .name = "run",
    .summary = "run an unmodified MPI program on coll",
    .help = "usage: mpiexec ... coll run PROGRAM [ARGUMENT ...]\n\n"
            "Adds libcoll_pmpi.so to the end of LD_PRELOAD, and becomes the program, so its\n"
            "signals and exit status are the program's. This build serves the ABIs:\n"
            "  " COLL_ABIS "\n\n"
            "COLL_REPORT=1 shows what coll did, and `coll compare` what it gained.\n\n"
            "example: COLL_REPORT=1 mpiexec -n 8 coll run ./app input.txt\n",
    .run = run,
    .passes_arguments = true,
};
