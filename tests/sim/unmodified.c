/* A plain MPI program that knows nothing of coll. It makes each call once per round. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, ranks;

static int value_of(int round, int source, int target)
{
    return (round * ranks + source) * ranks + target + 1;
}

static int count_wrong(const int *received, int round, int target)
{
    int wrong = 0;
    for (int source = 0; source < ranks; source++)
        wrong += received[source] != value_of(round, source, target);
    return wrong;
}

static int run_round(int round, int *sent, int *received)
{
    const int root = (round * 7 + 3) % ranks;
    for (int target = 0; target < ranks; target++)
        sent[target] = value_of(round, rank, target);

    int word = sent[0];
    MPI_Bcast(&word, 1, MPI_INT, root, MPI_COMM_WORLD);
    int wrong = word != value_of(round, root, 0);
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    wrong += count_wrong(received, round, rank);
    MPI_Allgather(&sent[root], 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    return wrong + count_wrong(received, round, root);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int rounds = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 1;
    int *values = calloc(2 * (size_t)ranks, sizeof *values);
    int wrong = !values;
    for (int round = 0; values && round < rounds; round++)
        wrong += run_round(round, values, values + ranks);
    puts(wrong ? "wrong" : "finished");
    free(values);
    return MPI_Finalize();
}
