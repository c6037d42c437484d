/* Why coll did not run a call with an algorithm of its own. */
#ifndef COLL_OBSERVE_REASON_H
#define COLL_OBSERVE_REASON_H

enum reason {
    REASON_NONE,
    /* The MPI ran it. */
    REASON_NOT_SET_UP,
    REASON_CHOSEN,
    REASON_FORCED,
    REASON_COMPARED,
    REASON_INTERCOMMUNICATOR,
    REASON_ONE_RANK,
    REASON_DISABLED,
    REASON_UNSERVED,
    REASON_SET_UP_FAILED,
    REASON_NO_PROGRESS,
    REASON_SAME_BITS,
    REASON_UNKNOWN_DEVICE,
    REASON_CUDA_AWARE,
    /* There was nothing to run. */
    REASON_EMPTY,
    REASON_INVALID,
    REASON_COUNT
};

struct reason_text {
    const char *key;       /* in JSON, where it must never change */
    const char *phrase;    /* in the table */
    const char *algorithm; /* "native", or NULL */
};

const struct reason_text *reason_text(enum reason reason);

#endif
