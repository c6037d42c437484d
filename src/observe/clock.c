#include "observe/clock.h"

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

static struct clock_correction best;
static pthread_mutex_t best_lock = PTHREAD_MUTEX_INITIALIZER;

static int64_t read_clock(clockid_t clock)
{
    struct timespec time = {0, 0};
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static bool has_simulation_ended;

void clock_end_simulation(void)
{
    has_simulation_ended = true;
}

int64_t clock_now(void)
{
    static int64_t latest;
    if (!COLL_SIMULATED)
        return read_clock(CLOCK_MONOTONIC) + 1;
    if (!has_simulation_ended)
        latest = read_clock(CLOCK_MONOTONIC) + 1;
    return latest;
}

/* The thread may lose its core between two readings, so the closest pair of several counts. */
int64_t clock_to_time_of_day(void)
{
    enum { TRIES = 4 };
    int64_t narrowest = INT64_MAX, difference = 0;
    for (int i = 0; i < TRIES && !COLL_SIMULATED; i++) {
        const int64_t before = clock_now(), day = read_clock(CLOCK_REALTIME), after = clock_now();
        if (after - before < narrowest) {
            narrowest = after - before;
            difference = day - (before + narrowest / 2);
        }
    }
    return difference;
}

struct clock_correction clock_correction(void)
{
    pthread_mutex_lock(&best_lock);
    const struct clock_correction correction = best;
    pthread_mutex_unlock(&best_lock);
    return correction;
}

void clock_offer(struct clock_correction correction)
{
    pthread_mutex_lock(&best_lock);
    if (correction.ranks > best.ranks)
        best = correction;
    pthread_mutex_unlock(&best_lock);
}
