/* Quantities with units, to and from text, in exact integers. */
#ifndef COLL_BASE_UNITS_H
#define COLL_BASE_UNITS_H

#include <coll/status.h>

#include <stdint.h>

enum quantity {
    QUANTITY_COUNT, /* "12" */
    QUANTITY_BYTES, /* "512", "64k", "64 KiB", "1.5M": every prefix is a power of 1024 */
    QUANTITY_TIME,  /* "250 ns", "1.5us", as picoseconds */
    QUANTITY_RATE   /* "12.5 GB/s", "100 Gb/s", "400 Mbit/s", as bytes per second */
};

/* Accepts no negative value. On COLL_ERR_ARGUMENT, coll_last_error quotes the text and says what
 * was expected. */
coll_status parse_quantity(const char *text, enum quantity kind, int64_t *value);
/* The same, and the value must lie in least..most. */
coll_status parse_bounded(const char *text, enum quantity kind, int64_t least, int64_t most,
                          int64_t *value);

struct quantity_text {
    char text[32];
};

/* Text that parse_quantity reads back: exactly for counts and bytes, otherwise to three decimals.
 */
struct quantity_text format_quantity(int64_t value, enum quantity kind);

#endif
