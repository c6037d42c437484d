/* Multiplies tiled matrices, C = A B, that are dealt out block-cyclically over a 2D grid of ranks.
 *
 * Step k needs column k of A's tiles and row k of B's. Each tile of these panels is multicast to
 * just the ranks that use it: A(i,k) to the owners of C's row i, B(k,j) to those of its column j.
 * The groups overlap, all of a step's multicasts are in flight at once, and the next step's travel
 * while this one computes. No communicator is made for any of them.
 *
 * usage: mpiexec -n RANKS panel_multicast */
#include <coll/coll.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { TILES = 7, TILE_SIZE = 16 }; /* along a side of a matrix, and of a tile */
enum matrix { A, B };

struct tile {
    double entry[TILE_SIZE][TILE_SIZE];
};

/* What a step needs. A rank fills only the tiles that it uses. */
struct panels {
    struct tile tiles[2][TILES];
    coll_request *requests[2][TILES];
};

static coll_comm *comm;
static int rank, grid[2];

static void check(coll_status status)
{
    if (status != COLL_OK) {
        fprintf(stderr, "rank %d: %s\n", rank, coll_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static int owner(int row, int column)
{
    return row % grid[0] * grid[1] + column % grid[1];
}

/* Small integers, so that the product is exact. */
static double entry_of(enum matrix matrix, int row, int column)
{
    return (row * 31 + column * 17 + row * column + (int)matrix * 5) % 23 - 11;
}

static void load_tile(struct tile *tile, enum matrix matrix, int row, int column)
{
    for (int r = 0; r < TILE_SIZE; r++)
        for (int c = 0; c < TILE_SIZE; c++)
            tile->entry[r][c] = entry_of(matrix, row * TILE_SIZE + r, column * TILE_SIZE + c);
}

/* Starts the multicast of A(index,step) or B(step,index), if this rank has a part in it. */
static void start_tile(struct panels *panels, enum matrix matrix, int index, int step)
{
    const int row = matrix == A ? index : step, column = matrix == A ? step : index;
    const int root = owner(row, column);
    int users[TILES], count = 0;
    bool is_user = false;
    for (; count < TILES && count < grid[matrix == A]; count++) {
        users[count] = matrix == A ? owner(row, count) : owner(count, column);
        is_user |= users[count] == rank;
    }
    struct tile *tile = &panels->tiles[matrix][index];
    coll_request **request = &panels->requests[matrix][index];
    *request = NULL;
    if (rank == root)
        load_tile(tile, matrix, row, column);
    /* Multicasts of different tags do not wait for each other. */
    const int tag = (step % 2 * TILES + index) * 2 + (int)matrix;
    if (is_user)
        check(coll_imulticast(tile, sizeof *tile, root, users, count, tag, comm, request));
}

static void start_panels(struct panels *panels, int step)
{
    for (int index = 0; index < TILES; index++) {
        start_tile(panels, A, index, step);
        start_tile(panels, B, index, step);
    }
}

static void finish_panels(struct panels *panels)
{
    for (enum matrix matrix = A; matrix <= B; matrix++)
        for (int index = 0; index < TILES; index++) {
            coll_request *request = panels->requests[matrix][index];
            if (request)
                check(coll_wait(request));
            coll_request_free(request);
        }
}

static void add_product(struct tile *sum, const struct tile *a, const struct tile *b)
{
    for (int r = 0; r < TILE_SIZE; r++)
        for (int k = 0; k < TILE_SIZE; k++)
            for (int c = 0; c < TILE_SIZE; c++)
                sum->entry[r][c] += a->entry[r][k] * b->entry[k][c];
}

static void multiply(struct tile product[TILES][TILES])
{
    static struct panels panels[2];
    start_panels(&panels[0], 0);
    for (int step = 0; step < TILES; step++) {
        struct panels *now = &panels[step % 2];
        if (step + 1 < TILES)
            start_panels(&panels[(step + 1) % 2], step + 1);
        finish_panels(now);
        for (int i = 0; i < TILES; i++)
            for (int j = 0; j < TILES; j++)
                if (owner(i, j) == rank)
                    add_product(&product[i][j], &now->tiles[A][i], &now->tiles[B][j]);
    }
}

static int count_wrong_entries(struct tile product[TILES][TILES])
{
    int wrong = 0;
    for (int r = 0; r < TILES * TILE_SIZE; r++)
        for (int c = 0; c < TILES * TILE_SIZE; c++) {
            const int i = r / TILE_SIZE, j = c / TILE_SIZE;
            if (owner(i, j) != rank)
                continue;
            double expected = 0;
            for (int k = 0; k < TILES * TILE_SIZE; k++)
                expected += entry_of(A, r, k) * entry_of(B, k, c);
            wrong += product[i][j].entry[r % TILE_SIZE][c % TILE_SIZE] != expected;
        }
    return wrong;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    check(coll_comm_create(MPI_COMM_WORLD, &comm));
    rank = coll_comm_rank(comm);
    MPI_Dims_create(coll_comm_size(comm), 2, grid);

    static struct tile product[TILES][TILES]; /* a rank uses only its own */
    multiply(product);

    int wrong = count_wrong_entries(product);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d x %d tiles on %d x %d ranks: %d wrong entries\n", TILES, TILES, grid[0], grid[1],
               wrong);
    coll_comm_free(comm);
    MPI_Finalize();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
