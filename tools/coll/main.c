#include "coll/command.h"

#include "base/arith.h"

#include <coll/version.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {
#if !COLL_SIMULATED
    &run_command,  &compare_command, &info_command,
#endif
    &list_command, &explain_command, &tune_command, &check_command, &draw_command};

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int usage(FILE *stream, int status)
{
    fputs("usage: coll COMMAND [OPTION ...]\n       coll --version\n\n", stream);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`coll COMMAND --help` describes a command, with an example.\n\n"
          "example: COLL_REPORT=1 mpiexec -n 8 coll run ./app\n",
          stream);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return usage(stderr, EXIT_USAGE);
    if (asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0)
        return usage(stdout, EXIT_SUCCESS);
    if (strcmp(argv[1], "--version") == 0) {
        printf("coll %s\n", coll_version());
        return EXIT_SUCCESS;
    }
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i]->name) != 0)
            continue;
        for (int a = 2; a < argc && (a == 2 || !commands[i]->passes_arguments); a++)
            if (asks_for_help(argv[a])) {
                fputs(commands[i]->help, stdout);
                return EXIT_SUCCESS;
            }
        return commands[i]->run(argc - 1, argv + 1);
    }
    return complain(EXIT_USAGE, "unknown command '%s' (try coll --help)", argv[1]);
}

int main(int argc, char **argv)
{
    const int status = dispatch(argc, argv);
    return fflush(stdout) == 0 ? status : complain(EXIT_FAILURE, "cannot write the output");
}
