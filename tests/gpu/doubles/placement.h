/* Where a test puts this process, known before MPI_Init and without it. */
#ifndef COLL_TESTS_GPU_PLACEMENT_H
#define COLL_TESTS_GPU_PLACEMENT_H

/* From TEST_RANK, or else from the MPI's launcher. */
int placed_rank(void);
/* From TEST_NODES. */
int placed_node(void);
/* From TEST_GPUS: "own" (the default), "pairs" or "shared". */
int placed_gpu(void);

#endif
