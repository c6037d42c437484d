/* Gives coll clocks that the test controls, so that times can be checked exactly. */
#include "support/mpi_calls.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(PMPI_Bcast) __real_PMPI_Bcast, __wrap_PMPI_Bcast;
__typeof__(PMPI_Alltoallv) __real_PMPI_Alltoallv, __wrap_PMPI_Alltoallv;

enum { TICK = 1000, CYCLES = 100, MOST_RANKS = 8, MOST_BYTES = 1000 };

static bool is_stepped;
static int64_t stepped_time;
static int node;
/* The program's current call: what the MPI's own takes on the last rank, and whether it ran. */
static int64_t delay;
static bool mpi_has_run;

/* A stepped clock moves by a tick at each reading. Otherwise the nodes' are hours apart. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    const int result = __real_clock_gettime(clock, time);
    time->tv_sec += (clock == CLOCK_REALTIME ? -3600 : 500) * (time_t)node;
    stepped_time += TICK;
    if (is_stepped)
        *time = (struct timespec){stepped_time / 1000000000, stepped_time % 1000000000};
    return result;
}

/* The readings of these two would move the clock now and then. */
void __wrap_doorbell_ring_stalled(void *group, bool is_oversubscribed);
void __wrap_doorbell_ring_stalled(void *group, bool is_oversubscribed)
{
    (void)group, (void)is_oversubscribed;
}

void __wrap_endpoint_probe_on_schedule(void *endpoint);
void __wrap_endpoint_probe_on_schedule(void *endpoint)
{
    (void)endpoint;
}

static void run_mpi(void)
{
    mpi_has_run = true;
    if (world_rank == world_size - 1)
        stepped_time += delay;
}

/* coll's own broadcasts at set-up are not of MPI_UNSIGNED. */
int __wrap_PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    if (type == MPI_UNSIGNED)
        run_mpi();
    return __real_PMPI_Bcast(buffer, count, type, root, comm);
}

int __wrap_PMPI_Alltoallv(const void *sent, const int *send_counts, const int *send_places,
                          MPI_Datatype send_type, void *received, const int *counts,
                          const int *places, MPI_Datatype type, MPI_Comm comm)
{
    run_mpi();
    return __real_PMPI_Alltoallv(sent, send_counts, send_places, send_type, received, counts,
                                 places, type, comm);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void tell_who_ran(const char *site)
{
    if (world_rank == 0)
        printf("ran %s %s\n", site, mpi_has_run ? "mpi" : "coll");
    mpi_has_run = false;
}

static void broadcast(const char *site, MPI_Comm comm, int count, int64_t mpi_nanoseconds)
{
    static unsigned calls, values[MOST_BYTES];
    calls++;
    values[count - 1] = world_rank == 0 ? calls : 0;
    delay = mpi_nanoseconds;
    MPI_Bcast(values, count, MPI_UNSIGNED, 0, comm);
    CHECK_EQUAL(values[count - 1], calls);
    tell_who_ran(site);
}

/* Rank 1's blocks are far larger than the others'. */
static void exchange_unevenly(int64_t mpi_nanoseconds)
{
    static char sent[MOST_BYTES], received[MOST_RANKS * MOST_BYTES];
    int own[MOST_RANKS], zeros[MOST_RANKS] = {0}, counts[MOST_RANKS], places[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) {
        own[rank] = world_rank == 1 ? MOST_BYTES : 1;
        counts[rank] = rank == 1 ? MOST_BYTES : 1;
        places[rank] = rank * MOST_BYTES;
    }
    sent[0]++;
    delay = mpi_nanoseconds;
    MPI_Alltoallv(sent, own, zeros, MPI_CHAR, received, counts, places, MPI_CHAR, MPI_COMM_WORLD);
    for (int rank = 0; rank < world_size; rank++)
        CHECK_EQUAL(received[places[rank]], sent[0]);
    tell_who_ran("uneven");
}

static void run_cycles(void)
{
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        broadcast("first", MPI_COMM_WORLD, 4, 2000);
        broadcast("second", MPI_COMM_WORLD, 5, 8000);
        exchange_unevenly(-500);
        broadcast("alike", MPI_COMM_WORLD, 100, 0);
    }
    for (int call = 0; call < 10; call++)
        broadcast("rare", MPI_COMM_WORLD, 1000, 50000);
}

static void run_on_fresh_communicators(void)
{
    for (int cycle = 0; cycle < 20; cycle++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        broadcast("opening", comm, 1, 0);
        broadcast("fresh", comm, 1, 0);
        MPI_Comm_free(&comm);
    }
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const char *only = getenv("TEST_COMPARING_RANK");
    if (only && strtol(only, NULL, 10) != world_rank) {
        unsetenv("COLL_COMPARE");
        unsetenv("COLL_REPORT");
    }
    is_stepped = !test_case_is("skewed");
    node = test_node_of(world_rank);
    if (test_case_is("cycles"))
        run_cycles();
    if (test_case_is("fresh"))
        run_on_fresh_communicators();
    for (int call = 0; test_case_is("skewed") && call < 5; call++)
        checked_mpi_alltoall(MPI_COMM_WORLD, 100, false);
    return test_end();
}
