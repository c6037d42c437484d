#include "operations.h"

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    (void)work, (void)bytes;
    return (struct footprint){0};
}

static void write_input(const struct workload *work)
{
    (void)work;
}

static coll_status call_coll(const struct workload *work)
{
    return coll_barrier(work->comm);
}

static void call_mpi(const struct workload *work)
{
    (void)work;
    PMPI_Barrier(MPI_COMM_WORLD);
}

static const char *mpi_calls(const struct workload *work)
{
    (void)work;
    return "MPI_Barrier";
}

const struct operation barrier_operation = {
    .name = "barrier",
    .title = "Barrier",
    .size_meaning = "nothing: it has only the size 0",
    .op = COLL_OP_BARRIER,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = mpi_calls,
};
