/* What travels through the router. Every part is a multiple of 8 bytes long. */
#ifndef COLL_ROUTE_RECORD_H
#define COLL_ROUTE_RECORD_H

#include "route/routing.h"

#include <string.h>

/* Then come its list of destinations, if it has one, and its payload. One that is lent has only the
 * address of that, and the complement of its source; it has neither once it leaves. */
struct record {
    int64_t bytes; /* of the payload */
    int32_t source;
    int32_t target; /* a rank, one of the two below, or TO_ALL - n for a list of n > 1 */
};

enum { TO_OTHERS = -1, TO_ALL = -2 };

/* An envelope begins with this. Its records follow, in the same message but for its body. */
struct envelope_head {
    int64_t bytes;      /* of the records */
    int64_t body_bytes; /* the last of those, less any padding */
    struct load load;
};

static inline int64_t padded(int64_t bytes)
{
    return (bytes + 7) & ~(int64_t)7;
}

/* `count` is that of its destinations, of which only several make a list. */
static inline int64_t record_size_for(int64_t bytes, int count)
{
    return (int64_t)sizeof(struct record) + (count > 1 ? padded(4 * (int64_t)count) : 0) +
           padded(bytes);
}

/* How many destinations it names: 0 if it is for all ranks. */
static inline int record_count(const struct record *record)
{
    if (record->target >= 0)
        return 1;
    return record->target < TO_ALL ? TO_ALL - record->target : 0;
}

static inline const int32_t *record_targets(const struct record *record)
{
    return record->target >= 0 ? &record->target : (const int32_t *)(record + 1);
}

static inline int64_t record_size(const struct record *record)
{
    return record_size_for(record->bytes, record_count(record));
}

static inline const void *record_payload(const struct record *record)
{
    const void *own = (const unsigned char *)record + record_size_for(0, record_count(record));
    return record->source < 0 ? *(const void *const *)own : own;
}

/* Writes a record for `count` ranks, or for the `target` in `fields` if that is 0. Returns where
 * the caller is to put those ranks, and it may leave the payload to the caller too. Padding is
 * cleared, so that no stale memory is sent. */
static inline int32_t *record_write(void *to, struct record fields, int count, const void *payload)
{
    struct record *record = to;
    unsigned char *data = (unsigned char *)to + record_size_for(0, count);
    if (count > 1) {
        fields.target = TO_ALL - count;
        memset(data - 8, 0, 8);
    }
    *record = fields;
    record->source = fields.source < 0 ? ~fields.source : fields.source;
    if (fields.bytes)
        memset(data + padded(fields.bytes) - 8, 0, 8);
    if (fields.bytes && payload)
        memcpy(data, payload, fields.bytes);
    return count > 1 ? (int32_t *)(record + 1) : &record->target;
}

#endif
