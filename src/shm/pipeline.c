/* Middle sizes are copied into the writer's byte ring and out again. The writer announces each
 * chunk, so the two copies overlap. */
#include "shm/rings.h"

enum { CHUNK = 8 * 1024, PASS = 64 * 1024 /* of each block of an all-to-all */ };

/* The byte ring of `peer` from `ahead` past the position, and how much is left before it wraps. */
static unsigned char *ring_bytes(const struct shm_node *node, int peer, int64_t ahead,
                                 int64_t *unbroken)
{
    const uint64_t offset = (node->position[BYTE_RING] + ahead) & (node->capacity[BYTE_RING] - 1);
    *unbroken = (int64_t)(node->capacity[BYTE_RING] - offset);
    return node->peers[peer].bytes + offset;
}

static void ring_write(struct shm_node *node, int64_t ahead, const unsigned char *from,
                       int64_t bytes)
{
    int64_t unbroken = 0;
    unsigned char *to = ring_bytes(node, node->rank, ahead, &unbroken);
    ring_writer_copy(&node->writer, to, from, min64(bytes, unbroken));
    if (bytes > unbroken)
        ring_writer_copy(&node->writer, node->peers[node->rank].bytes, from + unbroken,
                         bytes - unbroken);
    atomic_store_explicit(&node->mine->written, node->position[BYTE_RING] + ahead + bytes,
                          memory_order_release);
}

static int64_t written_from(const struct shm_node *node, int peer, int64_t ahead)
{
    const uint64_t end =
        atomic_load_explicit(&node->peers[peer].area->written, memory_order_acquire);
    return (int64_t)(end - node->position[BYTE_RING] - ahead);
}

/* Copies what the peer has written of `bytes`, and returns how much that was. */
static int64_t ring_read(struct shm_node *node, int peer, int64_t ahead, unsigned char *to,
                         int64_t bytes)
{
    int64_t ready = 0;
    while ((ready = written_from(node, peer, ahead)) <= 0)
        if (!may_spin(node))
            return must_await(node, peer);
    bytes = min64(bytes, ready);
    int64_t unbroken = 0;
    const unsigned char *from = ring_bytes(node, peer, ahead, &unbroken);
    copy_long(to, from, min64(bytes, unbroken));
    if (bytes > unbroken)
        memcpy(to + unbroken, node->peers[peer].bytes, bytes - unbroken);
    return bytes;
}

bool pipeline_bcast(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    const struct relay_role role = node->peers[transfer->root].role;
    while (transfer->done < transfer->bytes) {
        unsigned char *data = transfer->output + transfer->done;
        int64_t bytes = min64(role.serves ? CHUNK : 4 * CHUNK, transfer->bytes - transfer->done);
        if (role.serves && !ring_has_room(node, BYTE_RING, bytes))
            return false;
        if (role.source != node->rank && !(bytes = ring_read(node, role.source, 0, data, bytes)))
            return false;
        if (role.serves)
            ring_write(node, 0, data, bytes);
        transfer->done += bytes;
        ring_pass(node, BYTE_RING, round_up(bytes, LINE_BYTES));
    }
    return true;
}

enum phase { WRITING, READING };

/* A pass moves `bytes` of each block; each peer's part starts `stride` after the one before. */
static bool read_pass(struct shm_node *node, int64_t stride, int64_t bytes)
{
    struct transfer *transfer = &node->transfer;
    for (; transfer->distance < node->size; transfer->distance++) {
        const int from = ring_behind(node->rank, transfer->distance, node->size);
        if (!ring_read(node, from, (transfer->distance - 1) * stride,
                       transfer->output + from * transfer->bytes + transfer->done, bytes))
            return false;
    }
    return true;
}

/* Like inline_alltoall, a pass writes before it reads and takes at most half the ring. */
bool pipeline_alltoall(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    const int64_t peers = node->size - 1, half = (int64_t)node->capacity[BYTE_RING] / 2;
    while (transfer->done < transfer->bytes) {
        int64_t bytes = min64(transfer->bytes - transfer->done, PASS);
        if (round_up(bytes, LINE_BYTES) * peers > half)
            bytes = half / max64(peers, 1) / LINE_BYTES * LINE_BYTES;
        const int64_t stride = round_up(bytes, LINE_BYTES);
        if (transfer->phase == WRITING) {
            if (!ring_has_room(node, BYTE_RING, stride * peers))
                return false;
            for (int distance = 1; distance < node->size; distance++) {
                const int to = ring_ahead(node->rank, distance, node->size);
                ring_write(node, (distance - 1) * stride,
                           transfer->input + to * transfer->bytes + transfer->done, bytes);
            }
            copy_own_block(node, transfer->done, bytes);
            transfer->phase = READING;
            transfer->distance = 1;
        }
        if (!read_pass(node, stride, bytes))
            return false;
        ring_pass(node, BYTE_RING, stride * peers);
        transfer->done += bytes;
        transfer->phase = WRITING;
    }
    return true;
}

bool pipeline_allgather(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    while (transfer->done < transfer->bytes) {
        const int64_t bytes = round_up(min64(transfer->bytes - transfer->done, PASS), LINE_BYTES);
        if (transfer->phase == WRITING) {
            if (!ring_has_room(node, BYTE_RING, bytes))
                return false;
            const struct remainder own = remainder_of(node, node->rank, bytes);
            if (own.bytes)
                ring_write(node, 0, transfer->input + transfer->done, own.bytes);
            copy_own_remainder(node, own);
            transfer->phase = READING;
            transfer->distance = 1;
        }
        for (; transfer->distance < node->size; transfer->distance++) {
            const int from = ring_behind(node->rank, transfer->distance, node->size);
            const struct remainder block = remainder_of(node, from, bytes);
            if (block.bytes && !ring_read(node, from, 0, block.data, block.bytes))
                return false;
        }
        ring_pass(node, BYTE_RING, bytes);
        transfer->done += bytes;
        transfer->phase = WRITING;
    }
    return true;
}
