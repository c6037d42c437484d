#include "calls.h"

#include "buffers.h"
#include "device.h"
#include "random.h"

#include "base/arith.h"

#include <errno.h>
#include <sys/prctl.h>
#include <time.h>

/* Long enough for an allreduce to reach every rank of a node. */
#define START_DELAY_NS 10000
#define NS_PER_SECOND 1000000000

int side_count(const struct options *options, const struct workload *work)
{
    if (!options->compare)
        return SIDE_COLL + 1;
    return work->nccl ? SIDE_NCCL + 1 : SIDE_MPI + 1;
}

int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

double to_seconds(int64_t nanoseconds)
{
    return 1e-9 * (double)nanoseconds;
}

int64_t over_ranks(int64_t value, MPI_Op combine)
{
    PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, combine, MPI_COMM_WORLD);
    return value;
}

/* Ranks leave a barrier further apart than a small call takes, and the early ones would count the
 * gap as latency. On one node they share a clock, so they can wait for the same instant. */
void line_up(const struct workload *work)
{
    if (COLL_SIMULATED || coll_comm_node_count(work->comm) > 1) {
        PMPI_Barrier(MPI_COMM_WORLD);
        return;
    }
    const int64_t last_arrival = over_ranks(now_ns(), MPI_MAX);
    /* A container can shift a rank's clock: never wait longer than the delay. */
    const int64_t start = min64(last_arrival, now_ns()) + START_DELAY_NS;
    while (now_ns() < start)
        continue;
}

static void write_input(const struct operation *operation, struct workload *work)
{
    work->generation++;
    workload_write_input(operation, work);
}

static void cast_roles(const struct operation *operation, struct workload *work, int64_t number,
                       bool rotate_root)
{
    const int64_t root_moves = rotate_root ? number : 0;
    if (operation->cast_roles)
        operation->cast_roles(work, number, root_moves);
    else
        work->root = (int)(root_moves % work->ranks);
}

/* Returns how long it really took. */
static int64_t sleep_for(int64_t nanoseconds)
{
    if (nanoseconds == 0)
        return 0;
    const int64_t start = now_ns();
    /* Linux would otherwise add 50 us, in which a small call would hide whole. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    struct timespec left = {nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
    return now_ns() - start;
}

static int64_t start_sleep_and_wait(const struct operation *operation, const struct workload *work,
                                    struct batch batch)
{
    int64_t slept_ns = 0;
    if (batch.side == SIDE_MPI) {
        MPI_Request request = MPI_REQUEST_NULL;
        operation->start_mpi(work, &request);
        slept_ns = sleep_for(batch.sleep_ns);
        PMPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        coll_request *request = NULL;
        require_ok(operation->start_coll(work, &request), operation->name);
        slept_ns = sleep_for(batch.sleep_ns);
        require_ok(coll_wait(request), operation->name);
        coll_request_free(request);
    }
    return slept_ns;
}

/* Returns how long this rank slept. */
static int64_t call(const struct options *options, const struct workload *work, struct batch batch)
{
    const struct operation *operation = options->operation;
    if (options->overlap)
        return start_sleep_and_wait(operation, work, batch);
    if (batch.side == SIDE_COLL) {
        require_ok(operation->call_coll(work), operation->name);
    } else if (batch.side == SIDE_MPI) {
        workload_call_mpi(operation, work);
    } else {
        operation->start_nccl(work);
        work->device->wait();
    }
    return 0;
}

/* Keeps the core busy, as a program's own work would. Returns how long it really took. */
static int64_t arrive_late(const struct options *options, const struct workload *work,
                           int64_t number)
{
    const int64_t start = now_ns();
    struct random random = random_stream(~work->shape.seed, number * work->ranks + work->rank);
    const int64_t delay = (int64_t)(draw_uniform(&random) * (double)options->arrival_skew_ns);
    if (COLL_SIMULATED)
        return sleep_for(delay);
    while (now_ns() < start + delay)
        continue;
    return now_ns() - start;
}

static void read_output(const struct operation *operation, const struct workload *work,
                        enum side side)
{
    if (side == SIDE_COLL && operation->read_coll_output)
        operation->read_coll_output(work);
    else
        read_bytes(work->receive, work->receive_bytes);
}

/* Returns how long this rank took. */
static int64_t time_call(const struct options *options, struct workload *work, struct batch batch,
                         struct totals *totals)
{
    const int64_t start = now_ns();
    if (options->touch)
        options->operation->write_input(work);
    totals->slept_ns += call(options, work, batch);
    if (options->touch)
        read_output(options->operation, work, batch.side);
    const int64_t elapsed = now_ns() - start;
    totals->own_ns += elapsed;
    totals->own_calls++;
    return elapsed;
}

static struct totals time_batch(const struct options *options, struct workload *work,
                                struct batch batch)
{
    const bool is_skewed = options->arrival_skew_ns > 0;
    struct totals totals = {0};
    for (int64_t number = batch.first; number < batch.end; number++) {
        cast_roles(options->operation, work, number, options->rotate_root);
        if (options->touch)
            work->generation++;
        else if (options->rewrite)
            write_input(options->operation, work);
        line_up(work);
        const int64_t arrival =
            is_skewed && !work->sits_out ? arrive_late(options, work, number) : 0;
        const int64_t elapsed = work->sits_out ? 0 : time_call(options, work, batch, &totals);
        /* This also keeps a fast rank from rewriting while a slow one is still on the clock. */
        const int64_t last_departure = over_ranks(arrival + elapsed, MPI_MAX);
        const int64_t slowest_ns = last_departure - (is_skewed ? over_ranks(arrival, MPI_MAX) : 0);
        totals.slowest_ns += slowest_ns;
        if (batch.samples)
            batch.samples[number] = to_seconds(slowest_ns);
    }
    return totals;
}

/* A program without coll would have ordinary memory. */
struct totals time_calls(const struct options *options, struct workload *work, struct batch batch)
{
    if (batch.side != SIDE_MPI || work->memory != MEMORY_COLL_ALLOC)
        return time_batch(options, work, batch);
    struct workload ordinary = on_spare_buffers(work);
    return time_batch(options, &ordinary, batch);
}

/* The calls run back to back with new data and a moving root, so that ranks can overtake each other
 * as in a real program. */
static bool side_is_wrong(const struct options *options, struct workload *work, struct batch batch)
{
    bool wrong = false;
    for (int64_t number = batch.first; number < batch.end; number++) {
        cast_roles(options->operation, work, number, true);
        write_input(options->operation, work);
        if (work->sits_out)
            continue;
        call(options, work, batch);
        wrong |= !workload_result_is_right(options->operation, work);
    }
    return over_ranks(wrong, MPI_MAX);
}

/* On a device the other sides are this program's own work, so they are checked too. */
bool any_result_is_wrong(const struct options *options, struct workload *work, int64_t calls)
{
    bool wrong = false;
    for (int side = 0; side < (work->device ? side_count(options, work) : 1); side++)
        wrong |= side_is_wrong(options, work, (struct batch){.side = side, .end = calls});
    return wrong;
}
