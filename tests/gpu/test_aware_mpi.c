/* An MPI that says that it takes device memory gets the pointers, wherever coll would only stage.
 * The memory is managed, which this MPI can in truth read. */
#include "doubles/doubles.h"
#include "support/expect.h"
#include "support/memory.h"
#include "support/pattern.h"

#include <coll/coll.h>

enum { BYTES = 5 << 20 };

int MPIX_Query_cuda_support(void); /* NOLINT(readability-redundant-declaration) */
int MPIX_Query_cuda_support(void)
{
    return 1;
}

static void broadcast(MPI_Comm mpi, coll_comm *comm, MPI_Datatype type, int count)
{
    static int serial;
    struct buffer buffer = buffer_create(MANAGED, BYTES);
    const int root = mpi == MPI_COMM_SELF ? world_rank : 0;
    pattern_fill(buffer.image, BYTES, pattern_seed(++serial, world_rank, 0));
    buffer_upload(&buffer);
    CUDA(cuCtxSynchronize());
    const long copies = doubles_calls("cuMemcpyAsync") + doubles_calls("cuMemcpy2DAsync");
    CHECK_EQUAL(comm ? (int)coll_bcast(buffer.data, BYTES, 0, comm)
                     : MPI_Bcast(buffer.data, count, type, 0, mpi),
                0);
    CHECK_EQUAL(doubles_calls("cuMemcpyAsync") + doubles_calls("cuMemcpy2DAsync"), copies);
    pattern_fill(buffer.image, BYTES, pattern_seed(serial, root, 0));
    buffer_check(&buffer);
    buffer_free(&buffer);
}

int main(void)
{
    coll_comm *comm = NULL;
    MPI_Datatype swapped = MPI_DATATYPE_NULL;
    test_begin(MPI_THREAD_SINGLE);
    cuda_begin();
    doubles_fail("cuIpcGetMemHandle", 0);
    MPI_Type_create_indexed_block(2, BYTES / 2, (int[]){BYTES / 2, 0}, MPI_BYTE, &swapped);
    MPI_Type_commit(&swapped);
    broadcast(MPI_COMM_SELF, NULL, MPI_BYTE, BYTES);
    broadcast(MPI_COMM_WORLD, NULL, MPI_BYTE, BYTES);
    broadcast(MPI_COMM_WORLD, NULL, swapped, 1);
    CHECK_EQUAL(coll_comm_create(MPI_COMM_WORLD, &comm), COLL_OK);
    broadcast(MPI_COMM_WORLD, comm, MPI_BYTE, BYTES);
    expect_calls("bcast", "native", 4);
    coll_comm_free(comm);
    MPI_Type_free(&swapped);
    return test_end();
}
