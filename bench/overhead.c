/* What the preload adds where it cannot help: each case through MPI_ and PMPI_ functions in turn.
 * usage: mpiexec -n 2 env LD_PRELOAD=libcoll_pmpi.so [COLL_DISABLE=1] coll-overhead */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 41 };

static MPI_Comm alone;

/* On one rank the MPI does next to nothing, so the wrapper's cost stands out. */
static void pass_through(bool wrapped)
{
    double word = 0;
    (wrapped ? MPI_Bcast : PMPI_Bcast)(&word, 1, MPI_DOUBLE, 0, alone);
}

static void short_life(bool wrapped)
{
    double word = 0;
    MPI_Comm comm = MPI_COMM_NULL;
    (wrapped ? MPI_Comm_dup : PMPI_Comm_dup)(MPI_COMM_WORLD, &comm);
    (wrapped ? MPI_Bcast : PMPI_Bcast)(&word, 1, MPI_DOUBLE, 0, comm);
    (wrapped ? MPI_Comm_free : PMPI_Comm_free)(&comm);
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void compare(const char *name, void (*action)(bool), int repeats)
{
    double nanoseconds[2][BATCHES];
    for (int batch = 0; batch < 2 * BATCHES; batch++) {
        PMPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        for (int i = 0; i < repeats; i++)
            action(batch % 2);
        const double mine = 1e9 * (MPI_Wtime() - start) / repeats;
        PMPI_Allreduce(&mine, &nanoseconds[batch % 2][batch / 2], 1, MPI_DOUBLE, MPI_MAX,
                       MPI_COMM_WORLD);
    }
    qsort(nanoseconds[0], BATCHES, sizeof(double), ascending);
    qsort(nanoseconds[1], BATCHES, sizeof(double), ascending);
    const double bare = nanoseconds[0][BATCHES / 2], wrapped = nanoseconds[1][BATCHES / 2];
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("%-28s MPI %8.1f ns, coll adds %7.1f ns (%.1f%%)\n", name, bare, wrapped - bare,
               100 * (wrapped / bare - 1));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_SELF, &alone);
    compare("a call passed through", pass_through, 20000);
    compare("duplicate, broadcast, free", short_life, 300);
    MPI_Comm_free(&alone);
    return MPI_Finalize();
}
