/* What an operation works on: the ranks, their buffers and the arguments of the next call. */
#ifndef COLL_BENCH_WORKLOAD_H
#define COLL_BENCH_WORKLOAD_H

#include <coll/coll.h>

#include <stdbool.h>
#include <stdint.h>

/* Who sends how much to whom, for the operations that leave it open. The same on all ranks. */
struct shape {
    int64_t group_size, seed;
    double density, size_skew;
    bool reuse_group, in_place;
};

/* The bytes that an operation needs on this rank. Doubles, since the user's size may overflow. */
struct footprint {
    double send, receive;
    double elsewhere;         /* as inside coll */
    double largest_mpi_count; /* of the counts and displacements that MPI takes only as ints */
};

double footprint_total(struct footprint footprint);

struct workload {
    coll_comm *comm; /* over MPI_COMM_WORLD */
    int rank, ranks;
    struct shape shape;
    void *state;                   /* the operation's own */
    unsigned char *send, *receive; /* equal for a call in place */

    size_t bytes;
    size_t receive_bytes; /* the part of the buffer that is in use at this size */
    int mpi_count;        /* `bytes` as MPI takes it, also beyond INT_MAX */
    MPI_Datatype mpi_type;
    int root;
    bool sits_out;       /* this rank has no part in the next call */
    uint64_t generation; /* changes whenever the input is written anew */
};

/* Collective. If any rank cannot make its buffers, all return false. Either way, workload_release
 * frees what there is. */
bool workload_allocate(struct workload *work, struct footprint footprint);
void workload_release(struct workload *work);

void workload_set_size(struct workload *work, int64_t bytes);

/* The addressee of a block that goes to several ranks. */
enum { EVERYONE = -1 };

/* A block holds one message, whose bytes depend on its sender, its addressee and the generation. */
void write_block(const struct workload *work, unsigned char *block, size_t bytes, int from, int to);
bool block_is_right(const struct workload *work, const unsigned char *block, size_t bytes, int from,
                    int to);

/* Reads every byte, as a program that uses them would. */
void read_bytes(const void *data, size_t bytes);

/* What to pass to the MPI as the send buffer. */
const void *mpi_send_buffer(const struct workload *work);

/* These end the job on a failure: other ranks may be waiting in a call, so it cannot be agreed on.
 */
_Noreturn void end_job(const char *what, const char *cause);
void require_ok(coll_status status, const char *what);
void *allocate_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
