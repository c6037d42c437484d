/* Checked broadcasts of each form, and a look at which of the MPI's later functions there are. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 40, LONG = 200000 };

/* Under other names, since mpi.h may declare them. */
#define PROBE(name)                                                           \
    extern void own_##name(void) __asm__("MPI_" #name) __attribute__((weak)); \
    extern void profiled_##name(void) __asm__("PMPI_" #name) __attribute__((weak));
PROBE(Bcast_c)
PROBE(Request_get_status_all)

static void expect(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "wrong: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void broadcast(int rank, int round, int count, int blocks)
{
    int *data = malloc(count * sizeof *data);
    MPI_Request request = MPI_REQUEST_NULL;
    expect(data != NULL, "memory");
    for (int i = 0; rank == 0 && i < count; i++)
        data[i] = round + i;
    if (blocks) {
        MPI_Bcast(data, count, MPI_INT, getenv("TEST_WRONG_ROOT") ? 1 : 0, MPI_COMM_WORLD);
    } else {
        MPI_Ibcast(data, count, MPI_INT, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < count; i++)
        expect(data[i] == round + i, "the data");
    free(data);
}

int main(void)
{
    int rank = 0, ignored = 0;
    expect(!own_Bcast_c == !profiled_Bcast_c, "MPI_Bcast_c, as a weak symbol");
    expect(!own_Request_get_status_all == !profiled_Request_get_status_all, "a weak symbol");
    expect(!dlsym(RTLD_DEFAULT, "MPI_Request_get_status_any") ==
               !dlsym(RTLD_DEFAULT, "PMPI_Request_get_status_any"),
           "a symbol by dlsym");
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && getenv("TEST_LONE_CALL")) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibcast(&ignored, 1, MPI_INT, 0, MPI_COMM_SELF, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    void (*between)(void) = __extension__(void (*)(void)) dlsym(RTLD_DEFAULT, "between_calls");
    for (int round = 0; round < ROUNDS && !getenv("TEST_IDLE"); round++) {
        broadcast(rank, round, round % 10 ? 1 : LONG, 1);
        broadcast(rank, round, 1, 0);
        PMPI_Allreduce(&rank, &ignored, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (between)
            between();
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
