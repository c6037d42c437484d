/* How a pattern of messages loads a torus, which routes them one dimension after another and the
 * shorter way round. On any other network it makes no difference. */
#ifndef COLL_ALGOS_TRAFFIC_H
#define COLL_ALGOS_TRAFFIC_H

#include "algos/machine.h"

struct traffic {
    int hops; /* in hundredths: the links that the message which decides crosses */
    int load; /* in hundredths: the messages on the busiest link, for each that a node sends */
};

/* A sender's messages all leave by one link, and meet no others. */
static inline struct traffic traffic_over(int links)
{
    return (struct traffic){100 * links, 100};
}

/* Each of a node's messages has a link of its own. */
static inline struct traffic traffic_to_neighbours(void)
{
    return (struct traffic){100, 0};
}

/* A few ranks send, to anywhere. */
struct traffic traffic_sparse(const struct cost_input *call);
/* All ranks send, each to one that may be halfway round. */
struct traffic traffic_shifted(const struct cost_input *call);
/* All ranks send to all. */
struct traffic traffic_uniform(const struct cost_input *call);

/* A line of a virtual grid: `extent` ranks that are `stride` apart. */
enum line_use {
    LINE_FAN,     /* its first rank sends to the others */
    LINE_CLOSED,  /* all its ranks send to each other */
    LINE_TWISTED, /* every rank is the first of such a line */
};

struct traffic traffic_along(const struct cost_input *call, int stride, int extent,
                             enum line_use use);

#endif
