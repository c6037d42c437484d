#include "api/forms.h"

coll_status check_root(const coll_comm *comm, int root)
{
    if (comm && (root < 0 || root >= comm->size))
        return FAIL(COLL_ERR_ARGUMENT, "root %d is outside 0..%d", root, comm->size - 1);
    return check_comm(comm);
}

coll_status check_buffer(const char *name, const void *buffer, size_t bytes, int blocks)
{
    int64_t total = 0;
    if (__builtin_mul_overflow(bytes, blocks, &total))
        return FAIL(COLL_ERR_ARGUMENT, "the %s cannot hold %d times %zu bytes", name, blocks,
                    bytes);
    if (!buffer && bytes)
        return FAIL(COLL_ERR_ARGUMENT, "the %s is null, but the size is %zu", name, bytes);
    return COLL_OK;
}

coll_status check_request_pointer(coll_request **request)
{
    if (!request)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new request is null");
    *request = NULL;
    return COLL_OK;
}

coll_status start_new_request(coll_status made, coll_request **request)
{
    if (made != COLL_OK)
        return made;
    const coll_status status = coll_start(*request);
    if (status != COLL_OK) {
        coll_request_free(*request);
        *request = NULL;
    }
    return status;
}
