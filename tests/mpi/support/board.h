/* A counter for each rank of the world, through which ranks see each other without MPI or coll. */
#ifndef COLL_TESTS_MPI_BOARD_H
#define COLL_TESTS_MPI_BOARD_H

/* Collective. It lasts as long as the process. */
void board_open(void);

/* Adds one to this rank's counter, and returns the sum. */
int board_step(void);
int board_read(int rank);
/* Sleeps until that rank's counter is at least `step`. */
void board_await(int rank, int step);
/* A barrier. All ranks must have taken the same number of steps. */
void board_meet(void);

#endif
