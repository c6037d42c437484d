#include "clock.h"

#include "charged_copies.h"

#include <mpi.h>
#include <simgrid/actor.h>
#include <stdio.h>
#include <stdlib.h>

static double started;

/* Up and down a binary tree of messages: the collectives may be the ones under test. */
static double latest(double time)
{
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int child = 2 * rank + 1; child <= 2 * rank + 2 && child < ranks; child++) {
        double theirs = 0;
        MPI_Recv(&theirs, 1, MPI_DOUBLE, child, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        time = theirs > time ? theirs : time;
    }
    if (rank > 0) {
        MPI_Send(&time, 1, MPI_DOUBLE, (rank - 1) / 2, 0, MPI_COMM_WORLD);
        MPI_Recv(&time, 1, MPI_DOUBLE, (rank - 1) / 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int child = 2 * rank + 1; child <= 2 * rank + 2 && child < ranks; child++)
        MPI_Send(&time, 1, MPI_DOUBLE, child, 0, MPI_COMM_WORLD);
    return time;
}

void clock_start(void)
{
    settle_copies();
    started = latest(MPI_Wtime()) + 1e-3;
    sg_actor_sleep_for(started - MPI_Wtime());
}

double clock_stop_microseconds(void)
{
    settle_copies();
    const double stopped = MPI_Wtime();
    sg_actor_sleep_for(5); /* so that these messages do not slow a rank that is still timed */
    return 1e6 * (latest(stopped) - started);
}

void require(_Bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    abort();
}
