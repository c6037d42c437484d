/* As in OSU's benchmark, a rank also sends a block to itself. */
#include "operations.h"
#include "traffic.h"

#include <stdlib.h>

static void open_state(struct workload *work)
{
    struct traffic *traffic = work->state = allocate_zeroed(1, sizeof *traffic);
    *traffic = traffic_draw(work, true);
}

static void close_state(struct workload *work)
{
    traffic_destroy(work->state);
    free(work->state);
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    struct footprint needed = traffic_footprint(work->state, bytes);
    if (work->shape.in_place)
        needed.send = 0;
    return needed;
}

static void lay_out(const struct workload *work)
{
    traffic_lay_out(work->state, (int64_t)work->bytes);
}

static void write_input(const struct workload *work)
{
    traffic_write_input(work->state, work);
}

static coll_status call_coll(const struct workload *work)
{
    const struct traffic *traffic = work->state;
    const struct blocks *out = work->shape.in_place ? &(struct blocks){0} : &traffic->out;
    return coll_alltoallv(work->send, out->bytes, out->offsets, work->receive, traffic->in.bytes,
                          traffic->in.offsets, work->comm);
}

static void call_mpi(const struct workload *work)
{
    const struct traffic *traffic = work->state;
    PMPI_Alltoallv(mpi_send_buffer(work), traffic->out.counts, traffic->out.displacements, MPI_BYTE,
                   work->receive, traffic->in.counts, traffic->in.displacements, MPI_BYTE,
                   MPI_COMM_WORLD);
}

static void start_nccl(const struct workload *work)
{
    traffic_start_nccl(work->state, work);
}

static const char *mpi_calls(const struct workload *work)
{
    (void)work;
    return "MPI_Alltoallv";
}

static bool result_is_right(const struct workload *work)
{
    const struct traffic *traffic = work->state;
    return traffic_output_is_right(traffic, work) &&
           (work->shape.in_place || traffic_input_is_intact(traffic, work));
}

const struct operation alltoallv_operation = {
    .name = "alltoallv",
    .title = "All-to-Allv",
    .size_meaning = "the mean block that one rank sends to one other",
    .op = COLL_OP_ALLTOALLV,
    .features = TAKES_DENSITY | TAKES_SIZE_SKEW | TAKES_SEED | TAKES_IN_PLACE,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = mpi_calls,
    .start_nccl = start_nccl,
    .result_is_right = result_is_right,
    .open = open_state,
    .close = close_state,
    .print_shape = traffic_print_shape,
    .lay_out = lay_out,
};
