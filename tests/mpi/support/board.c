#include "support/board.h"

#include "support/test.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/shm.h>
#include <unistd.h>

static atomic_int *counters;

void board_open(void)
{
    int segment = -1;
    if (world_rank == 0)
        segment = shmget(IPC_PRIVATE, world_size * sizeof *counters, IPC_CREAT | 0600);
    PMPI_Bcast(&segment, 1, MPI_INT, 0, MPI_COMM_WORLD);
    counters = shmat(segment, NULL, 0);
    CHECK((intptr_t)counters != -1, "cannot share memory");
    shmctl(segment, IPC_RMID, NULL);
    PMPI_Barrier(MPI_COMM_WORLD);
}

int board_step(void)
{
    return ++counters[world_rank];
}

int board_read(int rank)
{
    return counters[rank];
}

void board_await(int rank, int step)
{
    while (counters[rank] < step)
        usleep(50);
}

void board_meet(void)
{
    const int step = board_step();
    for (int rank = 0; rank < world_size; rank++)
        board_await(rank, step);
}
