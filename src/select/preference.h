/* An algorithm with parameters, as users write it: "knomial:radix=4,segment=64k". */
#ifndef COLL_SELECT_PREFERENCE_H
#define COLL_SELECT_PREFERENCE_H

#include "algos/algorithm.h"

/* Holds no pointers, so that it can be sent to other ranks. */
struct preference {
    bool given;           /* otherwise the model chooses the algorithm too */
    int algorithm;        /* its index in the table */
    struct params pinned; /* the model chooses those that are 0 */
};

/* An empty text or "auto" gives no preference. On COLL_ERR_ARGUMENT, coll_last_error says why. */
coll_status preference_parse(coll_op op, const char *text, struct preference *preference);
coll_status op_parse(const char *text, coll_op *op);

struct params_text {
    char text[192];
};

/* What preference_parse reads after the colon. */
struct params_text params_format(const struct params *params);

/* Whether an algorithm may be the value of PARAM_BETWEEN or PARAM_WITHIN. */
bool fits_param(const struct algorithm *algorithm, enum param param);

#endif
