#include "coll/command.h"

#include "base/error.h"
#include "base/text.h"
#include "select/profile.h"
#include "sweep/sweep.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANKS = 1 << 20 };

struct request {
    coll_op op;
    bool op_given, deep, describes_case;
    const char *algorithm;
    int64_t ranks, root, bytes, per_node, seed, samples;
    enum placement placement;
    struct grid torus;
};

static bool read_placement(enum placement *placement)
{
    for (*placement = 0; *placement < PLACEMENT_COUNT; ++*placement)
        if (same_name(optarg, placement_names[*placement]))
            return true;
    error_describe("--placement: '%s' is not blocks, cyclic, ragged or shuffled", optarg);
    return false;
}

static bool read_option(int letter, struct request *request)
{
    request->describes_case |= !strchr("ads", letter);
    switch (letter) {
    case 'a':
        request->algorithm = optarg;
        return true;
    case 'd':
        return request->deep = true;
    case 's':
        return option_value("seed", QUANTITY_COUNT, 0, INT64_MAX, &request->seed);
    case 'n':
        return option_value("ranks", QUANTITY_COUNT, 1, MAX_RANKS, &request->ranks);
    case 'r':
        return option_value("root", QUANTITY_COUNT, 0, MAX_RANKS, &request->root);
    case 'b':
        return option_value("bytes", QUANTITY_BYTES, 1, 1024 * GIB, &request->bytes);
    case 'p':
        return option_value("ranks-per-node", QUANTITY_COUNT, 1, MAX_RANKS, &request->per_node);
    case 'm':
        return option_value("sample", QUANTITY_COUNT, 1, MAX_RANKS, &request->samples);
    case 'l':
        return read_placement(&request->placement);
    default:
        return letter == 't' && torus_parse(optarg, &request->torus) == COLL_OK;
    }
}

static bool read_request(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {{"algorithm", required_argument, NULL, 'a'},
                                            {"deep", no_argument, NULL, 'd'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"ranks", required_argument, NULL, 'n'},
                                            {"root", required_argument, NULL, 'r'},
                                            {"bytes", required_argument, NULL, 'b'},
                                            {"ranks-per-node", required_argument, NULL, 'p'},
                                            {"placement", required_argument, NULL, 'l'},
                                            {"sample", required_argument, NULL, 'm'},
                                            {"torus", required_argument, NULL, 't'},
                                            {0}};
    for (int letter; (letter = next_option(argc, argv, ":", options)) != -1;)
        if (!read_option(letter, request))
            return false;
    if (!operation_argument(argc, argv, &request->op, &request->op_given))
        return false;
    if (request->algorithm && !request->op_given)
        error_describe("--algorithm needs an operation");
    else if (request->describes_case && !request->ranks)
        error_describe("one case needs --ranks");
    else if (request->describes_case && request->root >= request->ranks)
        error_describe("--root %" PRId64 " is not one of the ranks", request->root);
    else
        return true;
    return false;
}

static void print_failure(const struct check_case *test, const struct outcome *outcome)
{
    printf("%s: %s\n", outcome->verdict.violation == CHECK_TOO_LARGE ? "NOT CHECKED" : "FAILED",
           outcome->verdict.text);
    printf("  to repeat: coll check %s --algorithm %s:%s --ranks %d --root %d --bytes %" PRId64
           " --ranks-per-node %d --placement %s --seed %" PRIu64,
           coll_op_name(test->op), coll_algorithm_name(test->op, test->preference.algorithm),
           knobs_format(&outcome->knobs).text, test->ranks, test->root, test->bytes, test->per_node,
           placement_names[test->placement], test->seed);
    for (int d = 0; d < test->torus.dimensions; d++)
        printf("%s%d", d ? "x" : " --torus ", test->torus.extent[d]);
    if (test->samples)
        printf(" --sample %d", test->samples);
    putchar('\n');
}

static bool check_case(const struct request *request, coll_op op, struct preference preference)
{
    const struct check_case test = {.op = op,
                                    .preference = preference,
                                    .ranks = (int)request->ranks,
                                    .root = (int)request->root,
                                    .bytes = request->bytes,
                                    .per_node = (int)request->per_node,
                                    .placement = request->placement,
                                    .seed = request->seed,
                                    .samples = (int)request->samples,
                                    .torus = request->torus};
    const struct outcome outcome = check_case_run(&test);
    const struct knobs_text knobs = knobs_format(&outcome.knobs);
    if (outcome.refusal)
        printf("does not apply: %s\n", outcome.refusal);
    else if (outcome.verdict.violation != VIOLATION_NONE)
        print_failure(&test, &outcome);
    else
        printf("ok: %" PRId64 " steps%s%s\n", outcome.verdict.steps, *knobs.text ? ", with " : "",
               knobs.text);
    return outcome.refusal ? !request->algorithm : outcome.verdict.violation == VIOLATION_NONE;
}

static bool check_many(const struct request *request, coll_op op, struct preference preference)
{
    struct sweep sweep = sweep_of_depth(op, preference, request->deep);
    sweep.seed = request->seed;
    const struct sweep_result result = sweep_run(&sweep);
    if (result.failed)
        print_failure(&result.last, &result.outcome);
    else
        printf("ok: %" PRId64 " cases of up to %d ranks (%d in full), %" PRId64 " steps\n",
               result.checked, result.most_ranks, result.most_whole, result.steps);
    return !result.failed;
}

static bool check(const struct request *request, coll_op op, struct preference preference)
{
    printf("%-9s %-18s ", coll_op_name(op), coll_algorithm_name(op, preference.algorithm));
    fflush(stdout);
    if (is_checkable(algorithm_at(op, preference.algorithm)))
        return (request->describes_case ? check_case : check_many)(request, op, preference);
    puts("has no plan to check");
    return true;
}

static int run(int argc, char **argv)
{
    struct request request = {.bytes = MIB, .per_node = 1};
    struct preference preference = {0};
    if (!read_request(argc, argv, &request) ||
        (request.algorithm &&
         preference_parse(request.op, request.algorithm, &preference) != COLL_OK))
        return complain(EXIT_USAGE, "%s", coll_last_error());
    if (preference.given)
        return check(&request, request.op, preference) ? EXIT_SUCCESS : EXIT_FAILURE;
    bool good = true;
    for (coll_op op = 0; coll_op_name(op); op++)
        for (int i = 0; (!request.op_given || op == request.op) && algorithm_at(op, i); i++)
            good &= check(&request, op, (struct preference){.given = true, .algorithm = i});
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command check_command = {
    .name = "check",
    .summary = "verify the algorithms' plans symbolically",
    .help = "usage: coll check [OPERATION] [OPTION ...]\n\n"
            "Runs all ranks' rounds symbolically, and checks that every send meets its receive,\n"
            "that nothing in flight overlaps, and where every output byte came from. By default\n"
            "it sweeps over rank counts, roots, sizes, parameters and nodes. In the largest\n"
            "cases it checks only a sample of the ranks, and not their data. The routes of\n"
            "an exchange or an alltoallv carry random traffic instead, with all ranks in one\n"
            "process; their steps are envelopes. Needs no mpiexec.\n\n"
            "  --algorithm NAME[:PARAMETERS]  only this one\n"
            "  --deep                         a sweep of many minutes\n"
            "  --seed N                       other samples\n\n"
            "One case instead of a sweep:\n"
            "  --ranks N  [--root N]  [--bytes SIZE]  [--ranks-per-node N]  [--torus SHAPE]\n"
            "  [--placement blocks|cyclic|ragged|shuffled]  [--sample RANKS]\n\n"
            "example: coll check bcast --algorithm circulant:segment=64k --ranks 97 --bytes 1M\n",
    .run = run,
};
