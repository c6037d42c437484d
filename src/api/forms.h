/* The forms of a call in the API. An operation gives only a function that checks its arguments into
 * a call. */
#ifndef COLL_API_FORMS_H
#define COLL_API_FORMS_H

#include "call/device/device.h"
#include "call/run.h"

#include <coll/coll.h>

coll_status check_root(const coll_comm *comm, int root);
/* For a buffer of `blocks` times `bytes`. */
coll_status check_buffer(const char *name, const void *buffer, size_t bytes, int blocks);

/* Checks a side that has a size and an offset for each rank into *side. */
coll_status check_varied_side(const char *name, const void *buffer, const size_t *bytes,
                              const size_t *offsets, int ranks, struct blocks *side);
/* For the block that a rank gives itself. */
coll_status check_own_sizes(const struct call *call);

static inline coll_status check_reducer(const coll_comm *comm, const coll_reducer *reducer)
{
    return reducer ? check_comm(comm)
                   : FAIL(COLL_ERR_ARGUMENT, "the reducer is null, as it is for an operator that "
                                             "is not defined for its type");
}

/* For the two buffers of a reduction. */
coll_status check_operands(const struct call *call, int64_t input_bytes);

/* Checks and clears the pointer that a new request is to be stored in. */
coll_status check_request_pointer(coll_request **request);
/* Turns the result of a coll_NAME_init into that of coll_iNAME. */
coll_status start_new_request(coll_status made, coll_request **request);

static ALWAYS_INLINE coll_status run_blocking(coll_comm *comm, const struct call *call)
{
    coll_status status = COLL_OK;
    if (comm->reporting)
        observation_begin(call->op);
    if (call->group ? !call_multicast_fast(comm, call, &status)
                    : !call_is_plain(call) ||
                          !call_run_fast(comm, call->op, call->input.base, call->output.base,
                                         call->bytes, call->reducer, call->root, &status))
        return call_run(comm, call);
    return comm->reporting ? observation_end(status) : status;
}

#define UNWRAP(...) __VA_ARGS__

/* Defines coll_NAME, coll_NAME_init and coll_iNAME from describe_NAME(ARGUMENTS, &call), which also
 * shows that the communicator COMM exists. */
#define DEFINE_FORMS(NAME, COMM, PARAMETERS, ARGUMENTS)                                   \
    coll_status coll_##NAME PARAMETERS                                                    \
    {                                                                                     \
        struct call call;                                                                 \
        const coll_status status = describe_##NAME(UNWRAP ARGUMENTS, &call);              \
        return status == COLL_OK ? run_blocking(COMM, &call) : status;                    \
    }                                                                                     \
    coll_status coll_##NAME##_init(UNWRAP PARAMETERS, coll_request **request)             \
    {                                                                                     \
        struct call call;                                                                 \
        coll_status status = check_request_pointer(request);                              \
        if (status == COLL_OK)                                                            \
            status = describe_##NAME(UNWRAP ARGUMENTS, &call);                            \
        return status == COLL_OK ? request_create(COMM, &call, NULL, request) : status;   \
    }                                                                                     \
    coll_status coll_i##NAME(UNWRAP PARAMETERS, coll_request **request)                   \
    {                                                                                     \
        return start_new_request(coll_##NAME##_init(UNWRAP ARGUMENTS, request), request); \
    }

/* Those, and coll_NAME_on_stream. */
#define DEFINE_FORMS_WITH_STREAM(NAME, COMM, PARAMETERS, ARGUMENTS)                     \
    DEFINE_FORMS(NAME, COMM, PARAMETERS, ARGUMENTS)                                     \
    coll_status coll_##NAME##_on_stream(UNWRAP PARAMETERS, void *stream)                \
    {                                                                                   \
        struct call call;                                                               \
        const coll_status status = describe_##NAME(UNWRAP ARGUMENTS, &call);            \
        return status == COLL_OK ? device_call_on_stream(COMM, &call, stream) : status; \
    }

#endif
