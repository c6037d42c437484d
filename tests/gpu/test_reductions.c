/* Reductions through NCCL: its types and operators, the promises on bits, and streams. */
#include "support/memory.h"

#include <coll/coll.h>

#include <stdlib.h>
#include <string.h>

#define COLL(call) CHECK((call) == COLL_OK, "%s", coll_last_error())

enum { COUNT = 12, MOST_BYTES = 16 * 16 * COUNT };

static coll_comm *comm;

static void *device_copy(const void *data, size_t bytes)
{
    CUdeviceptr address = 0;
    CUDA(cuMemAlloc(&address, bytes + 8));
    CUDA(cuMemcpyHtoD(address, data, bytes));
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void fetch_and_free(void *host, void *device, size_t bytes)
{
    CUDA(cuMemcpyDtoH(host, device_address(device), bytes));
    CUDA(cuMemFree(device_address(device)));
}

static void check_path(const char *expected)
{
    CHECK(strcmp(coll_comm_last_gpu_path(comm), expected) == 0, "the path is %s, not %s",
          coll_comm_last_gpu_path(comm), expected);
}

/* A whole number from 1 to 255, which every type holds exactly. Returns its size. */
static size_t encode(coll_type type, int value, unsigned char *to)
{
    static const size_t sizes[] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
    const union {
        float value;
        uint32_t bits;
    } single = {(float)value};
    const union {
        double value;
        uint64_t bits;
    } twice = {value};
    const uint64_t bits = type < COLL_FLOAT16     ? (uint64_t)value
                          : type == COLL_FLOAT16  ? (single.bits - (112U << 23)) >> 13
                          : type == COLL_BFLOAT16 ? single.bits >> 16
                          : type == COLL_FLOAT    ? single.bits
                                                  : twice.bits;
    memcpy(to, &bits, sizes[type]);
    return sizes[type];
}

static int operand(int rank, int index)
{
    return 1 + (rank * 2 + index) % 4;
}

static int result_at(coll_operator op, int index)
{
    int result = operand(0, index);
    for (int rank = 1; rank < world_size; rank++) {
        const int other = operand(rank, index);
        result = op == COLL_SUM                         ? result + other
                 : op == COLL_PRODUCT                   ? result * other
                 : (op == COLL_MIN) == (other < result) ? other
                                                        : result;
    }
    return result;
}

enum shape { ALL, AT_ROOT, SCATTERED, SHAPES };

static coll_status call(enum shape shape, const void *send, void *receive, size_t count,
                        const coll_reducer *reducer, CUstream stream)
{
    if (shape == AT_ROOT)
        return stream ? coll_reduce_on_stream(send, receive, count, reducer, 1, comm, stream)
                      : coll_reduce(send, receive, count, reducer, 1, comm);
    if (stream)
        return (shape == ALL ? coll_allreduce_on_stream : coll_reduce_scatter_block_on_stream)(
            send, receive, count, reducer, comm, stream);
    return (shape == ALL ? coll_allreduce : coll_reduce_scatter_block)(send, receive, count,
                                                                       reducer, comm);
}

static void try_reduction(coll_type type, coll_operator op, enum shape shape, bool in_place,
                          CUstream stream)
{
    unsigned char input[MOST_BYTES], expected[MOST_BYTES], got[MOST_BYTES];
    const bool is_complex = type >= COLL_FLOAT_COMPLEX;
    const coll_type number = is_complex ? type - COLL_FLOAT_COMPLEX + COLL_FLOAT : type;
    size_t given = 0, taken = 0;
    test_context("type %d, operator %d, shape %d, in place %d", type, op, shape, in_place);
    for (int i = 0; i < COUNT * (shape == SCATTERED ? world_size : 1); i++)
        given += encode(number, operand(world_rank, i), input + given);
    for (int i = 0; i < COUNT; i++)
        taken += encode(number, result_at(op, shape == SCATTERED ? world_rank * COUNT + i : i),
                        expected + taken);
    void *send = device_copy(input, given), *receive = in_place ? send : device_copy(input, taken);
    CUDA(cuCtxSynchronize());
    COLL(call(shape, send, receive, is_complex ? COUNT / 2 : COUNT, coll_reducer_of(op, type),
              stream));
    if (stream)
        COLL(coll_comm_synchronize(comm, stream));
    check_path(type == COLL_INT16 || type == COLL_UINT16 ? "staged" : "nccl");
    fetch_and_free(got, receive, taken);
    CHECK((shape == AT_ROOT && world_rank != 1) || memcmp(got, expected, taken) == 0,
          "wrong result");
    if (!in_place)
        CUDA(cuMemFree(device_address(send)));
}

static void test_types(CUstream stream)
{
    int turn = 0;
    COLL(coll_comm_use_gpus(comm, "nccl"));
    for (coll_type type = COLL_INT8; type <= COLL_DOUBLE; type++)
        for (coll_operator op = COLL_SUM; op <= COLL_MAX; op++, turn++)
            try_reduction(type, op, turn % SHAPES, turn / SHAPES % 2, stream);
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        try_reduction(COLL_FLOAT_COMPLEX, COLL_SUM, shape, true, stream);
        try_reduction(COLL_DOUBLE_COMPLEX, COLL_SUM, shape, false, stream);
    }
}

/* Of numbers whose sum depends on its order. Returns a hash of the result. */
static uint64_t sum_of(size_t count, bool is_on_device)
{
    float *numbers = malloc(count * sizeof *numbers);
    CHECK(numbers, "no memory");
    for (size_t i = 0; i < count; i++)
        numbers[i] = (float)(1 + (i * 7 + world_rank * 13) % 101) / (float)(3 + world_rank * 4);
    void *buffer = is_on_device ? device_copy(numbers, count * sizeof *numbers) : numbers;
    COLL(coll_allreduce(buffer, buffer, count, coll_reducer_of(COLL_SUM, COLL_FLOAT), comm));
    if (is_on_device)
        fetch_and_free(numbers, buffer, count * sizeof *numbers);
    uint64_t hash = 0;
    for (size_t i = 0; i < count * sizeof *numbers; i++)
        hash = hash * 31 + ((unsigned char *)numbers)[i];
    free(numbers);
    return hash;
}

/* Between equal sums, other calls move the schedule of votes and set NCCL up. */
static void test_bits(void)
{
    enum { MIDDLE = 100000, LARGE = 1 << 20 };
    const uint64_t middle = sum_of(MIDDLE, false), on_host = sum_of(LARGE, false);
    uint64_t large = 0;
    for (int turn = 0; turn < 3; turn++) {
        CHECK(sum_of(MIDDLE, true) == middle, "a sum below 4 MiB has other bits than the host's");
        check_path("staged");
        const uint64_t latest = sum_of(LARGE, true);
        check_path("nccl");
        CHECK(turn == 0 || latest == large, "equal sums differ");
        large = latest;
    }
    CHECK(sum_of(LARGE, world_rank == 0) == on_host, "a mixed sum has other bits than the host's");
    COLL(coll_comm_set_reproducible(comm, 1));
    COLL(coll_comm_use_gpus(comm, "nccl"));
    CHECK(sum_of(LARGE, true) == sum_of(LARGE, false), "the reproducible mode is not the host's");
    check_path("staged");
}

static void test_gather_and_scatter(CUstream stream)
{
    int all[16] = {0}, own = world_rank * 3;
    void *blocks = device_copy(all, sizeof all), *block = device_copy(&own, sizeof own);
    void *returned = device_copy(all, sizeof own);
    CUDA(cuCtxSynchronize());
    COLL(coll_gather_on_stream(block, blocks, sizeof own, 2, comm, stream));
    COLL(coll_scatter_on_stream(blocks, returned, sizeof own, 2, comm, stream));
    CHECK_EQUAL(coll_allreduce_on_stream((char *)block + 1, blocks, 1,
                                         coll_reducer_of(COLL_SUM, COLL_FLOAT), comm, stream),
                COLL_ERR_ARGUMENT);
    COLL(coll_comm_synchronize(comm, stream));
    check_path("nccl");
    fetch_and_free(all, blocks, sizeof all);
    for (int rank = 0; rank < world_size; rank++)
        CHECK_EQUAL(all[rank], world_rank == 2 ? rank * 3 : 0);
    fetch_and_free(all, returned, sizeof own);
    CHECK_EQUAL(all[0], own);
    CUDA(cuMemFree(device_address(block)));
}

int main(void)
{
    CUstream stream = NULL;
    test_begin(MPI_THREAD_SINGLE);
    cuda_begin();
    COLL(coll_comm_create(MPI_COMM_WORLD, &comm));
    if (test_case_is("types"))
        test_types(NULL);
    if (test_case_is("bits"))
        test_bits();
    if (test_case_is("streams")) {
        CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        test_types(stream);
        test_gather_and_scatter(stream);
    }
    coll_comm_free(comm);
    return test_end();
}
