#include "options.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

enum { UNSET = -1, MAX_SIZE_SKEW = 100 };

enum {
    OPERAND = 1, /* what getopt returns for a word that is no option */
    OPTION_ALGORITHM = UCHAR_MAX + 1,
    OPTION_COMPARE,
    OPTION_FACTOR,
    OPTION_REWRITE,
    OPTION_NO_REWRITE,
    OPTION_ROTATE_ROOT,
    OPTION_NO_ROTATE_ROOT,
    OPTION_GROUP_SIZE,
    OPTION_REUSE_GROUP,
    OPTION_DENSITY,
    OPTION_SIZE_SKEW,
    OPTION_SEED,
    OPTION_OVERLAP,
    OPTION_PROXY,
    OPTION_FORMAT,
    OPTION_TOUCH,
    OPTION_ARRIVAL_SKEW,
    OPTION_PROGRESS,
    OPTION_NO_PROGRESS,
    OPTION_ALLOC,
    OPTION_FORM,
    OPTION_RIVAL,
    OPTION_CODES
};

static const char short_options[] = "-:m:i:x:M:d:fczlhv";
static const struct option long_options[] = {
    {"message-size", required_argument, NULL, 'm'},
    {"iterations", required_argument, NULL, 'i'},
    {"warmup", required_argument, NULL, 'x'},
    {"full", no_argument, NULL, 'f'},
    {"validation", no_argument, NULL, 'c'},
    {"tail-lat", no_argument, NULL, 'z'},
    {"in-place", no_argument, NULL, 'l'},
    {"mem-limit", required_argument, NULL, 'M'},
    {"accelerator", required_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {"algorithm", required_argument, NULL, OPTION_ALGORITHM},
    {"compare", no_argument, NULL, OPTION_COMPARE},
    {"factor", required_argument, NULL, OPTION_FACTOR},
    {"rewrite", no_argument, NULL, OPTION_REWRITE},
    {"no-rewrite", no_argument, NULL, OPTION_NO_REWRITE},
    {"rotate-root", no_argument, NULL, OPTION_ROTATE_ROOT},
    {"no-rotate-root", no_argument, NULL, OPTION_NO_ROTATE_ROOT},
    {"group-size", required_argument, NULL, OPTION_GROUP_SIZE},
    {"reuse-group", no_argument, NULL, OPTION_REUSE_GROUP},
    {"density", required_argument, NULL, OPTION_DENSITY},
    {"size-skew", required_argument, NULL, OPTION_SIZE_SKEW},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"overlap", no_argument, NULL, OPTION_OVERLAP},
    {"proxy", no_argument, NULL, OPTION_PROXY},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"touch", no_argument, NULL, OPTION_TOUCH},
    {"arrival-skew", required_argument, NULL, OPTION_ARRIVAL_SKEW},
    {"progress", no_argument, NULL, OPTION_PROGRESS},
    {"no-progress", no_argument, NULL, OPTION_NO_PROGRESS},
    {"alloc", no_argument, NULL, OPTION_ALLOC},
    {"call", required_argument, NULL, OPTION_FORM},
    {"rival", required_argument, NULL, OPTION_RIVAL},
    {0},
};

/* The options that only some operations take. */
static const struct {
    int code;
    enum feature feature;
} restrictions[] = {
    {OPTION_GROUP_SIZE, TAKES_GROUP}, {OPTION_REUSE_GROUP, TAKES_GROUP},
    {OPTION_DENSITY, TAKES_DENSITY},  {OPTION_SIZE_SKEW, TAKES_SIZE_SKEW},
    {OPTION_SEED, TAKES_SEED},        {OPTION_OVERLAP, TAKES_OVERLAP},
    {OPTION_PROXY, TAKES_OVERLAP},    {'l', TAKES_IN_PLACE},
};

/* The pairs of options that exclude each other. */
static const int conflicts[][2] = {
    {OPTION_OVERLAP, 'z'},
    {OPTION_OVERLAP, OPTION_TOUCH},
    {OPTION_OVERLAP, OPTION_ARRIVAL_SKEW},
    {OPTION_TOUCH, OPTION_NO_REWRITE},
    {'l', OPTION_DENSITY},
    {OPTION_ALLOC, 'd'},
    {OPTION_FORM, 'd'},
    {OPTION_RIVAL, 'd'},
};

static const int options_of_floor[] = {OPERAND,
                                       'm',
                                       'i',
                                       'x',
                                       'M',
                                       OPTION_FACTOR,
                                       OPTION_ALLOC,
                                       OPTION_FORMAT,
                                       OPTION_PROGRESS,
                                       OPTION_NO_PROGRESS};

static bool settle_size_range(struct options *options)
{
    if (options->operation->op == COLL_OP_BARRIER)
        options->min_bytes = options->max_bytes = 0;
    if (options->max_bytes == UNSET)
        options->max_bytes = max64(options->min_bytes, MIB);
    if (options->min_bytes == UNSET)
        options->min_bytes = min64(options->max_bytes, max64(1, options->operation->element));
    return options->min_bytes <= options->max_bytes ||
           FAIL(false, "--message-size: the minimum %s is above the maximum %s",
                format_quantity(options->min_bytes, QUANTITY_BYTES).text,
                format_quantity(options->max_bytes, QUANTITY_BYTES).text);
}

static void list_operations_in_error(void)
{
    error_describe("%s; choose from", usage_error());
    for (int i = 0; operation_at(i); i++)
        error_describe("%s %s,", usage_error(), operation_at(i)->name);
    error_describe("%s floor", usage_error());
}

const char *const memory_names[] = {
    [MEMORY_HOST] = "host", [MEMORY_CUDA] = "cuda", [MEMORY_COLL_ALLOC] = "coll_alloc"};

static bool parse_memory(const char *text, struct options *options)
{
    static const char *const names[] = {[MEMORY_HOST] = "none", [MEMORY_CUDA] = "cuda", NULL};
    int index = 0;
    const bool known = parse_choice("--accelerator", text, names, &index);
    options->memory = index;
    return known;
}

static bool parse_format(const char *text, struct options *options)
{
    static const char *const names[] = {
        [FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL};
    int index = 0;
    const bool known = parse_choice("--format", text, names, &index);
    options->format = index;
    return known;
}

static bool parse_operand(const char *word, struct options *options)
{
    if (options->operation)
        return FAIL(false, "unexpected argument '%s'", word);
    options->floor = same_name(word, "floor");
    options->operation = options->floor ? &alltoall_operation : operation_named(word);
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
        return parse_size_range("--message-size", optarg, &options->min_bytes, &options->max_bytes);
    case 'M':
        return parse_size("--mem-limit", optarg, &options->memory_limit);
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
    case 'd':
        return parse_memory(optarg, options);
    case OPTION_ALLOC:
        options->memory = MEMORY_COLL_ALLOC;
        return true;
    case 'z':
        options->percentiles = true;
        return true;
    case 'l':
        options->shape.in_place = true;
        return true;
    case OPTION_FORMAT:
        return parse_format(optarg, options);
    case OPTION_TOUCH:
        options->touch = true;
        return true;
    case OPTION_ARRIVAL_SKEW:
        return parse_nanoseconds("--arrival-skew", optarg, &options->arrival_skew_ns);
    case OPTION_PROGRESS:
    case OPTION_NO_PROGRESS:
        options->progress = code == OPTION_PROGRESS;
        return true;
    case OPTION_ALGORITHM:
        options->all_algorithms = same_name(optarg, "all");
        options->algorithm = options->all_algorithms ? NULL : optarg;
        return true;
    case OPTION_FORM:
        options->form = optarg;
        return true;
    case OPTION_RIVAL:
        options->rival = optarg;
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
    case OPTION_GROUP_SIZE:
        return parse_count("--group-size", optarg, 1, &options->shape.group_size);
    case OPTION_REUSE_GROUP:
        options->shape.reuse_group = true;
        return true;
    case OPTION_DENSITY:
        return parse_real("--density", optarg, 1, &options->shape.density);
    case OPTION_SIZE_SKEW:
        return parse_real("--size-skew", optarg, MAX_SIZE_SKEW, &options->shape.size_skew);
    case OPTION_SEED:
        return parse_count("--seed", optarg, 0, &options->shape.seed);
    case OPTION_OVERLAP:
        options->overlap = true;
        return true;
    case OPTION_PROXY:
        options->proxy = true;
        return true;
    default:
        return reject_option(code, word);
    }
}

static const char *name_of(int code)
{
    const struct option *option = long_options;
    while (option->name && option->val != code)
        option++;
    return option->name;
}

static bool applies_to_floor(int code)
{
    for (int i = 0; i < COUNT_OF(options_of_floor); i++)
        if (code == options_of_floor[i])
            return true;
    return false;
}

static bool fits_device(const struct options *options)
{
    if (options->operation->features & ONLY_ON_HOST)
        return FAIL(false, "-d cuda does not apply to %s", options->operation->name);
    if (options->touch)
        return FAIL(false, "--touch does not go with -d cuda");
    if (options->compare && (options->overlap || options->shape.in_place))
        return FAIL(false, "--%s does not go with -d cuda --compare",
                    options->overlap ? "overlap" : "in-place");
    return true;
}

/* `given` tells for each code whether the command line had it. */
static bool options_fit_together(const struct options *options, const bool *given)
{
    for (int code = 0; options->floor && code < OPTION_CODES; code++)
        if (given[code] && !applies_to_floor(code))
            return FAIL(false, "--%s does not apply to floor", name_of(code));
    const unsigned features =
        options->operation->features | (given[OPTION_ARRIVAL_SKEW] ? TAKES_SEED : 0);
    for (int i = 0; i < COUNT_OF(restrictions); i++)
        if (given[restrictions[i].code] && !(features & restrictions[i].feature))
            return FAIL(false, "--%s does not apply to %s", name_of(restrictions[i].code),
                        options->operation->name);
    if (options->validate && !options->operation->result_is_right)
        return FAIL(false, "--validation does not apply to %s", options->operation->name);
    for (int i = 0; i < COUNT_OF(conflicts); i++)
        if (given[conflicts[i][0]] && given[conflicts[i][1]])
            return FAIL(false, "--%s does not go with --%s", name_of(conflicts[i][0]),
                        name_of(conflicts[i][1]));
    if (options->memory == MEMORY_CUDA && !fits_device(options))
        return false;
    return !options->proxy || options->overlap || FAIL(false, "--proxy needs --overlap");
}

static bool choose(const char *option, const char *text, const char *const *names,
                   const struct operation *operation, int *index)
{
    return !text || (names ? parse_choice(option, text, names, index)
                           : FAIL(false, "%s does not apply to %s", option, operation->name));
}

static bool settle_choices(struct options *options)
{
    const struct operation *operation = options->operation;
    if (operation->features & NEEDS_PRELOAD && (options->algorithm || options->all_algorithms))
        return FAIL(false, "--algorithm does not apply to %s", operation->name);
    return choose("--call", options->form, operation->forms, operation, &options->shape.form) &&
           choose("--rival", options->rival, operation->rivals, operation, &options->shape.rival);
}

enum request parse_options(int argc, char **argv, struct options *options)
{
    *options = (struct options){.min_bytes = UNSET,
                                .max_bytes = UNSET,
                                .size_factor = 2,
                                .iterations = AUTOMATIC,
                                .warmup = AUTOMATIC,
                                .memory_limit = INT64_MAX,
                                .progress = AUTOMATIC,
                                .shape = {.group_size = AUTOMATIC, .seed = 1, .density = 1}};
    bool given[OPTION_CODES] = {false};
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
        given[code] = true;
    }
    for (int word = optind; word < argc; word++)
        if (!parse_operand(argv[word], options))
            return REQUEST_INVALID;
    if (!options->operation) {
        error_describe("no operation given");
        list_operations_in_error();
        return REQUEST_INVALID;
    }
    options->rewrite =
        options->touch || (switches.rewrite == UNSET ? options->compare : switches.rewrite);
    options->rotate_root = switches.rotate_root == UNSET ? options->compare : switches.rotate_root;
    return options_fit_together(options, given) && settle_choices(options) &&
                   settle_size_range(options)
               ? REQUEST_RUN
               : REQUEST_INVALID;
}

int64_t next_size(const struct options *options, int64_t bytes)
{
    if (bytes == 0)
        return options->max_bytes > 0 ? 1 : -1;
    return bytes <= options->max_bytes / options->size_factor ? bytes * options->size_factor : -1;
}

int64_t last_size(const struct options *options)
{
    int64_t bytes = options->min_bytes;
    while (next_size(options, bytes) >= 0)
        bytes = next_size(options, bytes);
    return bytes;
}
