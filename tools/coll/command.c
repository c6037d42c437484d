#include "coll/command.h"

#include "base/error.h"
#include "select/preference.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int complain(int status, const char *format, ...)
{
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "coll: %s\n", message); /* in one piece, since other ranks may print too */
    return status;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
    opterr = 0;
    const int letter = getopt_long(argc, argv, letters, options, NULL);
    if (letter != ':' && letter != '?')
        return letter;
    error_describe(letter == ':' ? "%s needs a value" : "unknown option %s (try coll %s --help)",
                   argv[optind - 1], argv[0]);
    return '?';
}

bool option_value(const char *name, enum quantity kind, int64_t least, int64_t most, int64_t *value)
{
    if (parse_bounded(optarg, kind, least, most, value) == COLL_OK)
        return true;
    error_describe("--%s: %s", name, coll_last_error());
    return false;
}

bool operation_argument(int argc, char **argv, coll_op *op, bool *given)
{
    *given = optind < argc;
    if (optind + 1 < argc) {
        error_describe("unexpected argument '%s'", argv[optind + 1]);
        return false;
    }
    return !*given || op_parse(argv[optind], op) == COLL_OK;
}

bool has_foreign_launcher(int world_size)
{
    const char *started = getenv("OMPI_COMM_WORLD_SIZE");
    if (!started)
        started = getenv("PMI_SIZE");
    if (world_size > 1 || !started || strtol(started, NULL, 10) < 2)
        return false;
    error_describe("each of the %s ranks is alone, because another MPI's launcher started them; "
                   "use %s",
                   started, COLL_MPIEXEC);
    return true;
}
