/* Who sends to whom in each round of a plan, or in each stage of a route. */
#ifndef COLL_DRAW_ARROWS_H
#define COLL_DRAW_ARROWS_H

#include "select/search.h"

enum medium {
    BY_MESSAGE,
    BY_MEMORY,
    IF_NEEDED /* a message, only where there is traffic */
};

struct arrow {
    int from, to, round;
    enum medium medium;
    int64_t offset, bytes; /* in the sender's buffer; 0 where they depend on the data */
    int colour;
};

struct arrows {
    struct arrow *at; /* release it with free */
    int count;
};

/* problem->rank is ignored. */
coll_status collect_arrows(const struct choice *choice, const struct cost_input *call,
                           const struct problem *problem, struct arrows *arrows);

#endif
