/* The messages that one rank has for the next run of an exchange. */
#ifndef COLL_ROUTE_DEPOSITS_H
#define COLL_ROUTE_DEPOSITS_H

#include "route/record_list.h"

struct deposits {
    int rank, ranks;
    struct record_list held;
    struct load load;
    /* Lists and runs are numbered, and each rank is marked with the latest that named it. That
     * finds a rank listed twice, and counts a run's peers, with nothing to clear. */
    uint64_t lists, run;
    struct deposit_mark {
        uint64_t list, run;
        /* While an array is sorted: the rank's records, where the next goes, and the owner that was
         * met after it. */
        size_t records;
        unsigned char *end;
        int next_owner;
    } * marks;
};

coll_status deposits_create(struct deposits *deposits, int rank, int ranks);
void deposits_destroy(struct deposits *deposits);

/* These check their arguments. After a failure no message has been added. */
coll_status deposits_add(struct deposits *deposits, const void *data, size_t bytes,
                         const int *ranks, int count);
coll_status deposits_add_for_all(struct deposits *deposits, const void *data, size_t bytes,
                                 bool include_self);

coll_status deposits_lend(struct deposits *deposits, const void *data, size_t bytes, int rank);
coll_status deposits_reserve(struct deposits *deposits, size_t bytes, int rank, void **space);
/* The product of the two sizes fits a size_t. */
coll_status deposits_add_records(struct deposits *deposits, const void *records,
                                 size_t record_bytes, size_t count, const int *owners);

/* Moves them to `held`, whose records are dropped, and returns their load. No rank knows what it
 * will receive, so for that the load has what `held` held, which is sorted by source. */
struct load deposits_hand_over(struct deposits *deposits, struct record_list *held);

#endif
