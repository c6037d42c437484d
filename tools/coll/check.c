#include "coll/case_options.h"

#include "base/error.h"
#include "sweep/sweep.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request {
    bool op_given, deep, describes_case;
    const char *algorithm;
    int64_t seed;
    struct check_case test;
};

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
    case 'm':
        return read_count("sample", 1, &request->test.samples);
    default:
        return read_case_option(letter, &request->test);
    }
}

static bool read_request(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {{"algorithm", required_argument, NULL, 'a'},
                                            {"deep", no_argument, NULL, 'd'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"sample", required_argument, NULL, 'm'},
                                            CASE_OPTIONS,
                                            {0}};
    for (int letter; (letter = next_option(argc, argv, ":", options)) != -1;)
        if (!read_option(letter, request))
            return false;
    if (!operation_argument(argc, argv, &request->test.op, &request->op_given))
        return false;
    if (request->algorithm && !request->op_given)
        return FAIL(false, "--algorithm needs an operation");
    if (request->describes_case && !request->test.ranks)
        return FAIL(false, "one case needs --ranks");
    return !request->describes_case || has_valid_root(&request->test);
}

static void print_failure(const struct check_case *test, const struct outcome *outcome)
{
    printf("%s: %s\n", outcome->verdict.violation == CHECK_TOO_LARGE ? "NOT CHECKED" : "FAILED",
           outcome->verdict.text);
    printf("  to repeat: coll check %s --algorithm %s:%s --ranks %d --root %d --bytes %" PRId64
           " --ranks-per-node %d --placement %s --seed %" PRIu64,
           coll_op_name(test->op), coll_algorithm_name(test->op, test->preference.algorithm),
           params_format(&outcome->params).text, test->ranks, test->root, test->bytes,
           test->per_node, placement_names[test->placement], test->seed);
    for (int d = 0; d < test->torus.dimensions; d++)
        printf("%s%d", d ? "x" : " --torus ", test->torus.extent[d]);
    if (test->samples)
        printf(" --sample %d", test->samples);
    putchar('\n');
}

static bool check_case(const struct request *request, coll_op op, struct preference preference)
{
    struct check_case test = request->test;
    test.op = op;
    test.preference = preference;
    test.seed = request->seed;
    const struct outcome outcome = check_case_run(&test);
    const struct params_text params = params_format(&outcome.params);
    if (outcome.refusal)
        printf("does not apply: %s\n", outcome.refusal);
    else if (outcome.verdict.violation != VIOLATION_NONE)
        print_failure(&test, &outcome);
    else
        printf("ok: %" PRId64 " steps%s%s\n", outcome.verdict.steps, *params.text ? ", with " : "",
               params.text);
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
    printf("%-14s %-18s ", coll_op_name(op), coll_algorithm_name(op, preference.algorithm));
    fflush(stdout);
    if (is_checkable(algorithm_at(op, preference.algorithm)))
        return (request->describes_case ? check_case : check_many)(request, op, preference);
    puts("has no plan to check");
    return true;
}

static int run(int argc, char **argv)
{
    struct request request = {.test = {.bytes = MIB, .per_node = 1}};
    struct preference preference = {0};
    if (!read_request(argc, argv, &request) ||
        (request.algorithm &&
         preference_parse(request.test.op, request.algorithm, &preference) != COLL_OK))
        return complain(EXIT_USAGE, "%s", coll_last_error());
    if (preference.given)
        return check(&request, request.test.op, preference) ? EXIT_SUCCESS : EXIT_FAILURE;
    bool good = true;
    for (coll_op op = 0; coll_op_name(op); op++)
        for (int i = 0; (!request.op_given || op == request.test.op) && algorithm_at(op, i); i++)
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
