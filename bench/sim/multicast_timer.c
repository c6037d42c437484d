/* Times one-off multicasts in a simulation, and checks their data.
 *
 * usage: coll-sim-multicast SEED MEMBERS/BYTES/WHO ...
 * SEED draws the MEMBERS ranks, and the root among them. WHO is auto, an algorithm as in
 * COLL_MULTICAST, or what a program would do without coll:
 *   mpi-group   MPI_Comm_create_group among the members, MPI_Bcast and MPI_Comm_free
 *   mpi-split   the same with MPI_Comm_split, which all ranks must call
 *   mpi-reused  MPI_Bcast alone, on a communicator that has been made and used before
 *   mpi-send    a loop of MPI_Send
 *   mpi-isend   a loop of MPI_Isend, and MPI_Waitall
 * prints, with tabs: the cell, the algorithm, and microseconds until the last rank is done */
#include "clock.h"

#include <coll/coll.h>

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum way { BY_GROUP, BY_SPLIT, BY_REUSE, BY_SEND, BY_ISEND, BY_COLL };
enum { TAG = 1 };

static const char *const way_names[BY_COLL] = {"mpi-group", "mpi-split", "mpi-reused", "mpi-send",
                                               "mpi-isend"};

struct cell {
    int count, bytes;
    const char *who;
    enum way way;
    int *members; /* ascending */
    int root_place;
    bool is_member;
    unsigned char *buffer;
    MPI_Comm reused;
    coll_comm *comm;
};

static int rank, ranks;

static uint64_t next_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 32) * 0xd6e8feb86659fd93U;
    return z ^ z >> 32;
}

static void draw_members(struct cell *cell, uint64_t seed)
{
    for (int candidate = 0, found = 0; found < cell->count; candidate++)
        if ((int)(next_random(&seed) % (ranks - candidate)) < cell->count - found) {
            cell->members[found++] = candidate;
            cell->is_member |= candidate == rank;
        }
    cell->root_place = (int)(next_random(&seed) % cell->count);
}

static unsigned char byte_at(size_t index)
{
    return (unsigned char)((index + 1) * 0x9e3779b1U >> 19);
}

static MPI_Comm make_communicator(const struct cell *cell)
{
    MPI_Comm made = MPI_COMM_NULL;
    if (cell->way == BY_SPLIT) {
        MPI_Comm_split(MPI_COMM_WORLD, cell->is_member ? 0 : MPI_UNDEFINED, rank, &made);
    } else if (cell->is_member) {
        MPI_Group world = MPI_GROUP_NULL, group = MPI_GROUP_NULL;
        MPI_Comm_group(MPI_COMM_WORLD, &world);
        MPI_Group_incl(world, cell->count, cell->members, &group);
        MPI_Comm_create_group(MPI_COMM_WORLD, group, TAG, &made);
        MPI_Group_free(&group);
        MPI_Group_free(&world);
    }
    return made;
}

static void broadcast_on_new_communicator(const struct cell *cell)
{
    MPI_Comm made = make_communicator(cell);
    if (!cell->is_member)
        return;
    MPI_Bcast(cell->buffer, cell->bytes, MPI_BYTE, cell->root_place, made);
    MPI_Comm_free(&made);
}

static void send_to_each(const struct cell *cell)
{
    MPI_Request *sends = calloc(cell->count, sizeof(MPI_Request));
    require(sends, "memory for the requests");
    int started = 0;
    for (int place = 0; place < cell->count; place++) {
        const int to = cell->members[place];
        if (to != rank && cell->way == BY_SEND)
            MPI_Send(cell->buffer, cell->bytes, MPI_BYTE, to, TAG, MPI_COMM_WORLD);
        else if (to != rank)
            MPI_Isend(cell->buffer, cell->bytes, MPI_BYTE, to, TAG, MPI_COMM_WORLD,
                      &sends[started++]);
    }
    MPI_Waitall(started, sends, MPI_STATUSES_IGNORE);
    free(sends);
}

static void multicast(const struct cell *cell)
{
    const int root = cell->members[cell->root_place];
    if (cell->way == BY_GROUP || cell->way == BY_SPLIT)
        broadcast_on_new_communicator(cell);
    else if (!cell->is_member)
        return;
    else if (cell->way == BY_REUSE)
        MPI_Bcast(cell->buffer, cell->bytes, MPI_BYTE, cell->root_place, cell->reused);
    else if (cell->way == BY_COLL)
        require(coll_multicast(cell->buffer, cell->bytes, root, cell->members, cell->count, TAG,
                               cell->comm) == COLL_OK,
                coll_last_error());
    else if (rank == root)
        send_to_each(cell);
    else
        MPI_Recv(cell->buffer, cell->bytes, MPI_BYTE, root, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* What a program does once, whatever groups follow. */
static void set_up(struct cell *cell)
{
    char warm_up = 0;
    if (cell->way == BY_COLL) {
        require(coll_comm_create(MPI_COMM_WORLD, &cell->comm) == COLL_OK &&
                    coll_comm_force(cell->comm, COLL_OP_MULTICAST, cell->who) == COLL_OK,
                coll_last_error());
    } else if (cell->way == BY_REUSE && cell->is_member) {
        cell->reused = make_communicator(cell);
        /* Some selectors map the nodes in a communicator's first broadcast. */
        MPI_Bcast(&warm_up, 1, MPI_CHAR, 0, cell->reused);
    }
}

static void measure(struct cell *cell, uint64_t seed, const char *name)
{
    cell->members = calloc(cell->count, sizeof *cell->members);
    require(cell->members, "memory for the list of members");
    draw_members(cell, seed);
    const bool is_root = rank == cell->members[cell->root_place];
    const size_t bytes = cell->is_member ? cell->bytes : 0;
    cell->buffer = malloc(bytes + 1);
    require(cell->buffer, "memory for the buffer");
    for (size_t i = 0; i < bytes; i++)
        cell->buffer[i] = is_root ? byte_at(i) : (unsigned char)~byte_at(i);
    set_up(cell);

    clock_start();
    multicast(cell);
    const double microseconds = clock_stop_microseconds();

    for (size_t i = 0; i < bytes; i++)
        require(cell->buffer[i] == byte_at(i), "every byte arrives");
    if (is_root)
        printf("%s\t%s\t%.2f\n", name,
               cell->comm ? coll_comm_last_algorithm(cell->comm) : cell->who, microseconds);
    fflush(stdout);
    if (cell->reused != MPI_COMM_NULL)
        MPI_Comm_free(&cell->reused);
    coll_comm_free(cell->comm);
    free(cell->buffer);
    free(cell->members);
}

static struct cell read_cell(const char *text)
{
    const char *form = "a cell is MEMBERS/BYTES/WHO, with no more members than ranks";
    char *rest = NULL;
    const long count = strtol(text, &rest, 10);
    require(count > 0 && count <= ranks && *rest == '/', form);
    const long bytes = strtol(rest + 1, &rest, 10);
    require(bytes > 0 && bytes <= INT_MAX && *rest == '/', form);
    struct cell cell = {
        .count = (int)count, .bytes = (int)bytes, .who = rest + 1, .reused = MPI_COMM_NULL};
    while (cell.way < BY_COLL && strcmp(cell.who, way_names[cell.way]) != 0)
        cell.way++;
    return cell;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc > 2, "usage: coll-sim-multicast SEED MEMBERS/BYTES/WHO ...");
    char *rest = NULL;
    const uint64_t seed = strtoull(argv[1], &rest, 10);
    require(rest != argv[1] && !*rest, "the seed is a number");
    for (int a = 2; a < argc; a++) {
        struct cell cell = read_cell(argv[a]);
        measure(&cell, seed, argv[a]);
    }
    /* Until every root has printed. */
    clock_start();
    if (rank == 0)
        puts("finished");
    return MPI_Finalize();
}
