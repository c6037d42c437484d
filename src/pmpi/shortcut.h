/* The way of most small calls: a known communicator, a predefined type, and host memory. Whatever
 * else a call needs, and every fault in its arguments, is left to the full interception. */
#ifndef COLL_PMPI_SHORTCUT_H
#define COLL_PMPI_SHORTCUT_H

#include "core/shortcut.h"
#include "pmpi/known.h"
#include "pmpi/operand.h"

/* Otherwise a shortcut returns what an interception would. */
enum { NO_SHORTCUT = PASS_THROUGH - 1 };

#define ALWAYS_INLINE inline __attribute__((always_inline))

static inline bool is_bypassed(MPI_Comm handle)
{
    const struct shadow *shadow = known_shadow(handle);
    return shadow && shadow->bypassed;
}

/* The bytes of one block, or 0 unless it is a plain run in host memory. */
static ALWAYS_INLINE int64_t plain_bytes(const struct shadow *shadow, struct typed data)
{
    if (data.count <= 0 || data.count > INT32_MAX || !data.buffer || is_in_place(data.buffer) ||
        gpu_may_hold(data.buffer))
        return 0;
    for (const struct datatype *type = shadow->named; type < shadow->named + NAMED_TYPES; type++)
        if (type->handle == data.type)
            return type->dense && type->extent == type->size ? data.count * type->size : 0;
    return 0;
}

static ALWAYS_INLINE int run_shortcut(coll_comm *comm, struct call call)
{
    const struct algorithm *algorithm = shortcut_choose(comm, call.op, call.bytes);
    if (!algorithm)
        return NO_SHORTCUT;
    if (!algorithm->path)
        return algorithm_is_native(algorithm) ? PASS_THROUGH : NO_SHORTCUT;
    run_in_node(comm, algorithm->path, &call);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int shortcut_bcast(struct typed data, int root, MPI_Comm handle)
{
    const struct shadow *shadow = known_shadow(handle);
    if (!shadow || !shadow->comm)
        return shadow && shadow->bypassed ? PASS_THROUGH : NO_SHORTCUT;
    const int64_t bytes = plain_bytes(shadow, data);
    if (root < 0 || root >= shadow->size || bytes >= LEAST_SLICED_BYTES)
        return NO_SHORTCUT;
    return run_shortcut(shadow->comm, (struct call){COLL_OP_BCAST, .output = (void *)data.buffer,
                                                    .bytes = bytes, .root = root});
}

static ALWAYS_INLINE int shortcut_with_all(coll_op op, struct typed send, struct typed receive,
                                           MPI_Comm handle)
{
    const struct shadow *shadow = known_shadow(handle);
    if (!shadow || !shadow->comm)
        return shadow && shadow->bypassed ? PASS_THROUGH : NO_SHORTCUT;
    const int64_t bytes = plain_bytes(shadow, receive);
    if (plain_bytes(shadow, send) != bytes || send.buffer == receive.buffer)
        return NO_SHORTCUT;
    return run_shortcut(
        shadow->comm,
        (struct call){op, .input = send.buffer, .output = (void *)receive.buffer, .bytes = bytes});
}

#endif
