/* Any collective that coll intercepts, in any form, on rows of words whose values show where they
 * came from. */
#ifndef COLL_TESTS_MPI_SUPPORT_ANY_CALL_H
#define COLL_TESTS_MPI_SUPPORT_ANY_CALL_H

#include "support/test.h"

#include <stddef.h>
#include <stdint.h>

enum any_kind {
    ANY_BCAST,
    ANY_GATHER,
    ANY_GATHERV,
    ANY_SCATTER,
    ANY_SCATTERV,
    ANY_ALLGATHER,
    ANY_ALLGATHERV,
    ANY_ALLTOALL,
    ANY_ALLTOALLV,
    ANY_ALLTOALLW,
    ANY_REDUCE,
    ANY_ALLREDUCE,
    ANY_REDUCE_SCATTER,
    ANY_REDUCE_SCATTER_BLOCK,
    ANY_SCAN,
    ANY_EXSCAN,
    ANY_BARRIER,
    ANY_KINDS
};

enum any_form { ANY_BLOCKING, ANY_IMMEDIATE, ANY_PERSISTENT };
#ifdef MPI_SESSION_NULL
enum { ANY_FORMS = 3 };
#else
enum { ANY_FORMS = 2 };
#endif

/* Rows adjoin, or have gaps, and are then each an element, or together one vector. A reduction with
 * gaps has a user's operation, and takes the typing of `receive` for both sides. */
enum any_typing { ADJOINING, ROW_ELEMENTS, ONE_VECTOR, ANY_TYPINGS };

enum { ANY_MOST_RANKS = 16 };

struct any_side {
    uint32_t *words; /* a test may point it at a copy while the call runs */
    size_t length, stride;
    int blocks, rows[ANY_MOST_RANKS], first_row[ANY_MOST_RANKS];
    int counts[ANY_MOST_RANKS], places[ANY_MOST_RANKS];
    MPI_Datatype types[ANY_MOST_RANKS];
};

struct any_call {
    enum any_kind kind;
    enum any_form form;
    int rows, row_words; /* blocks that vary have from none to twice as many rows */
    int root;
    bool in_place;
    uint32_t seed;
    enum any_typing send, receive; /* only these may differ between ranks */
    MPI_Comm comm;

    int rank, ranks;
    struct any_side in, out;
    MPI_Op op;
    MPI_Request request;
};

/* As the report names it. */
const char *any_operation(enum any_kind kind);

/* Makes the buffers and types, from the members before `rank`. */
void any_prepare(struct any_call *call);
/* Gives the buffers new contents. */
void any_refill(struct any_call *call);
/* Runs the call, starts it, or makes its persistent request. Then it frees the types. */
void any_make(struct any_call *call);
/* The same, and starts a persistent request too. */
void any_start(struct any_call *call);
/* Checks both buffers, with their gaps. */
void any_check(const struct any_call *call);
void any_free(struct any_call *call);
/* All of those, and a wait. */
void any_run(struct any_call call);

#endif
