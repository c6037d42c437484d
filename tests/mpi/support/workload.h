/* A call of any operation with its buffers, every byte of which is checked. It can be run through
 * the C API (api_workload.h) or through MPI (mpi_workload.h). */
#ifndef COLL_TESTS_MPI_WORKLOAD_H
#define COLL_TESTS_MPI_WORKLOAD_H

#include "support/test.h"

#include <stddef.h>
#include <stdint.h>

enum kind { BCAST, ALLTOALL, ALLTOALLV, ALLGATHER, ALLGATHERV, MULTICAST, EXCHANGE, BARRIER };
enum { INTERCEPTED_KINDS = MULTICAST, KINDS = BARRIER + 1, MOST_RANKS = 32 };

/* The sizes of blocks, where they may differ. */
enum skew {
    UNEVEN,     /* up to twice `bytes`, and one in four is empty */
    ONE_SENDER, /* the root */
    EVEN
};
enum { SKEWS = EVEN + 1 };

/* What all ranks agree on. */
struct test_call {
    enum kind kind;
    size_t bytes;
    int root;
    bool in_place;
    enum skew skew;
    uint32_t seed;
    uint32_t members; /* of a multicast, a bit for each rank; 0 stands for all */
    int tag;
};

struct side {
    unsigned char *buffer;
    size_t span, bytes[MOST_RANKS], offsets[MOST_RANKS];
};

/* Blocks of varied sizes lie back to back, after a margin, with gaps, or in reverse order, and not
 * alike on all ranks. A broadcast's buffer is `receive`, and an allgather sends block 0. */
struct workload {
    struct test_call call;
    int rank, size, fills;
    struct side send, receive;
};

const char *kind_name(enum kind kind);
/* As in the report. */
const char *operation_name(enum kind kind);

bool is_member(const struct test_call *call, int rank);
/* A call whose arguments are all drawn, with blocks of about 1 to 2^`size_bits` bytes. */
struct test_call call_draw(uint64_t *random, enum kind kind, int size, int size_bits);
void call_set_context(const struct test_call *call, const char *note);

void workload_create(struct workload *work, struct test_call call, int rank, int size);
/* Gives the input new contents. Needed before each run. */
void workload_fill(struct workload *work);
/* Checks the output, the gaps and the input, and blanks them, even if a peer still reads. */
void workload_check(struct workload *work);
/* Checks the guard bytes. */
void workload_free(struct workload *work);

#endif
