#include "coll/case_options.h"

#include "base/error.h"
#include "base/text.h"
#include "draw/draw.h"
#include "select/profile.h"

#include <stdlib.h>
#include <string.h>

static const struct option options[] = {{"algorithm", required_argument, NULL, 'a'},
                                        {"by", required_argument, NULL, 'v'},
                                        {"radix", required_argument, NULL, 'k'},
                                        {"shape", required_argument, NULL, 's'},
                                        CASE_OPTIONS,
                                        {0}};

/* The letters of the options that apply. */
static const char plan_options[] = "nravbplt";
static const char *const topology_options[TOPOLOGY_COUNT] = {"nrk", "nrk", "nr", "nrs", "ns"};

struct request {
    const char *subject, *algorithm;
    enum view view;
    char given[COUNT_OF(options)];
    struct check_case test;
    struct topology_request topology;
};

static bool read_option(int letter, struct request *request)
{
    switch (letter) {
    case 'a':
        request->algorithm = optarg;
        return true;
    case 'v':
        request->view = same_name(optarg, "ranks") ? VIEW_RANKS : VIEW_ROUNDS;
        return request->view == VIEW_RANKS || same_name(optarg, "rounds") ||
               FAIL(false, "--by: '%s' is not ranks or rounds", optarg);
    case 'k':
        return read_count("radix", 1, &request->topology.radix);
    case 's':
        return torus_parse(optarg, &request->topology.shape) == COLL_OK ||
               FAIL(false, "--shape: %s", coll_last_error());
    default:
        return read_case_option(letter, &request->test);
    }
}

static bool read_request(int argc, char **argv, struct request *request)
{
    for (int letter; (letter = next_option(argc, argv, ":", options)) != -1;) {
        if (!read_option(letter, request))
            return false;
        if (!strchr(request->given, letter))
            text_append(request->given, sizeof request->given, "%c", letter);
    }
    if (optind + 1 < argc)
        return FAIL(false, "unexpected argument '%s'", argv[optind + 1]);
    request->subject = argv[optind];
    if (!request->test.ranks && request->topology.shape.dimensions)
        request->test.ranks = request->topology.shape.size;
    if (!request->subject || !request->test.ranks)
        return FAIL(false,
                    "draw needs a topology or an operation, and --ranks (try coll draw --help)");
    if (request->test.ranks > MOST_DRAWN_RANKS)
        return FAIL(false, "a drawing has at most %d ranks", MOST_DRAWN_RANKS);
    return has_valid_root(&request->test);
}

static bool has_only(const struct request *request, const char *letters)
{
    for (const struct option *option = options; option->name; option++)
        if (strchr(request->given, option->val) && !strchr(letters, option->val))
            return FAIL(false, "--%s does not apply to %s", option->name, request->subject);
    return true;
}

static int run_topology(struct request *request)
{
    request->topology.ranks = request->test.ranks;
    request->topology.root = request->test.root;
    if (!has_only(request, topology_options[request->topology.kind]) ||
        draw_topology(&request->topology) != COLL_OK)
        return complain(EXIT_USAGE, "%s", coll_last_error());
    return EXIT_SUCCESS;
}

static int run_plan(struct request *request)
{
    struct check_case *test = &request->test;
    if (op_parse(request->subject, &test->op) != COLL_OK)
        return complain(EXIT_USAGE, "'%s' is not a topology or an operation (try coll draw --help)",
                        request->subject);
    if (!has_only(request, plan_options) ||
        preference_parse(test->op, request->algorithm, &test->preference) != COLL_OK)
        return complain(EXIT_USAGE, "%s", coll_last_error());
    if (test->op == COLL_OP_BARRIER)
        test->bytes = 1;
    if (draw_plan(test, request->view) != COLL_OK)
        return complain(EXIT_FAILURE, "%s", coll_last_error());
    return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    struct request request = {
        .algorithm = "auto", .test = {.bytes = 8, .per_node = 1}, .topology.radix = 2};
    if (!read_request(argc, argv, &request))
        return complain(EXIT_USAGE, "%s", coll_last_error());
    for (enum topology *kind = &request.topology.kind; *kind < TOPOLOGY_COUNT; ++*kind)
        if (same_name(request.subject, topology_names[*kind]))
            return run_topology(&request);
    return run_plan(&request);
}

const struct command draw_command = {
    .name = "draw",
    .summary = "print a topology or a plan as Graphviz DOT",
    .help = "usage: coll draw TOPOLOGY|OPERATION --ranks N [OPTION ...]\n\n"
            "Prints a graph of up to 1024 ranks for Graphviz's dot. Needs no mpiexec.\n\n"
            "Topologies:\n"
            "  kary, knomial  [--root N]  [--radix N]\n"
            "  hypercube      [--root N]\n"
            "  grid           [--root N]  [--shape SHAPE]  such as 4x3, which implies --ranks\n"
            "  torus          [--shape SHAPE]\n\n"
            "An operation's plan, for the operations and algorithms of coll list:\n"
            "  --algorithm NAME[:PARAMETERS]  default: the choice with the built-in profile\n"
            "  --by ranks    each rank once, and arrows labelled with their rounds; the\n"
            "                default for a broadcast along one tree\n"
            "  --by rounds   a row for each rank, and a column for each round, headed by its\n"
            "                largest message; each piece of a broadcast has a colour\n"
            "  --bytes SIZE  of the message or of one block; default 8\n"
            "  [--root N]  [--ranks-per-node N]  [--torus SHAPE]\n"
            "  [--placement blocks|cyclic|ragged|shuffled]\n\n"
            "example: coll draw bcast --algorithm postal --ranks 16 | dot -Tsvg >postal.svg\n",
    .run = run,
};
