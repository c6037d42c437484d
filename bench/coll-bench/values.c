#include "values.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char error_text[ERROR_TEXT_SIZE];

/* base/units.c reports through this too. The library's own is private to the library. */
void error_describe(const char *format, ...)
{
    char text[sizeof error_text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(error_text, text, strlen(text) + 1);
}

const char *usage_error(void)
{
    return error_text;
}

bool parse_count(const char *option, const char *text, int64_t least, int64_t *count)
{
    return parse_bounded(text, QUANTITY_COUNT, least, INT_MAX, count) == COLL_OK ||
           FAIL(false, "%s: %s", option, error_text);
}

bool parse_real(const char *option, const char *text, double most, double *value)
{
    char *rest = NULL;
    *value = strtod(text, &rest);
    return (rest != text && !*rest && *value >= 0 && *value <= most) ||
           FAIL(false, "%s: '%s' is not a number from 0 to %g", option, text, most);
}

bool parse_size(const char *option, const char *text, int64_t *bytes)
{
    return parse_quantity(text, QUANTITY_BYTES, bytes) == COLL_OK ||
           FAIL(false, "%s: %s", option, error_text);
}

bool parse_size_range(const char *option, const char *text, int64_t *min, int64_t *max)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return parse_size(option, text, max);
    char min_text[ERROR_TEXT_SIZE];
    snprintf(min_text, sizeof min_text, "%.*s", (int)(colon - text), text);
    return (!min_text[0] || parse_size(option, min_text, min)) &&
           (!colon[1] || parse_size(option, colon + 1, max));
}

bool parse_nanoseconds(const char *option, const char *text, int64_t *nanoseconds)
{
    int64_t picoseconds = 0;
    if (parse_quantity(text, QUANTITY_TIME, &picoseconds) != COLL_OK)
        return FAIL(false, "%s: %s", option, error_text);
    *nanoseconds = picoseconds / 1000;
    return true;
}

bool parse_choice(const char *option, const char *text, const char *const *names, int *index)
{
    for (*index = 0; names[*index]; ++*index)
        if (same_name(text, names[*index]))
            return true;
    error_describe("%s: unknown value '%s'", option, text);
    for (int i = 0; names[i]; i++)
        error_describe("%s%s %s", error_text, i ? "," : "; choose from", names[i]);
    return false;
}
