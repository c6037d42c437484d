/* A job that links no MPI, and still starts under any mpiexec or srun. It estimates pi.
 *
 * Rank 0 broadcasts the number of strips. Each rank measures its own, and an all-to-all deals out
 * the areas so that rank r has those of every rank's r-th part. An allreduce adds them up, and rank
 * 0 multicasts its verdict to the even ranks.
 *
 * usage: mpiexec -n RANKS without_mpi */
#include <coll/coll.h>

#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS = 1024 };

static void check(coll_status status)
{
    if (status != COLL_OK) {
        fprintf(stderr, "%s\n", coll_last_error());
        exit(EXIT_FAILURE);
    }
}

static double area_of(long first, long step, long strips)
{
    double area = 0;
    for (long strip = first; strip < strips; strip += step) {
        const double x = ((double)strip + 0.5) / (double)strips;
        area += 4 / (1 + x * x) / (double)strips;
    }
    return area;
}

int main(void)
{
    coll_comm *comm = NULL;
    check(coll_comm_create_from_launcher(&comm));
    const int rank = coll_comm_rank(comm), ranks = coll_comm_size(comm);
    if (ranks > MOST_RANKS)
        return EXIT_FAILURE;

    long strips = rank == 0 ? 1000000 : 0;
    check(coll_bcast(&strips, sizeof strips, 0, comm));

    static double measured[MOST_RANKS], dealt[MOST_RANKS];
    for (int part = 0; part < ranks; part++)
        measured[part] = area_of((long)rank * ranks + part, (long)ranks * ranks, strips);
    check(coll_alltoall(measured, dealt, sizeof *measured, comm));

    double own = 0, pi = 0;
    for (int from = 0; from < ranks; from++)
        own += dealt[from];
    check(coll_allreduce(&own, &pi, 1, coll_reducer_of(COLL_SUM, COLL_DOUBLE), comm));

    static int even[MOST_RANKS];
    for (int i = 0; 2 * i < ranks; i++)
        even[i] = 2 * i;
    int is_right = rank % 2 || (rank == 0 && pi > 3.14159265 && pi < 3.14159266);
    if (rank % 2 == 0)
        check(coll_multicast(&is_right, sizeof is_right, 0, even, (ranks + 1) / 2, 0, comm));

    if (rank == 0)
        printf("pi is %.8f, from %ld strips on %d ranks\n", pi, strips, ranks);
    coll_comm_free(comm);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
