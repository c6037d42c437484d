/* coll-bench: the latency of coll's collectives, alone or beside the MPI's. */
#include "buffers.h"
#include "calls.h"
#include "device.h"
#include "floor.h"
#include "help.h"
#include "options.h"
#include "output.h"
#include "plain_nccl.h"
#include "sweep.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/launcher_environment.h"
#include "base/units.h"
#include "coll/installation.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool exceeds_mpi_counts(struct footprint footprint)
{
    return over_ranks(footprint.largest_mpi_count > INT_MAX, MPI_MAX);
}

static struct footprint footprint_of(const struct options *options, const struct workload *work,
                                     int64_t bytes)
{
    struct footprint footprint = options->operation->footprint(work, bytes);
    if (options->floor || (options->compare && options->memory == MEMORY_COLL_ALLOC))
        footprint.elsewhere += footprint.send + footprint.receive;
    return footprint;
}

/* The last size within the limit on every rank, or -1. */
static int64_t last_size_within_limit(const struct options *options, const struct workload *work)
{
    int64_t last = -1;
    for (int64_t bytes = options->min_bytes; bytes >= 0; bytes = next_size(options, bytes))
        if (options->memory_limit == INT64_MAX ||
            footprint_total(footprint_of(options, work, bytes)) <= (double)options->memory_limit)
            last = bytes;
    return over_ranks(last, MPI_MIN);
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The ranks never sleep while they are timed, so what they lack of a core went to other work. */
static int measure_and_print(const struct options *options, struct workload *work)
{
    enum { MOST_PERCENT_LOST = 10 };
    const double start = seconds_on(CLOCK_MONOTONIC), used = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    const int exit_status = options->floor ? measure_floors(options, work) : sweep(options, work);
    const double share =
        (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - used) / (seconds_on(CLOCK_MONOTONIC) - start);
    const int lost = COLL_SIMULATED ? 0 : (int)over_ranks((int64_t)(100 - 100 * share), MPI_MAX);
    if (exit_status == EXIT_SUCCESS && lost > MOST_PERCENT_LOST)
        complain(work->rank, EXIT_SUCCESS,
                 "the machine is too busy to time: a rank was off its core for %d%% of the run",
                 lost);
    if (exit_status == EXIT_SUCCESS && ferror(stdout))
        return complain(work->rank, EXIT_FAILURE, "cannot write the results");
    return exit_status;
}

static int allocate_and_measure(struct options options, struct workload *work)
{
    const char *name = options.floor ? "floor" : options.operation->name;
    const int64_t bytes = last_size_within_limit(&options, work);
    if (bytes < 0)
        return complain(work->rank, EXIT_USAGE, "--mem-limit: too low for %s of %s", name,
                        format_quantity(options.min_bytes, QUANTITY_BYTES).text);
    const struct quantity_text size = format_quantity(bytes, QUANTITY_BYTES);
    if (bytes < last_size(&options))
        complain(work->rank, EXIT_SUCCESS, "--mem-limit: the sizes end at %s", size.text);
    options.max_bytes = bytes;

    const struct footprint footprint = footprint_of(&options, work, bytes);
    if (options.compare && exceeds_mpi_counts(footprint))
        return complain(work->rank, EXIT_USAGE,
                        "--compare: %s of %s needs displacements beyond MPI's int; lower -m", name,
                        size.text);
    const int exit_status =
        buffers_allocate(work, footprint, options.compare)
            ? measure_and_print(&options, work)
            : complain(work->rank, EXIT_FAILURE, "not enough memory for %s of %s; lower -m", name,
                       size.text);
    workload_release_type(work);
    buffers_release(work);
    return exit_status;
}

static bool open_device(const struct options *options, struct workload *work)
{
    work->device = device_open(ranks_on_this_node(work, work->rank));
    if (!all_succeeded(work->device != NULL))
        return false;
    /* Left to itself, coll would stage multicasts, and whatever it cannot send as COLL_GPU says. */
    if (coll_comm_use_gpus(work->comm, getenv("COLL_GPU")) != COLL_OK)
        return FAIL(false, "%s", coll_last_error());
    const bool compares = options->compare && options->operation->start_nccl;
    work->nccl = compares ? plain_nccl_open(work) : NULL;
    if (compares && !work->nccl)
        complain(work->rank, EXIT_SUCCESS, "no comparison with NCCL: %s", usage_error());
    return true;
}

static bool is_preloaded(void)
{
    return dlsym(RTLD_DEFAULT, "MPI_Neighbor_alltoall") !=
           dlsym(RTLD_DEFAULT, "PMPI_Neighbor_alltoall");
}

static int run_on_communicator(const struct options *options, coll_comm *comm)
{
    const struct operation *operation = options->operation;
    struct workload work = {.comm = comm,
                            .rank = coll_comm_rank(comm),
                            .ranks = coll_comm_size(comm),
                            .shape = options->shape,
                            .memory = options->memory,
                            .mpi_type = MPI_BYTE};
    if (options->floor &&
        (COLL_SIMULATED || work.ranks != FLOOR_RANKS || coll_comm_node_count(comm) != FLOOR_NODES))
        return complain(work.rank, EXIT_USAGE, "floor needs two ranks on one real node");
    if (work.shape.group_size == AUTOMATIC)
        work.shape.group_size = min_int(max_int(work.ranks / 2, 2), work.ranks);
    if (work.shape.group_size > work.ranks)
        return complain(work.rank, EXIT_USAGE, "--group-size: %d is above the number of ranks, %d",
                        (int)work.shape.group_size, work.ranks);
    if (operation->features & NEEDS_PRELOAD && !is_preloaded())
        return complain(work.rank, EXIT_USAGE, "%s needs the preload: use coll run coll-bench",
                        operation->name);
    if (options->algorithm) {
        const coll_status status = coll_comm_force(comm, operation->op, options->algorithm);
        if (status != COLL_OK)
            return complain(work.rank, status == COLL_ERR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE,
                            "--algorithm: %s", coll_last_error());
    }
    if (options->proxy)
        require_ok(coll_comm_use_proxy(comm, true), "--proxy");

    if (options->memory == MEMORY_CUDA && !open_device(options, &work))
        return complain(work.rank, EXIT_FAILURE, "-d cuda: %s", usage_error());

    work.requests = allocate_zeroed(work.ranks, sizeof(MPI_Request));
    if (operation->open)
        operation->open(&work);
    const int exit_status = allocate_and_measure(*options, &work);
    if (operation->close)
        operation->close(&work);
    free(work.requests);
    if (work.nccl)
        work.nccl->close();
    return exit_status;
}

static int run(const struct options *options)
{
    coll_comm *comm = NULL;
    require_ok(coll_comm_create(MPI_COMM_WORLD, &comm), "set-up");
    const int exit_status = run_on_communicator(options, comm);
    coll_comm_free(comm);
    return exit_status;
}

static int serve(enum request request, const struct options *options, int rank)
{
    if (request == REQUEST_RUN)
        return run(options);
    if (request == REQUEST_INVALID)
        return complain(rank, EXIT_USAGE, "%s\nTry 'coll-bench --help'.", usage_error());
    if (rank == 0 && request == REQUEST_HELP)
        print_help();
    if (rank == 0 && request == REQUEST_VERSION)
        printf("coll-bench %s\n", coll_version());
    return EXIT_SUCCESS;
}

static void become_build_for_launcher(char **argv)
{
#if !COLL_SIMULATED
    char program[PATH_MAX];
    if (launcher_abi() && strcmp(launcher_abi(), COLL_ABI) != 0 &&
        find_program_of_mpi("coll-bench", launcher_abi(), program))
        execv(program, argv);
#endif
    (void)argv;
}

int main(int argc, char **argv)
{
    become_build_for_launcher(argv);
    struct options options;
    const enum request request = parse_options(argc, argv, &options);
    /* MPI_Init fails on many login nodes, where --help must work all the same. */
    if (request != REQUEST_RUN && !has_launcher() && !COLL_SIMULATED)
        return serve(request, &options, 0);

    int rank = 0, provided = 0;
    /* Only on demand, since thread safety slows the MPI's own calls. */
    if (options.proxy)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int exit_status = serve(request, &options, rank);
    MPI_Finalize();
    return exit_status;
}
