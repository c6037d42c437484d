#include "net/mpi_util.h"

#include "base/arith.h"
#include "base/error.h"

#include <limits.h>

coll_status describe_mpi_error(int error)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0, class = MPI_ERR_OTHER;
    PMPI_Error_string(error, text, &length);
    PMPI_Error_class(error, &class);
    error_describe("MPI failed: %s", text);
    error_set_detail(class == MPI_ERR_TRUNCATE ? DETAIL_TOO_LONG : DETAIL_NONE);
    return COLL_ERR_MPI;
}

int byte_run_create(int64_t bytes, struct byte_run *run)
{
    *run = (struct byte_run){(int)min64(bytes, INT_MAX), MPI_BYTE};
    if (bytes <= INT_MAX)
        return MPI_SUCCESS;
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE};
    const int counts[2] = {(int)(bytes / GIB), (int)(bytes % GIB)};
    const MPI_Aint offsets[2] = {0, bytes - bytes % GIB};
    int error = PMPI_Type_contiguous((int)GIB, MPI_BYTE, &parts[0]);
    if (error != MPI_SUCCESS)
        return error;
    run->count = 1;
    error = PMPI_Type_create_struct(2, counts, offsets, parts, &run->type);
    PMPI_Type_free(&parts[0]);
    return error == MPI_SUCCESS ? PMPI_Type_commit(&run->type) : error;
}

void byte_run_free(struct byte_run *run)
{
    if (run->type != MPI_BYTE)
        PMPI_Type_free(&run->type);
}
