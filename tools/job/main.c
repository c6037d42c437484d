/* What `coll info` and `coll tune` become, once they know the MPI. */
#include "job/job.h"

#include "base/error.h"
#include "base/launcher_environment.h"
#include "coll/command.h"

#include <stdio.h>
#include <string.h>

bool has_foreign_launcher(int world_size)
{
    if (world_size > 1 || launcher_size() < 2)
        return false;
    error_describe("each of the %d ranks is alone, because coll was not built for the MPI of the "
                   "launcher that started them; use %s",
                   launcher_size(), COLL_MPIEXEC);
    return true;
}

#if !COLL_SIMULATED
int main(int argc, char **argv)
{
    if (argc < 2)
        return complain(EXIT_USAGE, "run this as coll info or coll tune");
    const int status = (strcmp(argv[1], "info") == 0 ? run_info : run_tune)(argc - 1, argv + 1);
    return fflush(stdout) == 0 ? status : complain(EXIT_FAILURE, "cannot write the output");
}
#endif
