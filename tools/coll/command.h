/* The subcommands of `coll`, and what they share. */
#ifndef COLL_TOOL_COMMAND_H
#define COLL_TOOL_COMMAND_H

#include "base/units.h"

#include <coll/model.h>

#include <getopt.h>
#include <stdbool.h>

enum { EXIT_USAGE = 2 };

struct command {
    const char *name, *summary, *help;
    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
    bool passes_arguments; /* to another program, whose --help is its own */
};

extern const struct command run_command, compare_command, info_command, draw_command, list_command,
    explain_command, check_command, tune_command;

/* Prints "coll: message", and returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* getopt_long, but a bad option gives '?' with its cause in coll_last_error. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* Reads optarg. On failure, coll_last_error names the option and the cause. */
bool option_value(const char *name, enum quantity kind, int64_t least, int64_t most,
                  int64_t *value);

/* Reads the one argument left after the options, if there is one: *given tells. It may be the name
 * of any function that runs the operation. */
bool operation_argument(int argc, char **argv, coll_op *op, bool *given);

#endif
