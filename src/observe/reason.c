#include "observe/reason.h"

#include <stddef.h>

const struct reason_text *reason_text(enum reason reason)
{
    static const struct reason_text texts[REASON_COUNT] = {
        [REASON_NONE] = {NULL, "", NULL},
        [REASON_NOT_SET_UP] = {"not-set-up", "not yet set up", "native"},
        [REASON_CHOSEN] = {"chosen", "the model or the profile chose it", "native"},
        [REASON_FORCED] = {"forced", "forced", "native"},
        [REASON_COMPARED] = {"compared", "the MPI's turn in the comparison", "native"},
        [REASON_INTERCOMMUNICATOR] = {"intercommunicator", "intercommunicator", "native"},
        [REASON_ONE_RANK] = {"one-rank", "communicator of one rank", "native"},
        [REASON_DISABLED] = {"disabled", "disabled", "native"},
        [REASON_UNSERVED] = {"unserved", "a kind of communicator that coll leaves alone", "native"},
        [REASON_SET_UP_FAILED] = {"set-up-failed", "set-up failed", "native"},
        [REASON_NO_PROGRESS] = {"no-progress", "only the MPI can keep this request moving",
                                "native"},
        [REASON_SAME_BITS] = {"same-bits", "an earlier sum had the MPI's bits", "native"},
        [REASON_UNKNOWN_DEVICE] = {"unknown-device", "ROCm or Level Zero may own the buffers",
                                   "native"},
        [REASON_CUDA_AWARE] = {"cuda-aware", "the MPI takes device memory itself", "native"},
        [REASON_EMPTY] = {"empty", "no data", NULL},
        [REASON_INVALID] = {"invalid", "invalid arguments", NULL}};
    return &texts[reason];
}
