#include "process/job_summary.h"

#include "net/mpi_bootstrap.h"
#include "observe/summary.h"

#include <stdatomic.h>

static int sum_up(MPI_Comm self, int key, void *attribute, void *unused)
{
    (void)self, (void)attribute, (void)unused;
    const struct summary own = summary_of_rank();
    struct summary job = own;
    PMPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    if (!PMPI_Reduce(own.sum, job.sum, FIGURES, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD) &&
        !PMPI_Reduce(own.sum, job.least, FIGURES, MPI_DOUBLE, MPI_MIN, 0, MPI_COMM_WORLD) &&
        !PMPI_Reduce(own.sum, job.most, FIGURES, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD))
        summary_set_for_job(&job);
    return PMPI_Comm_free_keyval(&key);
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, whichever binding calls it. */
void sum_up_job_at_end(MPI_Comm comm)
{
    static atomic_bool is_arranged;
    int likeness = MPI_UNEQUAL, key = MPI_KEYVAL_INVALID;
    if (COLL_SIMULATED || is_arranged || !has_world())
        return;
    PMPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness);
    if (likeness != MPI_UNEQUAL && !atomic_exchange(&is_arranged, true) &&
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_up, &key, NULL) == MPI_SUCCESS)
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}
