#include "net/watchdog.h"

#include "base/thread.h"
#include "base/units.h"

#include <linux/futex.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { POLLS_PER_LOOK = 16 };

_Atomic int64_t watchdog_limit;

static _Thread_local struct {
    MPI_Comm comm;
    int peer;
    bool noted, reported;
    double since;
} stall;

void watchdog_remember(MPI_Comm comm, int peer)
{
    stall.comm = comm;
    stall.peer = peer;
    stall.noted = true;
}

/* Users know their ranks by the world's numbers, if there is a world and it has them both. */
static const char *number_as_users_do(MPI_Comm comm, int rank[2])
{
    int has_world = 0, in_world[2] = {MPI_UNDEFINED, MPI_UNDEFINED};
    if (comm != MPI_COMM_NULL)
        PMPI_Initialized(&has_world);
    if (has_world) {
        MPI_Group own, world;
        PMPI_Comm_group(comm, &own);
        PMPI_Comm_group(MPI_COMM_WORLD, &world);
        PMPI_Group_translate_ranks(own, 2, rank, world, in_world);
        PMPI_Group_free(&own);
        PMPI_Group_free(&world);
    }
    if (in_world[0] == MPI_UNDEFINED || in_world[1] == MPI_UNDEFINED)
        return "the communicator";
    rank[0] = in_world[0];
    rank[1] = in_world[1];
    return "MPI_COMM_WORLD";
}

static void report(int own_rank, const char *operation)
{
    int rank[2] = {own_rank, stall.peer};
    if (stall.comm != MPI_COMM_NULL)
        PMPI_Comm_rank(stall.comm, &rank[0]);
    if (stall.peer < 0)
        rank[1] = rank[0];
    const char *numbering = number_as_users_do(stall.comm, rank);
    char peer[32] = "the other ranks";
    if (stall.peer >= 0)
        snprintf(peer, sizeof peer, "rank %d", rank[1]);
    fprintf(
        stderr, "coll: COLL_TIMEOUT: rank %d of %s has waited %s for %s; its latest call is %s\n",
        rank[0], numbering, format_quantity(watchdog_limit, QUANTITY_TIME).text, peer, operation);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static _Atomic uint32_t has_waited;

static void *time_first_wait(void *unused)
{
    enum { PATIENCE_SECONDS = 30 };
    const int64_t second = 1000000000000;
    const int64_t limit = watchdog_is_on() ? watchdog_limit : PATIENCE_SECONDS * second;
    const struct timespec patience = {.tv_sec = limit / second + 1};
    syscall(SYS_futex, &has_waited, FUTEX_WAIT_PRIVATE, 0, &patience, NULL, 0);
    if (!has_waited)
        fprintf(stderr,
                "coll: the first collective call has waited %s for other ranks; unless they are "
                "only late, they lack the preload, and the job will not end\n",
                format_quantity(limit, QUANTITY_TIME).text);
    return unused;
}

void watchdog_begin_first_wait(int rank)
{
    if (!COLL_SIMULATED && !has_waited && rank < 2)
        thread_detach(time_first_wait, NULL);
}

void watchdog_end_first_wait(void)
{
    if (!has_waited && !atomic_exchange(&has_waited, 1))
        syscall(SYS_futex, &has_waited, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL, NULL, 0);
}

/* A note counts for one poll only, since its communicator may be freed once that wait is over. */
void watchdog_poll(unsigned polls, int own_rank, const char *operation)
{
    if (polls == 0) {
        stall.since = seconds_now();
        stall.reported = false;
    } else if (polls % POLLS_PER_LOOK == 0 && stall.noted && !stall.reported &&
               (seconds_now() - stall.since) * 1e12 >= (double)watchdog_limit) {
        stall.reported = true;
        report(own_rank, operation);
    }
    stall.noted = false;
}
