/* A program that has not loaded CUDA does not get it from coll, although the driver is there to be
 * found, and although another rank has device memory. */
#include "support/pattern.h"
#include "support/test.h"

#include <coll/coll.h>

#include <cuda.h>
#include <dlfcn.h>

enum { BYTES = 5 << 20 };

#define DRIVER(name, symbol) (__extension__(__typeof__(name) *) dlsym(driver, symbol))

static bool mpi_has_driver; /* as some builds of Open MPI do */

static void check_unloaded(void)
{
    CHECK(mpi_has_driver || !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD),
          "the driver is loaded");
    CHECK(!dlopen("libnccl.so.2", RTLD_LAZY | RTLD_NOLOAD), "NCCL is loaded");
}

static void *load_and_copy(const void *data)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    CUcontext context = NULL;
    CUdeviceptr copy = 0;
    CHECK(driver, "%s", dlerror());
    CHECK_EQUAL(DRIVER(cuInit, "cuInit")(0), 0);
    CHECK_EQUAL(DRIVER(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain")(&context, 0), 0);
    CHECK_EQUAL(DRIVER(cuCtxSetCurrent, "cuCtxSetCurrent")(context), 0);
    CHECK_EQUAL(DRIVER(cuMemAlloc, "cuMemAlloc_v2")(&copy, BYTES), 0);
    CHECK_EQUAL(DRIVER(cuMemcpyHtoD, "cuMemcpyHtoD_v2")(copy, data, BYTES), 0);
    return (void *)copy; /* NOLINT(performance-no-int-to-ptr) */
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    mpi_has_driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    coll_comm *comm = NULL;
    unsigned char *data = guarded_alloc(BYTES);
    CHECK_EQUAL(coll_comm_create(MPI_COMM_WORLD, &comm), COLL_OK);
    for (int turn = 0; turn < 2; turn++) {
        pattern_fill(data, BYTES, pattern_seed(turn, world_rank, 0));
        void *buffer = turn == 1 && world_rank == 0 ? load_and_copy(data) : data;
        CHECK_EQUAL(coll_bcast(buffer, 100, 0, comm), COLL_OK);
        CHECK_EQUAL(coll_bcast(buffer, BYTES, 0, comm), COLL_OK);
        CHECK_EQUAL(MPI_Bcast(buffer, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD), MPI_SUCCESS);
        pattern_check(data, BYTES, pattern_seed(turn, 0, 0));
        if (buffer == data)
            check_unloaded();
    }
    coll_comm_free(comm);
    guarded_free(data, BYTES);
    return test_end();
}
