/* What a fragment of the manual may use without declaring it. */
#include <coll/coll.h>

#include <stdio.h>
#include <stdlib.h>

coll_comm *comm;
void *buffer, *stream, *tile;
size_t bytes, tile_bytes;
int owner, *row, row_size;
double edge, bound;
int rank, my_rank, my_size;
void *runtime;
int (*my_allgather)(void *, const void *, void *, size_t), (*my_barrier)(void *);

void compute(void)
{
}

void handle(int source, const void *data, size_t size)
{
    (void)source, (void)data, (void)size;
}
