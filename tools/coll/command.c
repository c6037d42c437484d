#include "coll/command.h"

#include "base/error.h"
#include "base/text.h"
#include "select/preference.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

int complain(int status, const char *format, ...)
{
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong for a file compiled twice */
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

/* The functions that have no operation of their own. */
static bool is_variant(const char *name, coll_op *op)
{
    static const struct {
        const char *name;
        coll_op op;
    } variants[] = {{"allgatherv", COLL_OP_ALLGATHER},
                    {"reduce_scatter_block", COLL_OP_REDUCE_SCATTER},
                    {"neighbor_allgatherv", COLL_OP_NEIGHBOR_ALLGATHER},
                    {"neighbor_alltoallv", COLL_OP_NEIGHBOR_ALLTOALL},
                    {"neighbor_alltoallw", COLL_OP_NEIGHBOR_ALLTOALL},
                    {"multicast_group", COLL_OP_MULTICAST},
                    {"broadcast", COLL_OP_BCAST}};
    for (int i = 0; i < COUNT_OF(variants); i++)
        if (same_name(name, variants[i].name)) {
            *op = variants[i].op;
            return true;
        }
    return false;
}

static void cut_suffix(char *name, const char *suffix)
{
    const size_t length = strlen(name), tail = strlen(suffix);
    if (length > tail && strcasecmp(name + length - tail, suffix) == 0)
        name[length - tail] = '\0';
}

static bool read_operation(const char *text, coll_op *op)
{
    char copy[64], *name = copy;
    snprintf(copy, sizeof copy, "%s", text);
    name += strncasecmp(name, "mpi_", 4) == 0 ? 4 : strncasecmp(name, "coll_", 5) == 0 ? 5 : 0;
    name += *name == 'i' || *name == 'I';
    cut_suffix(name, "_c");
    cut_suffix(name, "_init");
    return is_variant(name, op) || op_parse(name, op) == COLL_OK || op_parse(text, op) == COLL_OK;
}

bool operation_argument(int argc, char **argv, coll_op *op, bool *given)
{
    *given = optind < argc;
    if (optind + 1 < argc) {
        error_describe("unexpected argument '%s'", argv[optind + 1]);
        return false;
    }
    return !*given || read_operation(argv[optind], op);
}
