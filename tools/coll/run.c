#include "coll/command.h"

#include "coll/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, SONAME_SIZE = 256 };

/* Starts ldd on the file that execvp would take, and returns its output, or NULL. */
static FILE *list_libraries(char *program, pid_t *child)
{
    char *command[] = {"sh", "-c", "exec 2>&1; ldd -- \"$(command -v -- \"$0\")\"", program, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawn(child, "/bin/sh", &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *listing = error ? NULL : fdopen(ends[0], "r");
    if (!listing)
        close(ends[0]);
    return listing;
}

/* Whether the program is linked with an MPI, and not with coll's. Of a script, or of a program that
 * loads its MPI later, nothing is known yet: the preloaded library checks those. */
static bool uses_another_mpi(char *program, char soname[SONAME_SIZE])
{
    pid_t child = 0;
    FILE *listing = list_libraries(program, &child);
    if (!listing)
        return false;
    bool has_ours = false, has_any = false;
    for (char name[SONAME_SIZE]; fscanf(listing, "%255s%*[^\n]", name) == 1;) {
        has_ours |= strcmp(name, COLL_MPI_SONAME) == 0;
        /* The last is the MPI itself, on which the libraries of its bindings depend. */
        if (fnmatch("libmpi@(|ch*|_*).so*", name, FNM_EXTMATCH) == 0) {
            memcpy(soname, name, SONAME_SIZE);
            has_any = true;
        }
    }
    fclose(listing);
    waitpid(child, NULL, 0);
    return has_any && !has_ours;
}

static int run(int argc, char **argv)
{
    static const struct option none[] = {{0}};
    if (next_option(argc, argv, "+:", none) != -1)
        return complain(EXIT_USAGE, "%s", coll_last_error());
    if (optind == argc)
        return complain(EXIT_USAGE, "run needs a program (try coll run --help)");
    char **command = argv + optind, preload[PATH_MAX], soname[SONAME_SIZE];
    if (uses_another_mpi(command[0], soname))
        return complain(EXIT_FAILURE,
                        "%s uses another MPI (%s) than coll was built for (%s); build coll with "
                        "-DMPI_C_COMPILER= the program's mpicc, or the program with %s",
                        command[0], soname, COLL_MPI_SONAME, COLL_MPICC);
    if (!find_preload(preload) || !add_preload(preload))
        return complain(EXIT_FAILURE, "%s", coll_last_error());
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
            "signals and exit status are the program's. It refuses a program that is linked\n"
            "with another MPI than " COLL_MPI_SONAME ".\n\n"
            "COLL_REPORT=1 shows what coll did, and COLL_COMPARE=1 what it gained.\n\n"
            "example: COLL_REPORT=1 mpiexec -n 8 coll run ./app input.txt\n",
    .run = run,
    .passes_arguments = true,
};
