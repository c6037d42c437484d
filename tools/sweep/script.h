/* Seeded random traffic for an exchange or an alltoallv. Every size, destination and byte is a
 * function of the seed, so any rank can work out what it must receive. Needs nothing of coll's. */
#ifndef COLL_SWEEP_SCRIPT_H
#define COLL_SWEEP_SCRIPT_H

#include "op/call.h"

#include <stdbool.h>

enum habit {
    HABIT_MIXED,  /* a few messages from each rank, to one, some or all */
    HABIT_SPARSE, /* most ranks are silent */
    HABIT_HOT,    /* everything goes to one rank */
    HABIT_DENSE,  /* something of its own for every rank */
    HABIT_SILENT,
    HABIT_COUNT
};

struct script {
    uint64_t seed;
    int ranks;
    enum habit habit;
    size_t longest; /* sizes spread evenly over the powers of two up to this, and include 0 */
};

/* In place of a count of ranks. */
enum { SCRIPT_TO_OTHERS = -1, SCRIPT_TO_ALL = -2 };

typedef bool script_deposit(void *context, const void *data, size_t bytes, const int *ranks,
                            int count);
/* Deposits a rank's messages. Returns false if that failed, or memory ran out. */
bool script_play(const struct script *script, int rank, script_deposit *deposit, void *context);

/* Goes through what one rank must receive, by source and then in order. Set only the first two. */
struct script_reader {
    const struct script *script;
    int rank;
    int source, index;
};

/* Whether this is the next message. */
bool script_expects(struct script_reader *reader, int source, const void *data, size_t bytes);
bool script_is_over(struct script_reader *reader);

/* One rank's blocks, which lie out of order and with gaps. */
struct scripted_blocks {
    struct script script;
    bool in_place;
    struct call call;
    size_t *arrays, receive_extent;
    unsigned char *send;
};

/* Returns false if memory ran out. Destroy it either way. */
bool scripted_blocks_create(struct scripted_blocks *made, struct script script, coll_op op,
                            int rank, bool in_place);
/* Puts the buffers back as they were before the call. */
void scripted_blocks_fill(const struct scripted_blocks *scripted);
/* Whether every block has arrived, and no gap was touched. */
bool scripted_blocks_arrived(const struct scripted_blocks *scripted);
void scripted_blocks_destroy(struct scripted_blocks *scripted);

#endif
