#include "coll/command.h"

#include "base/error.h"
#include "base/text.h"
#include "coll/explain_gpu.h"
#include "select/forecast.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

struct question {
    coll_op op;
    int64_t ranks, per_node, bytes;
    double density;
    bool reproducible;
    enum gpu_use gpus;
    const char *profile, *torus;
};

static bool read_density(double *density)
{
    char *end = NULL;
    *density = strtod(optarg, &end);
    if (end > optarg && *end == '%') {
        *density /= 100;
        end++;
    }
    error_describe("--density: '%s' is not a share from 0 to 1, or from 0%% to 100%%", optarg);
    return end > optarg && !*end && *density >= 0 && *density <= 1;
}

static bool read_question(int argc, char **argv, struct question *question)
{
    static const struct option options[] = {{"ranks", required_argument, NULL, 'n'},
                                            {"bytes", required_argument, NULL, 'b'},
                                            {"ranks-per-node", required_argument, NULL, 'p'},
                                            {"profile", required_argument, NULL, 'f'},
                                            {"reproducible", no_argument, NULL, 'R'},
                                            {"torus", required_argument, NULL, 't'},
                                            {"density", required_argument, NULL, 'd'},
                                            {"gpus", required_argument, NULL, 'g'},
                                            {0}};
    bool good = true, given = false;
    for (int letter; good && (letter = next_option(argc, argv, ":", options)) != -1;) {
        if (letter == 'n')
            good = option_value("ranks", QUANTITY_COUNT, 1, INT_MAX, &question->ranks);
        else if (letter == 'p')
            good = option_value("ranks-per-node", QUANTITY_COUNT, 1, INT_MAX, &question->per_node);
        else if (letter == 'b')
            good = option_value("bytes", QUANTITY_BYTES, 1, 1024 * GIB, &question->bytes);
        else if (letter == 'd')
            good = read_density(&question->density);
        else if (letter == 'g')
            good = read_gpu_use(optarg, &question->gpus);
        else if (letter == 'f')
            question->profile = optarg;
        else if (letter == 'R')
            question->reproducible = true;
        else if (letter == 't')
            question->torus = optarg;
        else
            good = false;
    }
    if (!good || !operation_argument(argc, argv, &question->op, &given))
        return false;
    if (question->op == COLL_OP_BARRIER)
        question->bytes = 1;
    error_describe("explain needs an operation and --bytes (try coll explain --help)");
    return given && question->bytes;
}

static void print(const struct question *question, const coll_explanation *explanation)
{
    const coll_candidate *row = coll_explanation_candidate(explanation, 0);
    const int per_node = (int)min64(question->per_node, question->ranks);
    printf("%s", coll_op_name(question->op));
    if (question->op != COLL_OP_BARRIER)
        printf(" of %s%s", format_quantity(question->bytes, QUANTITY_BYTES).text,
               has_root(question->op) || (reduces(question->op) && !is_personal(question->op))
                   ? ""
                   : " blocks");
    printf(" on %d ranks, %d per node, with %s\n", (int)question->ranks, per_node,
           question->profile ? question->profile : "the built-in profile");
    if (question->density < 1)
        printf("each rank sends to %d of the others\n",
               peers_at_density(question->density, (int)question->ranks));
    printf("chosen: %s%s%s\nbecause %s\n\n", row->algorithm, *row->parameters ? ":" : "",
           row->parameters, coll_explanation_reason(explanation));
    printf("%-18s %12s %12s %12s %12s  %s\n", "algorithm", "total (us)", "latency", "bandwidth",
           "copies", "parameters");
    for (int i = 0; (row = coll_explanation_candidate(explanation, i)); i++)
        if (row->refusal)
            printf("%-18s does not apply: %s\n", row->algorithm, row->refusal);
        else
            printf("%-18s %12.2f %12.2f %12.2f %12.2f%s%s\n", row->algorithm, 1e6 * row->seconds,
                   1e6 * row->latency_seconds, 1e6 * row->bandwidth_seconds,
                   1e6 * row->copy_seconds, *row->parameters ? "  " : "", row->parameters);
}

/* As in a job, a blank variable is an unset one. */
static const char *from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && !same_name(value, "") ? value : NULL;
}

static bool read_policy(const struct question *question, struct policy *policy)
{
    const char *variable = operations[question->op].variable, *forced = from_environment(variable);
    const char *reproducible = from_environment("COLL_REPRODUCIBLE");
    policy->profile.machine = default_machine;
    if (reproducible && !parse_switch(reproducible, &policy->reproducible))
        return FAIL(false, "COLL_REPRODUCIBLE: '%s' is not 1 or 0", reproducible);
    policy->reproducible |= question->reproducible;
    if (forced && preference_parse(question->op, forced, &policy->forced[question->op]) != COLL_OK)
        return FAIL(false, "%s: %s", variable, coll_last_error());
    return (!question->profile || profile_read(question->profile, &policy->profile) == COLL_OK) &&
           (!question->torus ||
            torus_parse(question->torus, &policy->profile.machine.torus) == COLL_OK);
}

static int run(int argc, char **argv)
{
    static struct policy policy;
    const int64_t cores = max64(1, sysconf(_SC_NPROCESSORS_ONLN));
    struct question question = {.ranks = cores,
                                .density = 1,
                                .profile = from_environment("COLL_PROFILE"),
                                .torus = from_environment("COLL_TORUS")};
    if (!read_question(argc, argv, &question))
        return complain(EXIT_USAGE, "%s", coll_last_error());
    if (!read_policy(&question, &policy))
        return complain(EXIT_FAILURE, "%s", coll_last_error());
    if (!question.per_node)
        question.per_node = question.torus ? 1 : cores;
    coll_explanation *explanation = NULL;
    if (explain_on_nodes(&policy, question.op, question.bytes, question.density,
                         (int)question.ranks, (int)question.per_node, &explanation) != COLL_OK)
        return complain(EXIT_FAILURE, "%s", coll_last_error());
    print(&question, explanation);
    if (question.gpus) {
        const struct comm_shape shape = {.ranks = (int)question.ranks,
                                         .nodes = (int)ceil_div(question.ranks, question.per_node),
                                         .per_node = (int)min64(question.per_node, question.ranks)};
        print_gpu_paths(
            question.gpus, question.op,
            &(struct cost_input){&policy.profile.machine, shape, .bytes = question.bytes});
    }
    coll_explanation_free(explanation);
    return EXIT_SUCCESS;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "show which algorithm a call would get, and why",
    .help = "usage: coll explain OPERATION --bytes SIZE [OPTION ...]\n\n"
            "Lists every algorithm with its best parameters and predicted time, or the reason\n"
            "that it does not apply. OPERATION may be a function's name, such as MPI_Ibcast.\n"
            "Settings such as COLL_BCAST count as they do in a job. Needs no mpiexec.\n\n"
            "  --ranks N           in the communicator; default this machine's cores\n"
            "  --bytes SIZE        of the message, or of what a rank sends to one peer\n"
            "  --density SHARE     of the others that a rank sends to in an exchange or an\n"
            "                      alltoallv, such as 0.25 or 25%; default 1\n"
            "  --ranks-per-node N  default this machine's cores, or 1 on a torus\n"
            "  --gpus own|shared   also show the paths for device memory, where each rank has\n"
            "                      its own GPU, or a node's ranks share one\n"
            "  --reproducible      choose a reduction as COLL_REPRODUCIBLE=1 would\n"
            "  --profile FILE      default COLL_PROFILE, or else the built-in profile\n"
            "  --torus SHAPE       such as 8x8x4; default COLL_TORUS, or else the profile's\n\n"
            "example: coll explain bcast --ranks 4096 --bytes 1MiB --ranks-per-node 64\n",
    .run = run,
};
