/* The algorithms, and why the cost model picks one. Needs no MPI.
 *
 * Every function is local and thread safe. The caller frees the profiles and explanations that it
 * gets; they never change, so threads may share them until then. An explanation owns its texts, and
 * the other texts last for ever. Errors are as in coll/status.h. */
#ifndef COLL_MODEL_H
#define COLL_MODEL_H

#include <coll/status.h>

#include <stddef.h>

typedef enum coll_op {
    COLL_OP_BCAST = 0,
    COLL_OP_ALLTOALL = 1,
    COLL_OP_ALLTOALLV = 2,
    COLL_OP_EXCHANGE = 3,
    COLL_OP_ALLGATHER = 4, /* and allgatherv */
    COLL_OP_MULTICAST = 5,
    COLL_OP_BARRIER = 6,
    COLL_OP_ALLREDUCE = 7,
    COLL_OP_REDUCE = 8,
    COLL_OP_REDUCE_SCATTER = 9, /* and reduce_scatter_block */
    COLL_OP_SCAN = 10,
    COLL_OP_EXSCAN = 11,
    COLL_OP_GATHER = 12,
    COLL_OP_GATHERV = 13,
    COLL_OP_SCATTER = 14,
    COLL_OP_SCATTERV = 15,
    COLL_OP_ALLTOALLW = 16,
    COLL_OP_REDUCE_GROUP = 17,
    COLL_OP_NEIGHBOR_ALLGATHER = 18, /* and its v form */
    COLL_OP_NEIGHBOR_ALLTOALL = 19   /* and its v and w forms */
} coll_op;

/* "bcast", "alltoall", and so on; NULL past the last operation. */
COLL_API const char *coll_op_name(coll_op op);

/* The name of an operation's algorithm number `index`, and a line about it; NULL past the last.
 * Names are kept in later versions; numbers are not. */
COLL_API const char *coll_algorithm_name(coll_op op, int index);
COLL_API const char *coll_algorithm_summary(coll_op op, int index);

/* The measured costs of a machine, and rules that override the model. */
typedef struct coll_profile coll_profile;

/* Reads a profile into a new *profile. After COLL_ERR_FILE, coll_last_error gives
 * "file:line: cause". */
COLL_API coll_status coll_profile_load(const char *path, coll_profile **profile);
/* Accepts NULL. */
COLL_API void coll_profile_free(coll_profile *profile);

/* Every algorithm of one operation, as the model sees it for one call. */
typedef struct coll_explanation coll_explanation;

/* One algorithm in an explanation, which owns it. Later versions may add members at the end. */
typedef struct coll_candidate {
    const char *algorithm;
    const char *parameters; /* as in COLL_BCAST=algorithm:parameters; may be empty */
    const char *refusal;    /* why it does not apply, or NULL if it does */
    double seconds;         /* the predicted time: the sum of the next three */
    double latency_seconds;
    double bandwidth_seconds;
    double copy_seconds;
} coll_candidate;

/* Explains a call of `bytes` (for an all-to-all, of one block) on `ranks` ranks that fill nodes of
 * `ranks_per_node` in order. A NULL `profile` means the built-in one. The environment is not read.
 * Stores a new explanation in *explanation, which does not refer to the profile. The size and both
 * counts must be at least 1. */
COLL_API coll_status coll_explain(coll_op op, size_t bytes, int ranks, int ranks_per_node,
                                  const coll_profile *profile, coll_explanation **explanation);
/* The same for an alltoallv, alltoallw, gatherv, scatterv or exchange in which the busiest rank has
 * `bytes` for each of a share `density` (0 to 1) of the others. The rest take only a density of 1.
 */
COLL_API coll_status coll_explain_sparse(coll_op op, size_t bytes, double density, int ranks,
                                         int ranks_per_node, const coll_profile *profile,
                                         coll_explanation **explanation);
/* Candidate 0 is the choice. The others follow from fastest to slowest, then those that do not
 * apply. NULL past the last. */
COLL_API const coll_candidate *coll_explanation_candidate(const coll_explanation *explanation,
                                                          int index);
/* A sentence on what decided: the model, a rule of the profile, or a forced algorithm. */
COLL_API const char *coll_explanation_reason(const coll_explanation *explanation);
/* Accepts NULL. */
COLL_API void coll_explanation_free(coll_explanation *explanation);

#endif
