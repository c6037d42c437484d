/* Random transfers of every kind and path, back to back, with random delays, late ranks, refused
 * copies, and ring positions that wrap around. usage: stress TRANSFERS */
#include "threads.h"

#include "shm/rings.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST = 150 * 1000, BLANK = 0xa5 };
enum kind { BCAST, ALLTOALL, ALLGATHER, ALLGATHERV, ALLTOALLV, KINDS };

static int transfers;

struct rank {
    struct shm_node *node;
    int number; /* of the transfer */
    uint64_t private_random;
    unsigned char *input, *output;
};

static uint64_t mix(uint64_t a, uint64_t b)
{
    const uint64_t z = (a * 0x9e3779b97f4a7c15U + b + 1) * 0xbf58476d1ce4e5b9U;
    return (z ^ z >> 29) * 0x94d049bb133111ebU >> 16;
}

static bool one_in(struct rank *self, int odds)
{
    return mix(self->private_random++, self->node->rank) % odds == 0;
}

/* A number that all ranks draw alike. */
static int agreed(const struct rank *self, int purpose, int limit)
{
    return (int)(mix(mix(self->number, self->node->size), purpose) % limit);
}

/* What `to` gets from `from` in this transfer. */
static int64_t size_of(const struct rank *self, enum kind kind, int from, int to)
{
    static const int limits[] = {8, 60, 600, 6000, 6000, LARGEST};
    const int limit = limits[agreed(self, 0, COUNT_OF(limits))];
    if (kind < ALLGATHERV)
        return 1 + agreed(self, 1, limit);
    const int pair = 10 + 2 * (from * MOST_RANKS + (kind == ALLTOALLV ? to : 0));
    return agreed(self, pair, 4) ? agreed(self, pair + 1, limit) : 0;
}

static unsigned char byte_of(const struct rank *self, int from, int to, int64_t index)
{
    return (unsigned char)((self->number * 31 + from * 7 + to * 3 + index) * 0x9e3779b1U >> 20);
}

static void finish(struct rank *self)
{
    while (!shm_advance(self->node))
        if (one_in(self, 200))
            usleep(100);
        else
            sched_yield();
}

/* Where each block lies. A broadcast has only the root's. */
struct layout {
    size_t bytes[MOST_RANKS], offsets[MOST_RANKS];
    int64_t starts[MOST_RANKS + 1];
};

static struct layout lay_out(const struct rank *self, enum kind kind, int root, bool sending)
{
    const int rank = self->node->rank;
    const bool is_personal = kind == ALLTOALL || kind == ALLTOALLV;
    struct layout layout = {.starts = {0}};
    for (int peer = 0; peer < self->node->size; peer++) {
        const bool exists = kind == BCAST ? peer == root : !sending || is_personal || peer == 0;
        const int64_t bytes =
            sending ? size_of(self, kind, rank, peer) : size_of(self, kind, peer, rank);
        layout.offsets[peer] = layout.starts[peer];
        layout.bytes[peer] = exists ? bytes : 0;
        layout.starts[peer + 1] = layout.starts[peer] + (int64_t)layout.bytes[peer];
    }
    return layout;
}

static void verify(const struct rank *self, const struct layout *received, int addressee)
{
    bool good = self->output[received->starts[self->node->size]] == BLANK;
    for (int from = 0; from < self->node->size; from++)
        for (size_t i = 0; i < received->bytes[from]; i++)
            good &= self->output[received->offsets[from] + i] ==
                    byte_of(self, from, addressee, (int64_t)i);
    if (good)
        return;
    fprintf(stderr, "rank %d of %d: wrong data in transfer %d\n", self->node->rank,
            self->node->size, self->number);
    abort();
}

static void transfer(struct rank *self)
{
    struct shm_node *node = self->node;
    const enum kind kind = agreed(self, 2, KINDS);
    const enum node_path path = PATH_INLINE + agreed(self, 3, 4);
    const int root = agreed(self, 4, node->size);
    const bool is_personal = kind == ALLTOALL || kind == ALLTOALLV;
    const struct layout sent = lay_out(self, kind, root, true);
    const struct layout received = lay_out(self, kind, root, false);
    memset(self->output, BLANK, received.starts[node->size] + 1);
    unsigned char *source = kind == BCAST && node->rank == root ? self->output : self->input;
    for (int to = 0; to < node->size; to++)
        for (size_t i = 0; i < sent.bytes[to]; i++)
            source[sent.offsets[to] + i] =
                byte_of(self, node->rank, is_personal ? to : 0, (int64_t)i);

    const struct blocks blocks = {self->input,  sent.bytes,     sent.offsets,
                                  self->output, received.bytes, received.offsets};
    const int64_t bytes = size_of(self, kind, 0, 0);
    if (kind == BCAST)
        shm_start_bcast(node, path, self->output, bytes, root);
    else if (kind == ALLTOALL)
        shm_start_alltoall(node, path, self->input, self->output, bytes);
    else if (kind == ALLTOALLV)
        shm_start_alltoallv(node, &blocks, path == PATH_SINGLE_COPY ? 3000 : INT64_MAX);
    else
        shm_start_allgather(node, path, self->input, self->output, bytes,
                            kind == ALLGATHERV ? received.starts : NULL);
    finish(self);
    verify(self, &received, is_personal ? node->rank : 0);
}

/* As if the rings had been in use until just before their positions wrap. */
static void age(struct shm_node *node)
{
    for (int ring = 0; ring < RING_COUNT; ring++) {
        node->position[ring] = node->writable[ring] = -(node->capacity[ring] / 8);
        node->mine->passed[ring] = node->position[ring];
    }
    node->mine->written = node->position[BYTE_RING];
    for (int64_t ahead = -(int64_t)node->capacity[LINE_RING]; ahead < 0; ahead++)
        line_stamp(node, line_of(node, node->mine, ahead), ahead);
}

static void run_rank(const struct bootstrap *ranks)
{
    struct rank self = {.node = shm_open_node(ranks, (struct shm_limits){GIB, true}),
                        .input = malloc((size_t)LARGEST * MOST_RANKS),
                        .output = malloc((size_t)LARGEST * MOST_RANKS + 1)};
    if (!self.node || !shm_has_single_copy(self.node) || !self.input || !self.output)
        abort();
    age(self.node);
    ranks->all_agree(ranks->context, true);
    for (; self.number < transfers * 2 / ranks->size; self.number++) {
        if (one_in(&self, 100))
            usleep(5000);
        copies_are_refused = one_in(&self, 4 * ranks->size);
        transfer(&self);
    }
    for (int ring = 0; ring < RING_COUNT; ring++)
        if (self.node->position[ring] > INT64_MAX) {
            fprintf(stderr, "too few transfers for ring %d to wrap\n", ring);
            abort();
        }
    shm_close_node(self.node);
    free(self.input);
    free(self.output);
}

int main(int argc, char **argv)
{
    transfers = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1000;
    run_as_ranks(2, run_rank);
    run_as_ranks(3, run_rank);
    run_as_ranks(MOST_RANKS, run_rank);
    return 0;
}
