/* Large messages go straight from one process's buffer to another's, through the kernel.
 *
 * Each rank writes two lines: where its buffer is, and then whether its own copies worked. Reading
 * all the second lines tells a rank that nobody uses its buffer any more. If the kernel refused any
 * copy, as it does for some device mappings, all ranks see that and start over on the pipeline. */
#include "shm/rings.h"

#include <sys/uio.h>

enum phase { ANNOUNCING, COPYING, CONFIRMING };
enum { BUFFER_LINE, VERDICT_LINE, LINES };

struct announcement {
    uint64_t address;
    int64_t bytes;
};

typedef ssize_t process_call(pid_t, const struct iovec *, unsigned long, const struct iovec *,
                             unsigned long, unsigned long);

/* One call moves at most 2 GiB. */
static bool copy_across(process_call *call, pid_t process, uint64_t address, void *local,
                        int64_t bytes)
{
    for (int64_t done = 0, moved = 0; done < bytes; done += moved) {
        const struct iovec here = {(char *)local + done, bytes - done};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
        const struct iovec there = {(void *)(uintptr_t)(address + done), bytes - done};
        if ((moved = call(process, &here, 1, &there, 1, 0)) <= 0)
            return false;
    }
    return true;
}

bool copy_from_process(pid_t process, uint64_t address, void *to, int64_t bytes)
{
    return copy_across(process_vm_readv, process, address, to, bytes);
}

bool copy_to_process(pid_t process, uint64_t address, const void *from, int64_t bytes)
{
    return copy_across(process_vm_writev, process, address, (void *)from, bytes);
}

static bool announce(struct shm_node *node, const void *buffer, int64_t bytes)
{
    struct transfer *transfer = &node->transfer;
    if (!ring_has_room(node, LINE_RING, LINES))
        return false;
    const struct announcement mine = {(uintptr_t)buffer, bytes};
    line_write(node, BUFFER_LINE, &mine, sizeof mine);
    transfer->phase = COPYING;
    transfer->distance = 1;
    return true;
}

/* Returns false until the peer has announced. A peer that expects another size is not touched. */
static bool find_buffer(struct shm_node *node, int peer, int64_t bytes, uint64_t *address)
{
    struct announcement theirs;
    if (!line_read(node, peer, BUFFER_LINE, &theirs, sizeof theirs))
        return false;
    node->transfer.failed |= theirs.bytes != bytes;
    *address = theirs.address;
    return true;
}

static bool confirm(struct shm_node *node, bool (*fallback)(struct shm_node *))
{
    struct transfer *transfer = &node->transfer;
    if (transfer->phase == COPYING) {
        line_write(node, VERDICT_LINE, &transfer->failed, sizeof transfer->failed);
        transfer->phase = CONFIRMING;
        transfer->distance = 1;
    }
    for (bool failed = false; transfer->distance < node->size; transfer->distance++) {
        const int peer = ring_ahead(node->rank, transfer->distance, node->size);
        if (!line_read(node, peer, VERDICT_LINE, &failed, sizeof failed))
            return false;
        transfer->failed |= failed;
    }
    ring_pass(node, LINE_RING, LINES);
    if (!transfer->failed)
        return true;
    transfer->advance = fallback;
    transfer->phase = 0;
    return fallback(node);
}

/* The root writes the tail to every rank while they each read the rest. With a tail of one part in
 * P, all finish together. */
static bool copy_shares(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    const int64_t tail = transfer->bytes / node->size / LINE_BYTES * LINE_BYTES;
    const int64_t head = transfer->bytes - tail;
    uint64_t address = 0;
    if (node->rank != transfer->root) {
        if (!find_buffer(node, transfer->root, transfer->bytes, &address))
            return false;
        transfer->failed =
            transfer->failed || !copy_from_process(node->peers[transfer->root].process, address,
                                                   transfer->output, head);
        return true;
    }
    for (; transfer->distance < node->size; transfer->distance++) {
        const int peer = ring_ahead(node->rank, transfer->distance, node->size);
        if (!find_buffer(node, peer, transfer->bytes, &address))
            return false;
        transfer->failed =
            transfer->failed || !copy_to_process(node->peers[peer].process, address + head,
                                                 transfer->output + head, tail);
    }
    return true;
}

bool single_copy_bcast(struct shm_node *node)
{
    const struct transfer *transfer = &node->transfer;
    if (transfer->phase == ANNOUNCING && !announce(node, transfer->output, transfer->bytes))
        return false;
    if (transfer->phase == COPYING && !copy_shares(node))
        return false;
    return confirm(node, pipeline_bcast);
}

static bool read_blocks(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    const int64_t bytes = transfer->bytes;
    for (uint64_t address = 0; transfer->distance < node->size; transfer->distance++) {
        const int peer = ring_behind(node->rank, transfer->distance, node->size);
        if (!find_buffer(node, peer, transfer->bytes, &address))
            return false;
        transfer->failed =
            transfer->failed ||
            !copy_from_process(node->peers[peer].process, address + node->rank * bytes,
                               transfer->output + peer * bytes, bytes);
    }
    return true;
}

bool single_copy_alltoall(struct shm_node *node)
{
    const struct transfer *transfer = &node->transfer;
    if (transfer->phase == ANNOUNCING) {
        if (!announce(node, transfer->input, transfer->bytes))
            return false;
        copy_own_block(node, 0, transfer->bytes);
    }
    if (transfer->phase == COPYING && !read_blocks(node))
        return false;
    return confirm(node, pipeline_alltoall);
}

/* A rank copies its own block last, so as not to read it while its peers do. */
bool single_copy_allgather(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    const struct remainder own = remainder_of(node, node->rank, INT64_MAX);
    if (transfer->phase == ANNOUNCING && !announce(node, transfer->input, own.bytes))
        return false;
    for (; transfer->phase == COPYING && transfer->distance < node->size; transfer->distance++) {
        const int peer = ring_behind(node->rank, transfer->distance, node->size);
        const struct remainder block = remainder_of(node, peer, INT64_MAX);
        uint64_t address = 0;
        if (!find_buffer(node, peer, block.bytes, &address))
            return false;
        transfer->failed = transfer->failed || !copy_from_process(node->peers[peer].process,
                                                                  address, block.data, block.bytes);
    }
    if (transfer->phase == COPYING)
        copy_own_remainder(node, own);
    return confirm(node, pipeline_allgather);
}
