/* Numbers and JSON strings, whatever the program's locale. */
#ifndef COLL_OBSERVE_FORMAT_H
#define COLL_OBSERVE_FORMAT_H

#include "base/units.h"

#include <stdio.h>

/* `value` over 10^places, with all its places. */
struct quantity_text format_fixed(int64_t value, int places);
/* A value that is not negative, rounded. */
struct quantity_text format_rounded(double value, int places);

/* Writes a quoted string, or null. Bytes that are not UTF-8 become U+FFFD. */
void json_write_text(FILE *file, const char *text);

#endif
