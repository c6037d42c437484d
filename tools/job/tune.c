#include "job/job.h"

#include "base/error.h"
#include "coll/command.h"
#include "net/mpi_bootstrap.h"
#include "tune/output.h"
#include "tune/tune.h"

#include <stdlib.h>

static const char *read_output_path(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'}, {0}};
    const char *path = NULL;
    for (int letter; (letter = next_option(argc, argv, ":o:", options)) != -1; path = optarg)
        if (letter != 'o')
            return NULL;
    if (optind < argc)
        error_describe("unexpected argument '%s'", argv[optind]);
    else
        error_describe("tune needs -o FILE (try coll tune --help)");
    return optind < argc ? NULL : path;
}

static coll_status tune_into(const char *path, int rank)
{
    static coll_profile profile;
    coll_status status = rank == 0 ? output_prepare(path, &profile) : COLL_OK;
    MPI_Comm world = MPI_COMM_WORLD;
    const struct bootstrap ranks = mpi_bootstrap(&world);
    if (!bootstrap_all_agree(&ranks, status == COLL_OK))
        return COLL_ERR_FILE;
    MPI_Bcast(&profile, sizeof profile, MPI_BYTE, 0, MPI_COMM_WORLD);
    struct comm_shape shape;
    uint64_t failed_fits = 0;
    if ((status = tune_machine(&profile, &shape, &failed_fits)) != COLL_OK || rank != 0)
        return status;
    list_failed_fits(stdout, "", failed_fits);
    return output_write(path, &profile, &shape, failed_fits);
}

int run_tune(int argc, char **argv)
{
    int rank = 0, ranks = 0, exit_status = EXIT_USAGE;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *path = read_output_path(argc, argv);
    if (path && has_foreign_launcher(ranks))
        exit_status = EXIT_FAILURE;
    else if (path && ranks < 2)
        error_describe("tune needs at least 2 ranks: mpiexec -n 2 coll tune -o %s", path);
    else if (path)
        exit_status = tune_into(path, rank) == COLL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    if (rank == 0 && exit_status != EXIT_SUCCESS)
        complain(exit_status, "%s", coll_last_error());
    else if (rank == 0)
        printf("wrote %s; set COLL_PROFILE to its path to use it\n", path);
    MPI_Finalize();
    return exit_status;
}
