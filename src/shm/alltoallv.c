/* Alltoallv. In a pass each rank writes a notice for every peer, in a line that the peer polls.
 *
 * A small block follows its notice in the lines. A middle one is put in the peer's slice of the
 * writer's byte ring beforehand, a slice in each pass. A large one is lent: the notice has its
 * address. Every notice also tells how the writer used the ring, so after one hop all ranks know
 * how far the common position moves, and whether there is more to do. As in single_copy.c, lending
 * ends with a round of verdicts, and if the kernel refused any copy all start over without it. */
#include "shm/rings.h"

enum { MOST_LINES = 16, LONGEST_SLICE = 64 * 1024 };
enum phase { WRITING, READING, JUDGING, CONFIRMING };
enum way { INLINE, THROUGH_RING, LENT };

struct notice {
    int64_t bytes;  /* of the whole block */
    int32_t stride; /* between the writer's slices in this pass */
    uint8_t way;
    bool more, lends;
};

enum { FIRST_PAYLOAD = LINE_PAYLOAD - sizeof(struct notice) };

static enum way way_for(const struct uneven *call, int64_t bytes)
{
    if (bytes <= FIRST_PAYLOAD + (call->lines - 1) * LINE_PAYLOAD)
        return INLINE;
    return bytes < call->lent_from ? THROUGH_RING : LENT;
}

static int64_t lines_for(int64_t bytes)
{
    return ceil_div(bytes + (int64_t)sizeof(struct notice), LINE_PAYLOAD);
}

static unsigned char *slice_of(const struct shm_node *node, int writer, int distance,
                               int64_t stride)
{
    return node->peers[writer].bytes +
           (node->position[BYTE_RING] & (node->capacity[BYTE_RING] - 1)) + (distance - 1) * stride;
}

/* What all of this rank's notices in a pass have in common. */
static struct notice survey(const struct shm_node *node)
{
    const struct uneven *call = &node->uneven;
    struct notice notice = {0};
    int64_t longest = 0;
    for (int peer = 0; peer < node->size; peer++) {
        const int64_t bytes = peer == node->rank ? 0 : (int64_t)call->blocks.send_bytes[peer];
        const enum way way = way_for(call, bytes);
        notice.lends |= way == LENT;
        longest = max64(longest, way == THROUGH_RING ? bytes - node->transfer.done : 0);
    }
    notice.stride = (int32_t)min64(round_up(longest, LINE_BYTES), call->slice);
    notice.more = longest > call->slice;
    return notice;
}

static void write_block(struct shm_node *node, int distance, struct notice notice)
{
    const struct uneven *call = &node->uneven;
    const int to = ring_ahead(node->rank, distance, node->size);
    const int64_t bytes = (int64_t)call->blocks.send_bytes[to], done = node->transfer.done;
    const int64_t first = (distance - 1) * call->lines;
    const unsigned char *data = bytes ? call->blocks.send + call->blocks.send_offsets[to] : NULL;
    struct line *line = line_of(node, node->mine, first);
    notice.bytes = bytes;
    notice.way = way_for(call, bytes);
    const bool in_lines = notice.way == INLINE && done == 0;
    for (int64_t i = 1, lines = in_lines ? lines_for(bytes) : 0; i < lines; i++)
        prefetch_to_write(line_of(node, node->mine, first + i));

    if (notice.way == THROUGH_RING && bytes > done)
        ring_writer_copy(&node->writer, slice_of(node, node->rank, distance, notice.stride),
                         data + done, min64(bytes - done, call->slice));
    memcpy(line->payload, &notice, sizeof notice);
    if (in_lines)
        copy_short(line->payload + sizeof notice, data, min64(bytes, FIRST_PAYLOAD));
    else if (notice.way == LENT)
        memcpy(line->payload + sizeof notice, (struct loan[]){loan_of(data)}, sizeof(struct loan));
    line_stamp(node, line, first);
    for (int64_t at = FIRST_PAYLOAD, i = 1; in_lines && at < bytes; at += LINE_PAYLOAD, i++)
        line_write(node, first + i, data + at, min64(bytes - at, LINE_PAYLOAD));
}

static void heed(struct uneven *call, struct notice notice)
{
    call->stride = max64(call->stride, notice.stride);
    call->more |= notice.more;
    call->lends |= notice.lends;
}

static bool write_pass(struct shm_node *node)
{
    struct uneven *call = &node->uneven;
    const int64_t peers = node->size - 1, capacity = (int64_t)node->capacity[BYTE_RING];
    /* So that no slice wraps, all ranks skip the end of the ring. */
    const int64_t unbroken = capacity - (int64_t)(node->position[BYTE_RING] & (capacity - 1));
    if (unbroken < call->slice * peers)
        ring_pass(node, BYTE_RING, unbroken);
    const struct notice notice = survey(node);
    if (!ring_has_room(node, LINE_RING, call->lines * peers) ||
        (notice.stride && !ring_has_room(node, BYTE_RING, notice.stride * peers)))
        return false;
    for (int distance = 1; distance < node->size; distance++)
        write_block(node, distance, notice);
    call->stride = 0;
    call->more = false;
    heed(call, notice);
    return true;
}

/* transfer.part is the next line to read. */
static bool read_lines(struct shm_node *node, int from, int64_t first, unsigned char *data,
                       int64_t bytes)
{
    int64_t i = max64(node->transfer.part, 1);
    for (int64_t at = FIRST_PAYLOAD + (i - 1) * LINE_PAYLOAD; at < bytes; at += LINE_PAYLOAD, i++)
        if (!line_read(node, from, first + i, data + at, min64(bytes - at, LINE_PAYLOAD))) {
            node->transfer.part = i;
            return false;
        }
    return true;
}

static bool read_block(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    struct uneven *call = &node->uneven;
    const int from = ring_behind(node->rank, transfer->distance, node->size);
    const int64_t bytes = (int64_t)call->blocks.receive_bytes[from], done = transfer->done;
    const int64_t first = (transfer->distance - 1) * call->lines;
    struct area *area = node->peers[from].area;
    struct line *line = line_of(node, area, first);
    for (int64_t i = 1, lines = way_for(call, bytes) == INLINE ? lines_for(bytes) : 0; i < lines;
         i++)
        __builtin_prefetch(line_of(node, area, first + i));
    while (!line_is_stamped(node, line, first))
        if (!may_spin(node))
            return must_await(node, from);

    struct notice notice;
    memcpy(&notice, line->payload, sizeof notice);
    heed(call, notice);
    if (notice.bytes != bytes)
        call->mismatch = (struct mismatch){from, notice.bytes};
    if (notice.bytes != bytes || bytes <= done || (done > 0 && notice.way != THROUGH_RING))
        return true;
    unsigned char *data = call->blocks.receive + call->blocks.receive_offsets[from];
    if (notice.way == INLINE) {
        copy_short(data, line->payload + sizeof notice, min64(bytes, FIRST_PAYLOAD));
        return read_lines(node, from, first, data, bytes);
    }
    if (notice.way == THROUGH_RING) {
        copy_long(data + done, slice_of(node, from, transfer->distance, notice.stride),
                  min64(bytes - done, call->slice));
        return true;
    }
    struct loan loan;
    memcpy(&loan, line->payload + sizeof notice, sizeof loan);
    transfer->failed |= !loan_read(&node->peers[from].lender, loan, 0, data, bytes);
    return true;
}

static bool run_passes(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    struct uneven *call = &node->uneven;
    const int64_t peers = node->size - 1;
    while (transfer->phase <= READING) {
        if (transfer->phase == WRITING) {
            if (!write_pass(node))
                return false;
            if (transfer->done == 0)
                blocks_copy_own(&call->blocks, node->rank);
            transfer->phase = READING;
            transfer->distance = 1;
        }
        for (; transfer->distance < node->size; transfer->distance++, transfer->part = 0)
            if (!read_block(node))
                return false;
        ring_pass(node, LINE_RING, call->lines * peers);
        if (call->stride)
            ring_pass(node, BYTE_RING, call->stride * peers);
        transfer->done += call->slice;
        transfer->phase = call->more ? WRITING : JUDGING;
    }
    return true;
}

static bool hear_verdicts(struct shm_node *node)
{
    struct transfer *transfer = &node->transfer;
    if (transfer->phase == JUDGING) {
        if (!ring_has_room(node, LINE_RING, 1))
            return false;
        line_write(node, 0, &transfer->failed, sizeof transfer->failed);
        transfer->phase = CONFIRMING;
        transfer->distance = 1;
    }
    for (bool refused = false; transfer->distance < node->size; transfer->distance++) {
        if (!line_read(node, ring_behind(node->rank, transfer->distance, node->size), 0, &refused,
                       sizeof refused))
            return false;
        transfer->failed |= refused;
    }
    ring_pass(node, LINE_RING, 1);
    return true;
}

static bool advance(struct shm_node *node)
{
    if (!run_passes(node) || (node->uneven.lends && !hear_verdicts(node)))
        return false;
    if (!node->transfer.failed)
        return true;
    shm_start_alltoallv(node, &node->uneven.blocks, INT64_MAX);
    return advance(node);
}

/* A pass takes at most half of each ring, so a rank can begin the next while its peers finish. */
void shm_start_alltoallv(struct shm_node *node, const struct blocks *blocks,
                         int64_t single_copy_bytes)
{
    struct uneven *call = &node->uneven;
    if (!call->lines) {
        const int64_t shares = 2 * max64(1, node->size - 1);
        call->lines = min64(MOST_LINES, (int64_t)node->capacity[LINE_RING] / shares);
        call->slice = min64(LONGEST_SLICE,
                            (int64_t)node->capacity[BYTE_RING] / shares / LINE_BYTES * LINE_BYTES);
    }
    node->transfer = (struct transfer){.advance = advance};
    call->blocks = *blocks;
    call->lent_from = node->single_copy ? single_copy_bytes : INT64_MAX;
    call->lends = false;
    call->mismatch.source = -1;
}

struct mismatch shm_mismatch(const struct shm_node *node)
{
    return node->uneven.mismatch;
}
