/* Times exchanges and alltoallvs in a simulation, and checks their data.
 *
 * usage: coll-sim-exchange PATTERN/PEERS/BYTES/WHO ...
 * PATTERN is  random     an exchange of BYTES to each of PEERS ranks that every rank draws
 *             halo       the same to the PEERS nearest on a periodic grid of PEERS / 2 dimensions
 *             alltoallv  an alltoallv with blocks of 0 to BYTES, for PEERS ranks that are drawn
 * WHO is auto, an algorithm as in COLL_EXCHANGE or COLL_ALLTOALLV, mpi (MPI_Alltoallv, in an
 * exchange after an MPI_Alltoall of the sizes), or mpi-nbx (MPI_Issend, MPI_Iprobe, MPI_Ibarrier).
 * prints, with tabs: the cell, and the algorithm and microseconds of the first and second call */
#include "clock.h"

#include <coll/coll.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum pattern { RANDOM, HALO, ALLTOALLV, PATTERNS };

/* The blocks that a rank sends, or those that it receives. */
struct side {
    size_t *bytes, *offsets;
    int *counts, *displacements;
    unsigned char *data;
};

struct cell {
    enum pattern pattern;
    int peers, bytes;
    const char *who;
    struct side out, in;
    coll_comm *comm;
    coll_exchange *exchange;
};

static int rank, ranks;

static uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t z = (a * 1000003 + b + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 32) * 0xd6e8feb86659fd93U;
    return z ^ z >> 32;
}

static void mark_halo(const struct cell *cell, int from, bool *chosen)
{
    for (int left = cell->peers / 2, stride = 1; left > 0; left--) {
        chosen[(from + stride) % ranks] = chosen[(from + ranks - stride % ranks) % ranks] = true;
        int extent = 1;
        for (int64_t volume = 0; volume * stride < ranks;) {
            volume = ++extent;
            for (int d = 1; d < left; d++)
                volume *= extent;
        }
        stride *= extent;
    }
}

static void mark_peers(const struct cell *cell, int from, bool *chosen)
{
    memset(chosen, 0, ranks);
    if (cell->pattern == HALO)
        mark_halo(cell, from, chosen);
    for (int draw = 0, found = 0; cell->pattern != HALO && found < cell->peers; draw++) {
        const int to = (int)(mix(from, draw) % ranks);
        if (to != from && !chosen[to])
            found += chosen[to] = true;
    }
}

static size_t block_bytes(const struct cell *cell, int from, int to)
{
    return cell->pattern == ALLTOALLV ? mix(to, from + ranks) % (cell->bytes + 1)
                                      : (size_t)cell->bytes;
}

static unsigned char byte_of(int from, int to, size_t index)
{
    return (unsigned char)(mix(from, to) + index * 31 + index / 251);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    require(memory, "memory for the buffers");
    return memory;
}

static struct side lay_out(const struct cell *cell, bool sending)
{
    struct side side = {allocate(ranks, sizeof(size_t)), allocate(ranks, sizeof(size_t)),
                        allocate(ranks, sizeof(int)), allocate(ranks, sizeof(int)), NULL};
    bool *chosen = allocate(ranks, sizeof(bool));
    size_t total = 0;
    for (int peer = 0; peer < ranks; total += side.bytes[peer++]) {
        const int from = sending ? rank : peer, to = sending ? peer : rank;
        if (peer == 0 || !sending)
            mark_peers(cell, from, chosen);
        side.counts[peer] = (int)(side.bytes[peer] = chosen[to] ? block_bytes(cell, from, to) : 0);
        side.displacements[peer] = (int)(side.offsets[peer] = total);
    }
    free(chosen);
    side.data = allocate(total, 1);
    for (int to = 0; sending && to < ranks; to++)
        for (size_t i = 0; i < side.bytes[to]; i++)
            side.data[side.offsets[to] + i] = byte_of(rank, to, i);
    return side;
}

static void free_side(struct side side)
{
    free(side.bytes);
    free(side.offsets);
    free(side.counts);
    free(side.displacements);
    free(side.data);
}

static void call_mpi(const struct cell *cell)
{
    const struct side *out = &cell->out, *in = &cell->in;
    if (cell->pattern != ALLTOALLV)
        MPI_Alltoall(out->counts, 1, MPI_INT, in->counts, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Alltoallv(out->data, out->counts, out->displacements, MPI_BYTE, in->data, in->counts,
                  in->displacements, MPI_BYTE, MPI_COMM_WORLD);
}

static void call_mpi_nbx(const struct cell *cell)
{
    enum { TAG = 1 };
    const struct side *out = &cell->out, *in = &cell->in;
    MPI_Request *sends = allocate(ranks, sizeof(MPI_Request)), barrier = MPI_REQUEST_NULL;
    int count = 0;
    for (int to = 0; to < ranks; to++)
        if (out->counts[to])
            MPI_Issend(out->data + out->offsets[to], out->counts[to], MPI_BYTE, to, TAG,
                       MPI_COMM_WORLD, &sends[count++]);
    for (int sent = 0, over = 0, found = 0; !over;) {
        MPI_Status about;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &found, &about);
        if (found)
            MPI_Recv(in->data + in->offsets[about.MPI_SOURCE], in->counts[about.MPI_SOURCE],
                     MPI_BYTE, about.MPI_SOURCE, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (sent)
            MPI_Test(&barrier, &over, MPI_STATUS_IGNORE);
        else if (MPI_Testall(count, sends, &sent, MPI_STATUSES_IGNORE) == MPI_SUCCESS && sent)
            MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    }
    free(sends);
}

static void call_coll(const struct cell *cell)
{
    const struct side *out = &cell->out, *in = &cell->in;
    coll_status status = COLL_OK;
    for (int to = 0; cell->pattern != ALLTOALLV && to < ranks && status == COLL_OK; to++)
        if (out->bytes[to])
            status = coll_exchange_deposit(cell->exchange, out->data + out->offsets[to],
                                           out->bytes[to], &to, 1);
    if (status == COLL_OK)
        status = cell->pattern == ALLTOALLV
                     ? coll_alltoallv(out->data, out->bytes, out->offsets, in->data, in->bytes,
                                      in->offsets, cell->comm)
                     : coll_exchange_run(cell->exchange);
    require(status == COLL_OK, coll_last_error());
}

static void check_and_clear(const struct cell *cell)
{
    const struct side *in = &cell->in;
    for (const coll_message *message; (message = coll_exchange_next(cell->exchange));) {
        require(message->bytes == in->bytes[message->source], "every message has its size");
        memcpy(in->data + in->offsets[message->source], message->data, message->bytes);
    }
    for (int from = 0; from < ranks; from++)
        for (size_t i = 0; i < in->bytes[from]; i++)
            require(in->data[in->offsets[from] + i]++ == byte_of(from, rank, i),
                    "every byte arrives");
}

static void measure(struct cell *cell, const char *name)
{
    const bool by_mpi = strncmp(cell->who, "mpi", 3) == 0;
    const coll_op op = cell->pattern == ALLTOALLV ? COLL_OP_ALLTOALLV : COLL_OP_EXCHANGE;
    /* A new communicator has learnt nothing from the cells before. */
    require(by_mpi || (coll_comm_create(MPI_COMM_WORLD, &cell->comm) == COLL_OK &&
                       coll_comm_force(cell->comm, op, cell->who) == COLL_OK &&
                       coll_exchange_create(cell->comm, &cell->exchange) == COLL_OK),
            coll_last_error());
    const struct side out = lay_out(cell, true), in = lay_out(cell, false);
    cell->out = out;
    cell->in = in;
    char line[256] = "";
    for (int call = 0, length = 0; call < (by_mpi ? 1 : 2); call++) {
        clock_start();
        (!by_mpi ? call_coll : cell->who[3] ? call_mpi_nbx : call_mpi)(cell);
        const double microseconds = clock_stop_microseconds();
        check_and_clear(cell);
        length += snprintf(line + length, sizeof line - length, "\t%s\t%.2f",
                           by_mpi ? cell->who : coll_comm_last_algorithm(cell->comm), microseconds);
    }
    if (rank == 0)
        printf("%s%s\n", name, line);
    fflush(stdout);
    free_side(cell->out);
    free_side(cell->in);
    coll_exchange_free(cell->exchange);
    coll_comm_free(cell->comm);
}

static struct cell read_cell(const char *text)
{
    static const char *const names[PATTERNS] = {"random/", "halo/", "alltoallv/"};
    const char *form = "a cell is PATTERN/PEERS/BYTES/WHO, with fewer peers than ranks";
    struct cell cell = {0};
    while (cell.pattern < PATTERNS && strstr(text, names[cell.pattern]) != text)
        cell.pattern++;
    require(cell.pattern < PATTERNS, form);
    char *rest = NULL;
    cell.peers = (int)strtol(strchr(text, '/') + 1, &rest, 10);
    require(cell.peers >= 0 && cell.peers < ranks && *rest == '/', form);
    cell.bytes = (int)strtol(rest + 1, &rest, 10);
    require(cell.bytes > 0 && *rest == '/', form);
    cell.who = rest + 1;
    return cell;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc > 1, "usage: coll-sim-exchange PATTERN/PEERS/BYTES/WHO ...");
    for (int a = 1; a < argc; a++) {
        struct cell cell = read_cell(argv[a]);
        measure(&cell, argv[a]);
    }
    if (rank == 0)
        puts("finished");
    return MPI_Finalize();
}
