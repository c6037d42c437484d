#include "observe/summary.h"

#include "observe/clock.h"
#include "observe/samples.h"
#include "observe/tally.h"

#include <stdatomic.h>

static int64_t start, loading;
static _Atomic int64_t cost_of_set_up, delay;
static struct summary of_job;

/* A simulation begins at 0. */
__attribute__((constructor)) static void note_loading(void)
{
    if (!start && !COLL_SIMULATED)
        start = clock_now();
}

void summary_note_start(int64_t program_start, int64_t loading_nanoseconds)
{
    start = program_start;
    loading = loading_nanoseconds;
}

int64_t summary_loading_time(void)
{
    return loading;
}

void summary_add_cost_of_set_up(int64_t nanoseconds)
{
    cost_of_set_up += nanoseconds;
}

void summary_add_delay(int64_t nanoseconds)
{
    delay += nanoseconds;
}

/* A request's time overlaps the program's own work, so it has no share. */
struct summary summary_of_rank(void)
{
    struct summary own = {.ranks = 1};
    double *figures = own.sum;
    const double run = figures[FIGURE_RUN] = (double)max64(1, clock_now() - start);
    struct row row;
    for (int cursor = 0; tally_next(&cursor, &row);) {
        const double share = row.key.is_request ? 0 : (double)row.sum.nanoseconds / run;
        figures[FIGURE_CALLS + row.key.reason] += (double)row.sum.calls;
        figures[FIGURE_SHARES + row.key.reason] += share;
        figures[row.key.reason ? FIGURE_SHARE_OF_MPI : FIGURE_SHARE_OF_COLL] += share;
    }
    figures[FIGURE_SHARE_OF_SET_UP] = (double)(tally_set_up().nanoseconds + loading) / run;
    figures[FIGURE_COMMUNICATORS] = (double)tally_set_up().calls;
    for (int i = 0; i < FIGURES; i++)
        own.least[i] = own.most[i] = figures[i];
    return own;
}

void summary_set_for_job(const struct summary *summary)
{
    of_job = *summary;
}

struct summary summary_to_print(void)
{
    return of_job.ranks ? of_job : summary_of_rank();
}

/* The rows' margins are added up, which errs on the safe side. */
struct balance summary_balance(void)
{
    struct balance balance = {.run = (double)max64(1, clock_now() - start),
                              .delay = (double)delay,
                              .cost = (double)(cost_of_set_up + loading)};
    struct finding finding;
    for (int cursor = 0; samples_next(&cursor, &finding);) {
        if (finding.verdict == VERDICT_TOO_FEW)
            continue;
        const int64_t calls = finding.samples[SIDE_COLL] + finding.samples[SIDE_MPI];
        const double with_coll = (double)calls * finding.mean[SIDE_COLL];
        balance.calls += calls;
        balance.saved += with_coll * (finding.gain - 1);
        balance.margin += with_coll * (finding.gain - finding.least_gain);
    }
    return balance;
}
