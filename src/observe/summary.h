/* The whole run in a few figures, with which the report opens. */
#ifndef COLL_OBSERVE_SUMMARY_H
#define COLL_OBSERVE_SUMMARY_H

#include "observe/reason.h"

#include <stdbool.h>
#include <stdint.h>

/* Times are nanoseconds, and shares are of the run. Calls are counted by their reason. */
enum {
    FIGURE_RUN,
    FIGURE_SHARE_OF_COLL,
    FIGURE_SHARE_OF_MPI,
    FIGURE_SHARE_OF_SET_UP,
    FIGURE_COMMUNICATORS,
    FIGURE_CALLS,
    FIGURE_SHARES = FIGURE_CALLS + REASON_COUNT,
    FIGURES = FIGURE_SHARES + REASON_COUNT
};

struct summary {
    int ranks; /* that it covers */
    double sum[FIGURES], least[FIGURES], most[FIGURES];
};

/* For a run that began before this library was loaded. */
void summary_note_start(int64_t start, int64_t loading_nanoseconds);
int64_t summary_loading_time(void);
/* What a set-up took on the rank that came last, and so waited for no other. */
void summary_add_cost_of_set_up(int64_t nanoseconds);

/* The same for the time by which COLL_COMPARE has held up a call. */
void summary_add_delay(int64_t nanoseconds);

struct summary summary_of_rank(void);
void summary_set_for_job(const struct summary *summary);
/* That of the job if it was set, and otherwise this rank's. */
struct summary summary_to_print(void);

/* What COLL_COMPARE concludes for the whole run. */
struct balance {
    int64_t calls; /* in rows with enough samples */
    double run, delay, saved, margin, cost;
};

struct balance summary_balance(void);

/* Of the run as it would be without the comparison. Threads' delays may overlap. */
static inline double share_of_run(const struct balance *balance, double nanoseconds)
{
    return nanoseconds / (balance->run - (balance->delay < balance->run ? balance->delay : 0));
}

#endif
