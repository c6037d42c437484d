/* Large messages go straight from one process's buffer to another's.
 *
 * Each rank writes two lines: where its buffer is, and then whether its own copies worked. Reading
 * all the second lines tells a rank that nobody uses its buffer any more. If the kernel refused any
 * copy, as it does for some device mappings, all ranks see that and start over on the pipeline. */
#include "shm/rings.h"

enum phase { ANNOUNCING, COPYING, CONFIRMING };
enum { BUFFER_LINE, VERDICT_LINE, LINES };

struct announcement {
    struct loan loan;
    int64_t bytes;
};

static bool announce(struct shm_node *node, const void *buffer, int64_t bytes)
{
    struct transfer *transfer = &node->transfer;
    if (!ring_has_room(node, LINE_RING, LINES))
        return false;
    const struct announcement mine = {loan_of(buffer), bytes};
    line_write(node, BUFFER_LINE, &mine, sizeof mine);
    transfer->phase = COPYING;
    transfer->distance = 1;
    return true;
}

/* Returns false until the peer has announced. A peer that expects another size is not touched. */
static bool find_buffer(struct shm_node *node, int peer, int64_t bytes, struct loan *loan)
{
    struct announcement theirs;
    if (!line_read(node, peer, BUFFER_LINE, &theirs, sizeof theirs))
        return false;
    node->transfer.failed |= theirs.bytes != bytes;
    *loan = theirs.loan;
    return true;
}

static bool confirm(struct shm_node *node, shm_path *fallback)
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
    struct loan loan = {0};
    if (node->rank != transfer->root) {
        if (!find_buffer(node, transfer->root, transfer->bytes, &loan))
            return false;
        transfer->failed = transfer->failed || !loan_read(&node->peers[transfer->root].lender, loan,
                                                          0, transfer->output, head);
        return true;
    }
    for (; transfer->distance < node->size; transfer->distance++) {
        const int peer = ring_ahead(node->rank, transfer->distance, node->size);
        if (!find_buffer(node, peer, transfer->bytes, &loan))
            return false;
        transfer->failed = transfer->failed || !loan_write(&node->peers[peer].lender, loan, head,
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
    for (struct loan loan = {0}; transfer->distance < node->size; transfer->distance++) {
        const int peer = ring_behind(node->rank, transfer->distance, node->size);
        if (!find_buffer(node, peer, transfer->bytes, &loan))
            return false;
        transfer->failed =
            transfer->failed || !loan_read(&node->peers[peer].lender, loan, node->rank * bytes,
                                           transfer->output + peer * bytes, bytes);
    }
    return true;
}

bool single_copy_alltoall(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    if (transfer->phase == ANNOUNCING) {
        /* In place, a block would be overwritten while it is read. */
        transfer->failed = transfer->input == transfer->output;
        if (!announce(node, transfer->input, transfer->failed ? -1 : transfer->bytes))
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
        struct loan loan = {0};
        if (!find_buffer(node, peer, block.bytes, &loan))
            return false;
        transfer->failed = transfer->failed ||
                           !loan_read(&node->peers[peer].lender, loan, 0, block.data, block.bytes);
    }
    if (transfer->phase == COPYING)
        copy_own_remainder(node, own);
    return confirm(node, pipeline_allgather);
}
