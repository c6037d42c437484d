#include "options.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { UNSET = -1 };

enum {
    OPERAND = 1, /* what getopt returns for a word that is no option */
    OPTION_ALGORITHM = UCHAR_MAX + 1,
    OPTION_COMPARE,
    OPTION_FACTOR,
    OPTION_REWRITE,
    OPTION_NO_REWRITE,
    OPTION_ROTATE_ROOT,
    OPTION_NO_ROTATE_ROOT
};

static const char short_options[] = "-:m:i:x:fchv";
static const struct option long_options[] = {
    {"message-size", required_argument, NULL, 'm'},
    {"iterations", required_argument, NULL, 'i'},
    {"warmup", required_argument, NULL, 'x'},
    {"full", no_argument, NULL, 'f'},
    {"validation", no_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {"algorithm", required_argument, NULL, OPTION_ALGORITHM},
    {"compare", no_argument, NULL, OPTION_COMPARE},
    {"factor", required_argument, NULL, OPTION_FACTOR},
    {"rewrite", no_argument, NULL, OPTION_REWRITE},
    {"no-rewrite", no_argument, NULL, OPTION_NO_REWRITE},
    {"rotate-root", no_argument, NULL, OPTION_ROTATE_ROOT},
    {"no-rotate-root", no_argument, NULL, OPTION_NO_ROTATE_ROOT},
    {0},
};

static const char help_after_operations[] =
    "\n"
    "Options of the OSU benchmarks:\n"
    "  -m, --message-size [MIN:]MAX  sizes in bytes, or with k, M or G (default 1:1M)\n"
    "  -i, --iterations N            timed calls per size (default 1000, or 100 above\n"
    "                                8 KiB; fewer if they would take over 0.2 s)\n"
    "  -x, --warmup N                untimed calls before those (default: a tenth)\n"
    "  -f, --full                    add the minimum, the maximum and the iterations\n"
    "  -c, --validation              check every byte of as many more calls, untimed\n"
    "  -h, --help                    print this text\n"
    "  -v, --version                 print the version\n"
    "\n"
    "Other options:\n"
    "  --compare                     time the MPI too; add its latency, the speed-up\n"
    "                                and the algorithm that coll chose\n"
    "  --algorithm NAME              force an algorithm; `coll list` names them\n"
    "  --factor N                    make each size N times the last (default 2)\n"
    "  --[no-]rewrite                write the send buffer anew before each call\n"
    "  --[no-]rotate-root            move the root to the next rank after each call\n"
    "The last two are on under --compare: unchanged buffers stay in the readers'\n"
    "caches, which flatters shared memory.\n"
    "\n"
    "Method:\n"
    "  Each call is timed alone. The ranks meet before and after it, so none runs\n"
    "  ahead, and buffers are rewritten while no clock runs. Ranks that are all on one\n"
    "  node start at an agreed instant. A time includes one reading of the clock.\n"
    "  Without --compare the figures are OSU's: each rank's mean time in a call, and\n"
    "  the average, minimum and maximum of that over the ranks.\n"
    "  With --compare a call takes as long as its slowest rank. coll and the MPI take\n"
    "  turns over 10 batches each, with the same buffers and roots. The figures are\n"
    "  the median, minimum and maximum of the batches' means.\n"
    "\n"
    "Exit status: 0, or 1 after a failure or a wrong result, or 2 for bad usage.\n"
    "\n"
    "Example:\n"
    "  mpiexec -n 2 coll-bench bcast --compare -m 8:4M\n";

void print_help(void)
{
    puts("Usage: mpiexec -n RANKS coll-bench OPERATION [OPTION]...\n"
         "Times one of coll's collectives over a range of message sizes.\n"
         "\n"
         "Operations:");
    for (int i = 0; operation_at(i); i++)
        printf("  %-10s a size is that of %s\n", operation_at(i)->name,
               operation_at(i)->size_meaning);
    fputs(help_after_operations, stdout);
}

static char error_text[ERROR_TEXT_SIZE];

/* base/units.c reports through this too. The library's own is private to the library. */
void error_describe(const char *format, ...)
{
    char text[sizeof error_text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(error_text, text, strlen(text) + 1);
}

const char *usage_error(void)
{
    return error_text;
}

static bool parse_count(const char *option, const char *text, int64_t least, int64_t *count)
{
    return parse_bounded(text, QUANTITY_COUNT, least, INT_MAX, count) == COLL_OK ||
           FAIL(false, "%s: %s", option, error_text);
}

static bool parse_size(const char *text, int64_t *bytes)
{
    return parse_quantity(text, QUANTITY_BYTES, bytes) == COLL_OK ||
           FAIL(false, "--message-size: %s", error_text);
}

/* MAX, MIN:MAX, MIN: or :MAX. */
static bool parse_size_range(const char *text, struct options *options)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return parse_size(text, &options->max_bytes);
    char min_text[ERROR_TEXT_SIZE];
    snprintf(min_text, sizeof min_text, "%.*s", (int)(colon - text), text);
    return (!min_text[0] || parse_size(min_text, &options->min_bytes)) &&
           (!colon[1] || parse_size(colon + 1, &options->max_bytes));
}

static bool settle_size_range(struct options *options)
{
    if (options->max_bytes == UNSET)
        options->max_bytes = max64(options->min_bytes, MIB);
    if (options->min_bytes == UNSET)
        options->min_bytes = min64(options->max_bytes, 1);
    return options->min_bytes <= options->max_bytes ||
           FAIL(false, "--message-size: the minimum %s is above the maximum %s",
                format_quantity(options->min_bytes, QUANTITY_BYTES).text,
                format_quantity(options->max_bytes, QUANTITY_BYTES).text);
}

static void list_operations_in_error(void)
{
    for (int i = 0; operation_at(i); i++)
        text_append(error_text, sizeof error_text, "%s %s", i ? "," : "; choose from",
                    operation_at(i)->name);
}

static bool parse_operand(const char *word, struct options *options)
{
    if (options->operation)
        return FAIL(false, "unexpected argument '%s'", word);
    options->operation = operation_named(word);
    if (!options->operation) {
        error_describe("unknown operation '%s'", word);
        list_operations_in_error();
    }
    return options->operation != NULL;
}

static bool reject_option(int code, const char *word)
{
    if (code == ':')
        return FAIL(false, "option '%s' needs a value", word);
    if (strncmp(word, "--", 2) != 0)
        return FAIL(false, "unknown option '-%c'", optopt);
    if (optopt)
        return FAIL(false, "option '%.*s' takes no value", (int)strcspn(word, "="), word);
    return FAIL(false, "unknown or ambiguous option '%s'", word);
}

/* The switches whose default depends on --compare: true, false or UNSET. */
struct switches {
    int rewrite, rotate_root;
};

static bool parse_option(int code, const char *word, struct options *options,
                         struct switches *switches)
{
    switch (code) {
    case OPERAND:
        return parse_operand(optarg, options);
    case 'm':
        return parse_size_range(optarg, options);
    case 'i':
        return parse_count("--iterations", optarg, 1, &options->iterations);
    case 'x':
        return parse_count("--warmup", optarg, 0, &options->warmup);
    case OPTION_FACTOR:
        return parse_count("--factor", optarg, 2, &options->size_factor);
    case 'f':
        options->full = true;
        return true;
    case 'c':
        options->validate = true;
        return true;
    case OPTION_ALGORITHM:
        options->algorithm = optarg;
        return true;
    case OPTION_COMPARE:
        options->compare = true;
        return true;
    case OPTION_REWRITE:
    case OPTION_NO_REWRITE:
        switches->rewrite = code == OPTION_REWRITE;
        return true;
    case OPTION_ROTATE_ROOT:
    case OPTION_NO_ROTATE_ROOT:
        switches->rotate_root = code == OPTION_ROTATE_ROOT;
        return true;
    default:
        return reject_option(code, word);
    }
}

enum request parse_options(int argc, char **argv, struct options *options)
{
    *options = (struct options){.min_bytes = UNSET,
                                .max_bytes = UNSET,
                                .size_factor = 2,
                                .iterations = AUTOMATIC,
                                .warmup = AUTOMATIC};
    struct switches switches = {.rewrite = UNSET, .rotate_root = UNSET};
    for (int word = 1;; word = optind) {
        const int code = getopt_long(argc, argv, short_options, long_options, NULL);
        if (code == -1)
            break;
        if (code == 'h')
            return REQUEST_HELP;
        if (code == 'v')
            return REQUEST_VERSION;
        if (!parse_option(code, argv[word], options, &switches))
            return REQUEST_INVALID;
    }
    for (int word = optind; word < argc; word++)
        if (!parse_operand(argv[word], options))
            return REQUEST_INVALID;
    if (!options->operation) {
        error_describe("no operation given");
        list_operations_in_error();
        return REQUEST_INVALID;
    }
    options->rewrite = switches.rewrite == UNSET ? options->compare : switches.rewrite;
    options->rotate_root = switches.rotate_root == UNSET ? options->compare : switches.rotate_root;
    return settle_size_range(options) ? REQUEST_RUN : REQUEST_INVALID;
}

int64_t next_size(const struct options *options, int64_t bytes)
{
    if (bytes == 0)
        return options->max_bytes > 0 ? 1 : -1;
    return bytes <= options->max_bytes / options->size_factor ? bytes * options->size_factor : -1;
}
