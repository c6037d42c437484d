#include "coll/command.h"

#include "base/error.h"
#include "compare/interval.h"
#include "compare/timed_job.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEFAULT_PAIRS = 10 };

/* Everything, or else what coll said before the report's table. */
static void show_output(const struct timed_job *job, bool is_whole)
{
    char *line = NULL;
    size_t size = 0;
    while (job->output && getline(&line, &size, job->output) > 0 &&
           (is_whole || strstr(line, "coll: rank ") != line))
        if (is_whole || strstr(line, "coll: ") == line)
            fputs(line, stderr);
    free(line);
}

static int fail(const struct timed_job *job)
{
    show_output(job, true);
    return complain(EXIT_FAILURE, "%s", coll_last_error());
}

/* Each side is first in half of the pairs, in an order that no cycle of the machine's can follow.
 */
static bool time_pairs(struct timed_job *job, int pairs, double *ratios)
{
    srand48(time(NULL));
    for (int pair = 0, coll_first = pairs / 2; pair < pairs; pair++) {
        const bool begins_with_coll = drand48() * (pairs - pair) < coll_first;
        double seconds[2];
        coll_first -= begins_with_coll;
        for (int turn = 0; turn < 2; turn++) {
            const enum job_side side = turn != begins_with_coll ? WITH_COLL : WITHOUT_COLL;
            if (!job_time(job, side, &seconds[side]))
                return false;
        }
        ratios[pair] = seconds[WITHOUT_COLL] / seconds[WITH_COLL];
        fprintf(stderr, "pair %d of %d: %.3f s without coll, %.3f s with it: %.3f\n", pair + 1,
                pairs, seconds[WITHOUT_COLL], seconds[WITH_COLL], ratios[pair]);
    }
    return true;
}

static bool has_coll_already(char **command)
{
    const char *preloaded = getenv("LD_PRELOAD");
    for (; *command; command++)
        if (strstr(*command, "libcoll_pmpi") ||
            (strcmp(basename(*command), "coll") == 0 && command[1] && !strcmp(command[1], "run")))
            return true;
    return preloaded && strstr(preloaded, "libcoll_pmpi");
}

static int compare(struct timed_job *job, int pairs)
{
    double ratios[MOST_PAIRS], seconds = 0;
    if (has_coll_already(job->command))
        complain(EXIT_SUCCESS, "the job loads coll by itself, so both sides will run on it");
    fputs("a first run, which is not counted\n", stderr);
    if (!job_time(job, WITH_REPORT, &seconds))
        return fail(job);
    show_output(job, false);
    fprintf(stderr, "%d pairs will take about %.0f s\n", pairs, 2 * pairs * seconds);
    if (!time_pairs(job, pairs, ratios))
        return fail(job);
    const struct estimate gain = estimate_ratio(ratios, pairs);
    printf("%s: the speed-up is %.3f, with a 95%% interval of %.3f to %.3f, from %d pairs\n",
           gain.least > 1  ? "faster with coll"
           : gain.most < 1 ? "slower with coll"
                           : "cannot tell",
           gain.middle, gain.least, gain.most, pairs);
    return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"pairs", required_argument, NULL, 'p'}, {0}};
    int64_t pairs = DEFAULT_PAIRS;
    for (int letter; (letter = next_option(argc, argv, "+:", options)) != -1;)
        if (letter != 'p' ||
            !option_value("pairs", QUANTITY_COUNT, FEWEST_PAIRS, MOST_PAIRS, &pairs))
            return complain(EXIT_USAGE, "%s", coll_last_error());
    if (optind == argc)
        return complain(EXIT_USAGE, "compare needs a job's command (try coll compare --help)");
    struct timed_job job = job_of(argv + optind);
    const int status = compare(&job, (int)pairs);
    if (job.output)
        fclose(job.output);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "time a whole job with and without coll",
    .help = "usage: coll compare [--pairs N] -- mpiexec ... PROGRAM [ARGUMENT ...]\n\n"
            "Runs the job once to show what coll does in it, and then in shuffled pairs, with\n"
            "and without coll. Prints the speed-up of its wall time with a 95% interval, or\n"
            "that it cannot tell. More pairs narrow the interval.\n\n"
            "The job must be safe to run many times. Its output is shown only if it fails. Its\n"
            "input is this command's if that is a file, and otherwise empty.\n\n"
            "  --pairs N  from 6 to 200; default 10\n\n"
            "example: coll compare -- mpiexec -n 8 ./app input.txt\n",
    .run = run,
    .passes_arguments = true,
};
