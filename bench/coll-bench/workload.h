/* What an operation works on: the ranks, their buffers and the arguments of the next call. */
#ifndef COLL_BENCH_WORKLOAD_H
#define COLL_BENCH_WORKLOAD_H

#include <coll/coll.h>

#include <stdbool.h>
#include <stdint.h>

/* The buffers that an operation needs, in multiples of the message size. */
struct footprint {
    int send_blocks, receive_blocks;
};

struct workload {
    coll_comm *comm; /* over MPI_COMM_WORLD */
    int rank, ranks;
    unsigned char *send, *receive;

    size_t bytes;
    int mpi_count; /* `bytes` as MPI takes it, also beyond INT_MAX */
    MPI_Datatype mpi_type;
    int root;
    uint64_t generation; /* changes whenever the input is written anew */
};

/* Collective. Makes buffers for messages of up to `max_bytes`. If any rank cannot, all return
 * false. Either way, workload_release frees what there is. */
bool workload_allocate(struct workload *work, struct footprint footprint, int64_t max_bytes);
void workload_release(struct workload *work);

void workload_set_size(struct workload *work, int64_t bytes);

/* A block holds one message, whose bytes depend on its sender, its addressee and the generation. */
void write_block(const struct workload *work, unsigned char *block, int from, int to);
bool block_is_right(const struct workload *work, const unsigned char *block, int from, int to);

#endif
