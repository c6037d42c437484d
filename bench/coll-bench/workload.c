#include "workload.h"

#include "values.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/error_output.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Odd, so that no two words of a block are equal. */
#define WORD_STEP UINT64_C(0x9e3779b97f4a7c15)

int ranks_on_this_node(const struct workload *work, int below)
{
    const int node = coll_comm_node_of(work->comm, work->rank);
    int count = 0;
    for (int rank = 0; rank < below; rank++)
        count += coll_comm_node_of(work->comm, rank) == node;
    return count;
}

double footprint_total(struct footprint footprint)
{
    return footprint.send + footprint.receive + footprint.elsewhere;
}

void workload_release_type(struct workload *work)
{
    if (work->mpi_type != MPI_BYTE)
        PMPI_Type_free(&work->mpi_type);
    work->mpi_type = MPI_BYTE;
}

/* Before version 4, MPI's counts are ints. */
static MPI_Datatype huge_type(int64_t bytes)
{
    int counts[] = {(int)(bytes / GIB), (int)(bytes % GIB)};
    MPI_Aint offsets[] = {0, (MPI_Aint)(bytes - bytes % GIB)};
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_BYTE};
    MPI_Datatype whole = MPI_DATATYPE_NULL;
    PMPI_Type_contiguous((int)GIB, MPI_BYTE, &parts[0]);
    PMPI_Type_create_struct(COUNT_OF(parts), counts, offsets, parts, &whole);
    PMPI_Type_commit(&whole);
    PMPI_Type_free(&parts[0]);
    return whole;
}

void workload_set_size(struct workload *work, int64_t bytes)
{
    workload_release_type(work);
    work->bytes = (size_t)bytes;
    work->mpi_count = bytes > INT_MAX ? 1 : (int)bytes;
    if (bytes > INT_MAX)
        work->mpi_type = huge_type(bytes);
}

static uint64_t scramble(uint64_t value)
{
    value = (value + 1) * WORD_STEP;
    return value ^ value >> 32;
}

static uint64_t first_word(const struct workload *work, int from, int to)
{
    return scramble(scramble(scramble(work->generation) + (uint64_t)from) + (uint64_t)to);
}

void write_block(const struct workload *work, unsigned char *block, size_t bytes, int from, int to)
{
    uint64_t word = first_word(work, from, to);
    size_t left = bytes;
    for (; left >= sizeof word; left -= sizeof word, block += sizeof word, word += WORD_STEP)
        memcpy(block, &word, sizeof word);
    const uint64_t tail = word;
    memcpy(block, &tail, left);
}

bool block_is_right(const struct workload *work, const unsigned char *block, size_t bytes, int from,
                    int to)
{
    uint64_t word = first_word(work, from, to);
    size_t left = bytes;
    for (; left >= sizeof word; left -= sizeof word, block += sizeof word, word += WORD_STEP)
        if (memcmp(block, &word, sizeof word) != 0)
            return false;
    const uint64_t tail = word;
    return memcmp(block, &tail, left) == 0;
}

void read_bytes(const void *data, size_t bytes)
{
    const unsigned char *next = data;
    uint64_t sum = 0, word = 0;
    for (; bytes >= sizeof word; bytes -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        sum += word;
    }
    for (; bytes > 0; bytes--)
        sum += *next++;
    __asm__ volatile("" : : "r"(sum));
}

const void *mpi_send_buffer(const struct workload *work)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): in the MPI's macro */
    return work->shape.in_place ? MPI_IN_PLACE : work->send;
}

bool all_succeeded(bool succeeded)
{
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int first_failure = succeeded ? INT_MAX : rank;
    PMPI_Allreduce(MPI_IN_PLACE, &first_failure, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first_failure == INT_MAX)
        return true;
    char cause[ERROR_TEXT_SIZE] = "";
    snprintf(cause, sizeof cause, "%s", usage_error());
    PMPI_Bcast(cause, sizeof cause, MPI_CHAR, first_failure, MPI_COMM_WORLD);
    return FAIL(false, "on rank %d, %s", first_failure, cause);
}

_Noreturn void end_job(const char *what, const char *cause)
{
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fprintf(stderr, "coll-bench: %s failed on rank %d: %s\n", what, rank, cause);
    error_output_await_reader(MOST_MS_BEFORE_ABORT);
    PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void require_ok(coll_status status, const char *what)
{
    if (status != COLL_OK)
        end_job(what, coll_last_error());
}

void *allocate_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        end_job("set-up", "out of memory");
    return memory;
}
