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

coll_status check_varied_side(const char *name, const void *buffer, const size_t *bytes,
                              const size_t *offsets, int ranks, struct blocks *side)
{
    if (!bytes || !offsets)
        return FAIL(COLL_ERR_ARGUMENT, "the %s sizes or offsets are null", name);
    *side = (struct blocks){(unsigned char *)buffer, ranks, .bytes = bytes, .offsets = offsets};
    int64_t total = 0, end = 0;
    for (int rank = 0; rank < ranks; rank++)
        if (bytes[rank] && (__builtin_add_overflow(offsets[rank], bytes[rank], &end) ||
                            __builtin_add_overflow(total, bytes[rank], &total)))
            return FAIL(COLL_ERR_ARGUMENT, "no %s buffer can hold %zu bytes at %zu for rank %d",
                        name, bytes[rank], offsets[rank], rank);
    if (!buffer && total)
        return FAIL(COLL_ERR_ARGUMENT, "the %s buffer is null, but its blocks have %zu bytes", name,
                    (size_t)total);
    return COLL_OK;
}

coll_status check_own_sizes(const struct call *call)
{
    const size_t sent = block_for(call, call->rank).bytes,
                 expected = block_from(call, call->rank).bytes;
    return sent == expected
               ? COLL_OK
               : FAIL(COLL_ERR_ARGUMENT, "rank %d sends itself %zu bytes, but expects %zu",
                      call->rank, sent, expected);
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
