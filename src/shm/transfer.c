/* Starts transfers on their paths, and keeps writers from overtaking readers. */
#include "shm/rings.h"

bool ring_look_for_room(struct shm_node *node, enum ring ring, uint64_t end)
{
    int64_t greatest_lag = 0;
    int slowest = node->rank;
    for (int peer = 0; peer < node->size; peer++) {
        const uint64_t passed =
            atomic_load_explicit(&node->peers[peer].area->passed[ring], memory_order_acquire);
        const int64_t lag = (int64_t)(node->position[ring] - passed);
        slowest = lag > greatest_lag ? peer : slowest;
        greatest_lag = max64(greatest_lag, lag);
    }
    node->writable[ring] = node->position[ring] - greatest_lag + node->capacity[ring];
    return (int64_t)(node->writable[ring] - end) >= 0 || must_await(node, slowest);
}

static shm_path *path_for(struct shm_node *node, enum node_path path, enum contested operation,
                          shm_path *pipeline, shm_path *single_copy)
{
    if (path == PATH_TIMED)
        return timed_path(node, operation, pipeline, single_copy);
    return path == PATH_SINGLE_COPY ? single_copy : pipeline;
}

void shm_start_bcast(struct shm_node *node, enum node_path path, void *buffer, int64_t bytes,
                     int root)
{
    node->transfer = (struct transfer){.output = buffer, .bytes = bytes, .root = root};
    node->transfer.advance = path == PATH_INLINE ? inline_bcast
                                                 : path_for(node, path, CONTESTED_BCAST,
                                                            pipeline_bcast, single_copy_bcast);
}

void shm_start_alltoall(struct shm_node *node, enum node_path path, const void *input, void *output,
                        int64_t block_bytes)
{
    node->transfer = (struct transfer){.input = input, .output = output, .bytes = block_bytes};
    node->transfer.advance =
        path == PATH_INLINE
            ? inline_alltoall
            : path_for(node, path, CONTESTED_ALLTOALL, pipeline_alltoall, single_copy_alltoall);
}

void shm_start_allgather(struct shm_node *node, enum node_path path, const void *input,
                         void *output, int64_t block_bytes, const int64_t *starts)
{
    struct transfer *transfer = &node->transfer;
    *transfer = (struct transfer){
        .input = input, .output = output, .bytes = starts ? 0 : block_bytes, .starts = starts};
    for (int rank = 0; starts && rank < node->size; rank++)
        transfer->bytes = max64(transfer->bytes, starts[rank + 1] - starts[rank]);
    transfer->advance = path == PATH_INLINE ? inline_allgather
                                            : path_for(node, path, CONTESTED_ALLGATHER,
                                                       pipeline_allgather, single_copy_allgather);
}

bool shm_advance_patiently(struct shm_node *node)
{
    enum { SPINS = 32 };
    node->spins = SPINS;
    return node->transfer.advance(node);
}

bool shm_advance(struct shm_node *node)
{
    node->spins = 0;
    return node->transfer.advance(node);
}

int shm_awaited(const struct shm_node *node)
{
    return node->awaited;
}
