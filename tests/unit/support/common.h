/* What most unit tests need. */
#ifndef COLL_TESTS_SUPPORT_COMMON_H
#define COLL_TESTS_SUPPORT_COMMON_H

#include "base/arith.h"
#include "sweep/case.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Every rank count up to this one is tested; larger ones are sampled. */
enum { EVERY_COUNT_TO = 130 };

/* Two packages, each of two NUMA nodes, each of four L3 caches, each of eight cores. */
#define MANY_CORE_MACHINE "package:2 numa:2 l3:4 core:8 pu:1"

static const coll_op regular_ops[] = {COLL_OP_BCAST, COLL_OP_ALLTOALL};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `item` */
#define FOR_EACH(type, item, array) \
    for (type const *item = (array); item < (array) + COUNT_OF(array); item++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static inline int random_int(uint64_t *random, int limit)
{
    return (int)random_below(random, limit);
}

static inline void assert_contains(const char *text, const char *part)
{
    cr_assert(strstr(text, part), "'%s' lacks '%s'", text, part);
}

static inline void assert_rejected(coll_status status, const char *cause)
{
    cr_assert_eq(status, COLL_ERR_ARGUMENT, "status %d instead of '%s'", status, cause);
    assert_contains(coll_last_error(), cause);
}

static inline struct preference preference_of(coll_op op, const char *text)
{
    struct preference preference;
    cr_assert_eq(preference_parse(op, text, &preference), COLL_OK, "%s", coll_last_error());
    return preference;
}

#endif
