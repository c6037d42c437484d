/* The commands that run as an MPI job. They are in a program of their own for each MPI. */
#include "coll/command.h"

#include "base/error.h"
#include "base/launcher_environment.h"
#include "coll/installation.h"
#include "job/job.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#if !COLL_SIMULATED
static int run_with_mpi(int argc, char **argv)
{
    (void)argc;
    char program[PATH_MAX];
    if (!find_program_of_mpi("coll", launcher_abi(), program) &&
        !find_program_of_mpi("coll", COLL_ABI, program))
        return complain(EXIT_FAILURE, "%s", coll_last_error());
    execv(program, argv - 1);
    return complain(EXIT_FAILURE, "cannot run %s: %s", program, strerror(errno));
}

const struct command info_command = {
    .name = "info",
    .summary = "show what a job would get, and why anything is off",
    .help = "usage: mpiexec ... coll info\n\n"
            "Sets up as a job does, and prints the MPI, the nodes and hwloc's levels, shared\n"
            "memory and the single copy, GPUs and NCCL, the profile and the settings, and some\n"
            "of the algorithms that follow. Launch it like your job, with the same settings.\n"
            "The GPUs and the settings are rank 0's.\n\n"
            "example: mpiexec -n 8 coll info\n",
    .run = run_with_mpi,
};
#endif

const struct command tune_command = {
    .name = "tune",
    .summary = "measure this machine into a profile",
    .help = "usage: mpiexec ... coll tune -o FILE\n\n"
            "Measures messages within and between nodes, copies, shared memory, and where the\n"
            "MPI's own collectives win. Launch it like your jobs: as many ranks on each node,\n"
            "bound alike, on two nodes or more if they use several. It takes under a minute.\n\n"
            "If FILE is a profile already, its other rules stay, and so do the values that this\n"
            "run cannot measure. Its comments do not. FILE is replaced in one step.\n\n"
            "example: mpiexec -n 4 coll tune -o machine.ini\n"
            "         COLL_PROFILE=$PWD/machine.ini mpiexec -n 4 ...\n",
#if COLL_SIMULATED
    .run = run_tune,
#else
    .run = run_with_mpi,
#endif
};
