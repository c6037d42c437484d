/* NCCL's groups belong to a thread, so a call of coll's on the program's would join any group that
 * the program has open there, and not run. This thread has none. */
#ifndef COLL_GPU_NCCL_THREAD_H
#define COLL_GPU_NCCL_THREAD_H

#include <coll/status.h>

/* Runs the function there, in the CUDA context, and waits for it. It must not block. */
coll_status on_nccl_thread(void *context, coll_status (*function)(void *), void *argument);

#endif
