/* Small payloads ride in the same cache lines as their stamps, so a reader waits for one transfer
 * of a line between cores, not for a flag and then for the data. */
#include "shm/rings.h"

/* Fetching a message's lines side by side costs little more than fetching one. */
enum { LINES_AT_ONCE = 16 };

static void prefetch_lines(const struct shm_node *node, int peer, int64_t first, int64_t bytes)
{
    for (int64_t i = 0; i < LINES_AT_ONCE && i * LINE_PAYLOAD < bytes; i++) {
        const struct line *line = line_of(node, node->peers[peer].area, first + i);
        if (peer == node->rank)
            prefetch_to_write(line);
        else
            __builtin_prefetch(line);
    }
}

bool inline_bcast(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    const struct relay_role role = node->peers[transfer->root].role;
    int64_t done = transfer->done, lines = 0;
    prefetch_lines(node, role.source, 0, transfer->bytes - done);
    for (; done < transfer->bytes; done += LINE_PAYLOAD, lines++) {
        unsigned char *data = transfer->output + done;
        const int64_t bytes = min64(LINE_PAYLOAD, transfer->bytes - done);
        if (role.serves && !ring_has_room(node, LINE_RING, lines + 1))
            break;
        if (role.source != node->rank && !line_read(node, role.source, lines, data, bytes))
            break;
        if (role.serves)
            line_write(node, lines, data, bytes);
    }
    transfer->done = done;
    if (lines)
        ring_pass(node, LINE_RING, lines);
    return done >= transfer->bytes;
}

enum phase { WRITING, READING };

static inline void write_lines(struct shm_node *node, int64_t first, const unsigned char *data,
                               int64_t bytes)
{
    prefetch_lines(node, node->rank, first, bytes);
    for (int64_t i = 0; i * LINE_PAYLOAD < bytes; i++)
        line_write(node, first + i, data + i * LINE_PAYLOAD,
                   min64(LINE_PAYLOAD, bytes - i * LINE_PAYLOAD));
}

/* Goes on from line transfer->part of them. */
static inline bool read_lines(struct shm_node *node, int peer, int64_t first, unsigned char *data,
                              int64_t bytes)
{
    int64_t i = node->transfer.part;
    prefetch_lines(node, peer, first + i, bytes - i * LINE_PAYLOAD);
    for (; i * LINE_PAYLOAD < bytes; i++)
        if (!line_read(node, peer, first + i, data + i * LINE_PAYLOAD,
                       min64(LINE_PAYLOAD, bytes - i * LINE_PAYLOAD))) {
            node->transfer.part = i;
            return false;
        }
    node->transfer.part = 0;
    return true;
}

/* A pass moves `bytes` of each block, in `lines` for each peer. */
static void write_pass(struct shm_node *node, int64_t lines, int64_t bytes)
{
    const struct transfer *transfer = &node->transfer;
    for (int distance = 1; distance < node->size; distance++) {
        const int to = ring_ahead(node->rank, distance, node->size);
        write_lines(node, (distance - 1) * lines,
                    transfer->input + to * transfer->bytes + transfer->done, bytes);
    }
}

static bool read_pass(struct shm_node *node, int64_t lines, int64_t bytes)
{
    struct transfer *transfer = &node->transfer;
    for (; transfer->distance < node->size; transfer->distance++) {
        const int from = ring_behind(node->rank, transfer->distance, node->size);
        if (!read_lines(node, from, (transfer->distance - 1) * lines,
                        transfer->output + from * transfer->bytes + transfer->done, bytes))
            return false;
    }
    return true;
}

/* A pass writes before it reads, so the input may be the output. It takes at most half the ring, so
 * a rank can begin the next while its peers finish this one. */
bool inline_alltoall(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    const int64_t peers = node->size - 1, half = (int64_t)node->capacity[LINE_RING] / 2;
    while (transfer->done < transfer->bytes) {
        const int64_t left = transfer->bytes - transfer->done;
        int64_t lines = ceil_div(left, LINE_PAYLOAD);
        if (lines * peers > half)
            lines = half / max64(peers, 1);
        const int64_t bytes = min64(left, lines * LINE_PAYLOAD);
        if (transfer->phase == WRITING) {
            if (!ring_has_room(node, LINE_RING, lines * peers))
                return false;
            write_pass(node, lines, bytes);
            copy_own_block(node, transfer->done, bytes);
            transfer->phase = READING;
            transfer->distance = 1;
        }
        if (!read_pass(node, lines, bytes))
            return false;
        ring_pass(node, LINE_RING, lines * peers);
        transfer->done += bytes;
        transfer->phase = WRITING;
    }
    return true;
}

bool inline_allgather(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    while (transfer->done < transfer->bytes) {
        const int64_t lines = min64(ceil_div(transfer->bytes - transfer->done, LINE_PAYLOAD),
                                    (int64_t)node->capacity[LINE_RING] / 2);
        if (transfer->phase == WRITING) {
            if (!ring_has_room(node, LINE_RING, lines))
                return false;
            const struct remainder own = remainder_of(node, node->rank, lines * LINE_PAYLOAD);
            if (own.bytes)
                write_lines(node, 0, transfer->input + transfer->done, own.bytes);
            copy_own_remainder(node, own);
            transfer->phase = READING;
            transfer->distance = 1;
        }
        for (; transfer->distance < node->size; transfer->distance++) {
            const int from = ring_behind(node->rank, transfer->distance, node->size);
            const struct remainder block = remainder_of(node, from, lines * LINE_PAYLOAD);
            if (!read_lines(node, from, 0, block.data, block.bytes))
                return false;
        }
        ring_pass(node, LINE_RING, lines);
        transfer->done += lines * LINE_PAYLOAD;
        transfer->phase = WRITING;
    }
    return true;
}
