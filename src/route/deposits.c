#include "route/deposits.h"

#include "base/arith.h"
#include "base/copy.h"
#include "base/error.h"

#include <coll/topo.h>

#include <stdlib.h>

/* More than any memory holds, and little enough that no sum of sizes overflows. */
#define MOST_BYTES (INT64_MAX / 4)

coll_status deposits_create(struct deposits *deposits, int rank, int ranks)
{
    *deposits = (struct deposits){
        .rank = rank, .ranks = ranks, .run = 1, .marks = calloc(ranks, sizeof *deposits->marks)};
    return deposits->marks ? COLL_OK : OUT_OF_MEMORY("an exchange");
}

void deposits_destroy(struct deposits *deposits)
{
    record_list_destroy(&deposits->held);
    free(deposits->marks);
}

static coll_status check_payload(const void *data, size_t bytes)
{
    if (!data && bytes)
        return FAIL(COLL_ERR_ARGUMENT, "the data is null, but the size is %zu", bytes);
    if (bytes > MOST_BYTES)
        return FAIL(COLL_ERR_ARGUMENT, "no message can have %zu bytes", bytes);
    return COLL_OK;
}

/* As much as a record of its own for each of the `others` would take. */
static void count_bytes(struct load *load, size_t bytes, int others)
{
    const int64_t each = record_size_for((int64_t)bytes, 1);
    int64_t all = 0;
    if (__builtin_mul_overflow(each, others, &all))
        all = MOST_BYTES;
    load->sent_bytes = min64(load->sent_bytes + min64(all, MOST_BYTES), MOST_BYTES);
    load->distinct_bytes += others ? each : 0;
}

static coll_status check_list(struct deposits *deposits, const int *ranks, int count)
{
    if (count < 0)
        return FAIL(COLL_ERR_ARGUMENT, "there cannot be %d destinations", count);
    if (!ranks && count)
        return FAIL(COLL_ERR_ARGUMENT, "the list of ranks is null, but its length is %d", count);
    const uint64_t list = ++deposits->lists;
    for (int i = 0; i < count; i++) {
        const int rank = ranks[i];
        if (rank < 0 || rank >= deposits->ranks)
            return FAIL(COLL_ERR_ARGUMENT, "rank %d is outside 0..%d", rank, deposits->ranks - 1);
        if (deposits->marks[rank].list == list)
            return FAIL(COLL_ERR_ARGUMENT, "rank %d is listed twice", rank);
        deposits->marks[rank].list = list;
    }
    return COLL_OK;
}

static void count_message(struct deposits *deposits, size_t bytes, const int *ranks, int count)
{
    int others = 0;
    for (int i = 0; i < count; i++)
        if (ranks[i] != deposits->rank) {
            others++;
            deposits->load.peers += deposits->marks[ranks[i]].run != deposits->run;
            deposits->marks[ranks[i]].run = deposits->run;
        }
    count_bytes(&deposits->load, bytes, others);
}

/* Leaves the payload to the caller if there is no `data`. */
static coll_status add(struct deposits *deposits, const void *data, size_t bytes, const int *ranks,
                       int count)
{
    const struct record fields = {.bytes = (int64_t)bytes, .source = deposits->rank};
    const coll_status status = record_list_add(&deposits->held, fields, ranks, count, data);
    if (status == COLL_OK)
        count_message(deposits, bytes, ranks, count);
    return status;
}

coll_status deposits_add(struct deposits *deposits, const void *data, size_t bytes,
                         const int *ranks, int count)
{
    coll_status status = check_payload(data, bytes);
    if (status != COLL_OK || (status = check_list(deposits, ranks, count)) != COLL_OK || count == 0)
        return status;
    return add(deposits, data, bytes, ranks, count);
}

/* What a rank gives itself must outlast the run, and so is copied. */
coll_status deposits_lend(struct deposits *deposits, const void *data, size_t bytes, int rank)
{
    if (rank == deposits->rank)
        return deposits_add(deposits, data, bytes, &rank, 1);
    const struct record fields = {(int64_t)bytes, deposits->rank, rank};
    coll_status status = check_payload(data, bytes);
    if (status == COLL_OK && (status = check_list(deposits, &rank, 1)) == COLL_OK &&
        (status = record_list_lend(&deposits->held, fields, data)) == COLL_OK)
        count_message(deposits, bytes, &rank, 1);
    return status;
}

coll_status deposits_reserve(struct deposits *deposits, size_t bytes, int rank, void **space)
{
    coll_status status = check_payload(space, bytes);
    if (status == COLL_OK && (status = check_list(deposits, &rank, 1)) == COLL_OK &&
        (status = add(deposits, NULL, bytes, &rank, 1)) == COLL_OK)
        *space = record_list_last_payload(&deposits->held);
    return status;
}

/* Lists the owners from *first on, so that the time does not depend on the number of ranks. */
static coll_status count_records(struct deposits *deposits, const int *owners, size_t count,
                                 int *first)
{
    const uint64_t list = ++deposits->lists;
    const int ranks = deposits->ranks;
    struct deposit_mark *marks = deposits->marks;
    for (size_t i = 0; i < count; i++) {
        const int owner = owners[i];
        if (owner < 0 || owner >= ranks)
            return FAIL(COLL_ERR_ARGUMENT, "the owner %d of record %zu is outside 0..%d", owner, i,
                        ranks - 1);
        if (marks[owner].list != list) {
            marks[owner] = (struct deposit_mark){list, marks[owner].run, .next_owner = *first};
            *first = owner;
        }
        marks[owner].records++;
    }
    return COLL_OK;
}

static ALWAYS_INLINE void sort_by_owner(struct deposit_mark *restrict marks, const char *records,
                                        int64_t record_bytes, size_t count, const int *owners)
{
    for (size_t i = 0; i < count; i++, records += record_bytes) {
        unsigned char *to = marks[owners[i]].end;
        marks[owners[i]].end = to + record_bytes;
        copy_any(to, records, record_bytes);
    }
}

/* A loop of its own for each size of a few words is as fast as the program's would be. */
static void sort_records(struct deposit_mark *marks, const void *records, int64_t record_bytes,
                         size_t count, const int *owners)
{
#define WORDS(n)                                                \
    case 8 * (n):                                               \
        sort_by_owner(marks, records, 8L * (n), count, owners); \
        break
    switch (record_bytes) {
        WORDS(1);
        WORDS(2);
        WORDS(3);
        WORDS(4);
        WORDS(5);
        WORDS(6);
        WORDS(7);
        WORDS(8);
    default:
        sort_by_owner(marks, records, record_bytes, count, owners);
    }
#undef WORDS
}

coll_status deposits_add_records(struct deposits *deposits, const void *records,
                                 size_t record_bytes, size_t count, const int *owners)
{
    const size_t before = deposits->held.count;
    int first = COLL_NONE;
    coll_status status = check_payload(records, record_bytes * count);
    if (status == COLL_OK)
        status = owners || !count ? count_records(deposits, owners, count, &first)
                                  : FAIL(COLL_ERR_ARGUMENT, "the owners are null");
    for (int owner = first; status == COLL_OK && owner != COLL_NONE;
         owner = deposits->marks[owner].next_owner)
        if ((status = add(deposits, NULL, deposits->marks[owner].records * record_bytes, &owner,
                          1)) == COLL_OK)
            deposits->marks[owner].end = record_list_last_payload(&deposits->held);
    if (status != COLL_OK)
        deposits->held.count = before;
    if (status == COLL_OK && record_bytes)
        sort_records(deposits->marks, records, (int64_t)record_bytes, count, owners);
    return status;
}

coll_status deposits_add_for_all(struct deposits *deposits, const void *data, size_t bytes,
                                 bool include_self)
{
    const struct record fields = {(int64_t)bytes, deposits->rank,
                                  include_self ? TO_ALL : TO_OTHERS};
    coll_status status = check_payload(data, bytes);
    if (status == COLL_OK &&
        (status = record_list_add(&deposits->held, fields, NULL, 0, data)) == COLL_OK) {
        deposits->load.peers = deposits->ranks - 1;
        count_bytes(&deposits->load, bytes, deposits->ranks - 1);
    }
    return status;
}

struct load deposits_hand_over(struct deposits *deposits, struct record_list *held)
{
    struct load load = deposits->load;
    int64_t sources = 0;
    for (size_t i = 0; i < held->count; i++) {
        const struct record *record = held->records[i];
        if (record->source == deposits->rank)
            continue;
        sources += i == 0 || record->source != held->records[i - 1]->source;
        load.received_bytes += record_size_for(record->bytes, 1);
    }
    load.peers = min64(max64(load.peers, sources), deposits->ranks - 1);

    const struct record_list spent = *held;
    *held = deposits->held;
    deposits->held = spent;
    record_list_clear(&deposits->held);
    deposits->load = (struct load){0};
    deposits->run++;
    return load;
}
