/* Error codes and their messages. coll never ends the program.
 *
 * Any function that returns a status gives COLL_ERR_ARGUMENT for a missing pointer or a value out
 * of range, and may give COLL_ERR_MEMORY. One that communicates may give COLL_ERR_MPI. One that
 * fails makes no object. A failure is the calling rank's alone, unless the function says otherwise.
 *
 * The two functions here are local and thread safe, and cannot fail. Their texts are coll's. */
#ifndef COLL_STATUS_H
#define COLL_STATUS_H

#include <coll/api.h>

/* Later versions may add codes: treat anything but COLL_OK as a failure. */
typedef enum coll_status {
    COLL_OK = 0,
    COLL_ERR_ARGUMENT = 1,    /* an argument is invalid; nothing was done */
    COLL_ERR_MEMORY = 2,      /* an allocation failed */
    COLL_ERR_MPI = 3,         /* an MPI call failed */
    COLL_ERR_FILE = 4,        /* a file cannot be read, written or understood */
    COLL_ERR_UNSUPPORTED = 5, /* the request is valid, but cannot be met here */
    COLL_ERR_GPU = 6,         /* CUDA or NCCL failed */
    COLL_ERR_LAUNCHER = 7     /* the launcher, or a callback of a coll_launcher, failed */
} coll_status;

/* A fixed description of the code. */
COLL_API const char *coll_status_string(coll_status status);

/* The cause of the calling thread's latest failure, such as "root 9 is outside 0..3".
 * The text is valid until that thread's next coll call. */
COLL_API const char *coll_last_error(void);

#endif
