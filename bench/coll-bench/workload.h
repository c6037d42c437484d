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
    int form, rival; /* among the operation's */
};

/* The bytes that an operation needs on this rank. Doubles, since the user's size may overflow. */
struct footprint {
    double send, receive;
    double elsewhere;         /* as inside coll */
    double largest_mpi_count; /* of the counts and displacements that MPI takes only as ints */
};

double footprint_total(struct footprint footprint);

enum memory { MEMORY_HOST, MEMORY_CUDA, MEMORY_COLL_ALLOC };

struct workload {
    coll_comm *comm; /* over MPI_COMM_WORLD */
    int rank, ranks;
    struct shape shape;
    enum memory memory;
    MPI_Request *requests;         /* one for each rank, for the MPI's side */
    void *state;                   /* the operation's own */
    unsigned char *send, *receive; /* equal for a call in place */
    /* What the MPI's side gets in place of coll_alloc's memory, or pinned, of a device's. */
    unsigned char *spare_send, *spare_receive;
    const struct device *device;   /* or NULL */
    const struct plain_nccl *nccl; /* or NULL */
    struct bare *bare;             /* or NULL */

    size_t bytes;
    size_t send_bytes, receive_bytes; /* the parts of the buffers that are in use at this size */
    int mpi_count;                    /* `bytes` as MPI takes it, also beyond INT_MAX */
    MPI_Datatype mpi_type;
    int root;
    bool sits_out;       /* this rank has no part in the next call */
    uint64_t generation; /* changes whenever the input is written anew */
};

/* Counts those below rank `below`. */
int ranks_on_this_node(const struct workload *work, int below);

void workload_set_size(struct workload *work, int64_t bytes);
void workload_release_type(struct workload *work);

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

/* Collective. If any rank failed, usage_error then has the cause of the first. */
bool all_succeeded(bool succeeded);

/* These end the job on a failure: other ranks may be waiting in a call, so it cannot be agreed on.
 */
_Noreturn void end_job(const char *what, const char *cause);
void require_ok(coll_status status, const char *what);
void *allocate_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
