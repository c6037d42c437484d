/* CUDA device memory. It needs none of CUDA's headers.
 *
 * Every call that takes a buffer also takes device, managed and pool memory, whatever the other
 * ranks pass. It first waits for the work of the buffer's default streams; work on other
 * streams that touches the buffer must be over. Once the call is complete, so are its copies.
 * The calls below choose how such memory travels, or run in a stream's order. */
#ifndef COLL_GPU_H
#define COLL_GPU_H

#include <coll/multicast.h>
#include <coll/reducer.h>

#include <stddef.h>

/* Collective, under the same rules as coll_comm_force; rank 0's `path` counts. It is "staged",
 * "nccl" or "ipc", as in COLL_GPU, or "auto" or NULL for the model's choice. Sets NCCL or CUDA IPC
 * up now, in each rank's current CUDA context. Otherwise that is left to the first blocking
 * collective call that needs it, and until then requests and multicasts are staged.
 *
 * Every rank gets COLL_ERR_ARGUMENT for an unknown name, or COLL_ERR_UNSUPPORTED with the cause if
 * the path cannot be had, and then the choice does not change. A call that cannot take the path,
 * such as one with host memory on some rank, is staged. */
COLL_API coll_status coll_comm_use_gpus(coll_comm *comm, const char *path);

/* "staged", "nccl" or "ipc": the path of the latest call in which this rank knew of device memory,
 * or "" before the first. */
COLL_API const char *coll_comm_last_gpu_path(const coll_comm *comm);

/* The stream-ordered forms. Each moves its data after the earlier work of `stream`, a CUstream or
 * cudaStream_t, and before the later. The buffers belong to coll until then; the arrays only during
 * the call. They match only each other, and ranks order them, multicasts too, as they would
 * blocking collective calls.
 *
 * Every buffer that is not empty must be device, managed or pool memory of the stream's context,
 * which is the same in all calls on a communicator; COLL_ERR_ARGUMENT refuses others.
 *
 * Through NCCL they return once the work is enqueued, and after coll_comm_use_gpus all ranks
 * together may capture them in a graph. Other paths need the host: there they wait for the stream
 * and return when the data has moved, and a capture gets COLL_ERR_UNSUPPORTED.
 *
 * After COLL_ERR_GPU, call coll_comm_synchronize, which tells the other ranks. */
COLL_API coll_status coll_bcast_on_stream(void *buffer, size_t bytes, int root, coll_comm *comm,
                                          void *stream);
COLL_API coll_status coll_alltoall_on_stream(const void *send, void *receive, size_t block_bytes,
                                             coll_comm *comm, void *stream);
COLL_API coll_status coll_alltoallv_on_stream(const void *send, const size_t *send_bytes,
                                              const size_t *send_offsets, void *receive,
                                              const size_t *receive_bytes,
                                              const size_t *receive_offsets, coll_comm *comm,
                                              void *stream);
COLL_API coll_status coll_allgather_on_stream(const void *send, void *receive, size_t block_bytes,
                                              coll_comm *comm, void *stream);
COLL_API coll_status coll_allgatherv_on_stream(const void *send, void *receive, const size_t *bytes,
                                               const size_t *offsets, coll_comm *comm,
                                               void *stream);
COLL_API coll_status coll_gather_on_stream(const void *send, void *receive, size_t block_bytes,
                                           int root, coll_comm *comm, void *stream);
COLL_API coll_status coll_scatter_on_stream(const void *send, void *receive, size_t block_bytes,
                                            int root, coll_comm *comm, void *stream);
/* These three need buffers that are aligned to their elements. They go through NCCL if it has the
 * type and the operator, and sums are not to be reproduced. */
COLL_API coll_status coll_allreduce_on_stream(const void *send, void *receive, size_t count,
                                              const coll_reducer *reducer, coll_comm *comm,
                                              void *stream);
COLL_API coll_status coll_reduce_on_stream(const void *send, void *receive, size_t count,
                                           const coll_reducer *reducer, int root, coll_comm *comm,
                                           void *stream);
COLL_API coll_status coll_reduce_scatter_block_on_stream(const void *send, void *receive,
                                                         size_t count, const coll_reducer *reducer,
                                                         coll_comm *comm, void *stream);
COLL_API coll_status coll_multicast_group_on_stream(void *buffer, size_t bytes, int root, int tag,
                                                    coll_group *group, void *stream);

/* Collective. Waits for `stream`, of the current context, and for the other ranks. Unlike CUDA's
 * own wait it drives MPI and coll's requests, and it ends if NCCL has failed on any rank since the
 * last one: then every rank gets COLL_ERR_GPU, what was enqueued may not have arrived, and later
 * calls take another path. Call it between the last stream-ordered call and coll_comm_free. */
COLL_API coll_status coll_comm_synchronize(coll_comm *comm, void *stream);

#endif
