#include "base/units.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define KILO INT64_C(1000)
#define MEGA (KILO * KILO)
#define GIGA (KILO * MEGA)
#define TERA (KILO * GIGA)

struct unit {
    enum quantity kind;
    bool printed;
    int64_t scale;
    const char *names[5];
};

/* The printed units of each kind are in ascending order. */
static const struct unit units[] = {
    {QUANTITY_COUNT, true, 1, {""}},
    {QUANTITY_BYTES, true, 1, {"B", "", "byte", "bytes"}},
    {QUANTITY_BYTES, true, KIB, {"KiB", "k", "kB"}},
    {QUANTITY_BYTES, true, MIB, {"MiB", "M", "MB"}},
    {QUANTITY_BYTES, true, GIB, {"GiB", "G", "GB"}},
    {QUANTITY_BYTES, true, GIB << 10, {"TiB", "T", "TB"}},
    {QUANTITY_TIME, false, 1, {"ps"}},
    {QUANTITY_TIME, true, KILO, {"ns", "nsec"}},
    {QUANTITY_TIME, true, MEGA, {"us", "usec", "\xc2\xb5s", "\xce\xbcs"}},
    {QUANTITY_TIME, true, GIGA, {"ms", "msec"}},
    {QUANTITY_TIME, true, TERA, {"s", "sec"}},
    {QUANTITY_RATE, true, 1, {"B/s"}},
    {QUANTITY_RATE, true, KILO, {"kB/s", "KB/s"}},
    {QUANTITY_RATE, true, MEGA, {"MB/s", "MBps"}},
    {QUANTITY_RATE, true, GIGA, {"GB/s", "GBps"}},
    {QUANTITY_RATE, true, TERA, {"TB/s", "TBps"}},
    {QUANTITY_RATE, false, MIB, {"MiB/s"}},
    {QUANTITY_RATE, false, GIB, {"GiB/s"}},
    {QUANTITY_RATE, false, MEGA / 8, {"Mb/s", "Mbit/s", "Mbit", "Mbps", "mbps"}},
    {QUANTITY_RATE, false, GIGA / 8, {"Gb/s", "Gbit/s", "Gbit", "Gbps", "gbps"}},
    {QUANTITY_RATE, false, TERA / 8, {"Tb/s", "Tbit/s", "Tbit", "Tbps", "tbps"}},
};

static const char *const expected[] = {
    [QUANTITY_COUNT] = "a whole number",
    [QUANTITY_BYTES] = "a size such as 512, 64k or 1MiB",
    [QUANTITY_TIME] = "a time such as 250 ns or 1.5 us",
    [QUANTITY_RATE] = "a rate such as 12.5 GB/s or 100 Gbit/s",
};

/* Letter case counts only where it tells bits from bytes, so gb/s is no unit at all. */
static const struct unit *find_unit(const char *name, enum quantity kind)
{
    const bool any_case = kind != QUANTITY_RATE || strcasestr(name, "bit");
    const struct unit *loose = NULL;
    for (const struct unit *unit = units; unit < units + COUNT_OF(units); unit++)
        for (int i = 0; unit->kind == kind && i < COUNT_OF(unit->names) && unit->names[i]; i++) {
            if (strcmp(name, unit->names[i]) == 0)
                return unit;
            if (any_case && !loose && same_name(name, unit->names[i]) && !strpbrk(name, "-_"))
                loose = unit;
        }
    return loose;
}

/* A decimal number as whole + billionths / 10^9. strtod would obey the program's locale. */
struct decimal {
    int64_t whole, billionths;
    bool has_digits, overflowed;
};

static const char *read_decimal(const char *text, struct decimal *number)
{
    *number = (struct decimal){0};
    for (text += *text == '+'; *text >= '0' && *text <= '9'; text++) {
        number->has_digits = true;
        number->overflowed |= __builtin_mul_overflow(number->whole, 10, &number->whole);
        number->overflowed |= __builtin_add_overflow(number->whole, *text - '0', &number->whole);
    }
    if (*text == '.')
        for (int64_t weight = GIGA / 10; *++text >= '0' && *text <= '9'; weight /= 10) {
            number->has_digits = true;
            number->billionths += weight * (*text - '0');
        }
    return text;
}

coll_status parse_quantity(const char *text, enum quantity kind, int64_t *value)
{
    char copy[64];
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
        return FAIL(COLL_ERR_ARGUMENT, "'%s...' is too long for %s", copy, expected[kind]);
    const char *trimmed = text_trim(copy);
    struct decimal number;
    const char *rest = read_decimal(trimmed, &number);
    const struct unit *unit = find_unit(rest + strspn(rest, " \t"), kind);
    if (!number.has_digits || !unit || (unit->scale == 1 && number.billionths))
        return FAIL(COLL_ERR_ARGUMENT, "'%s' is not %s", trimmed, expected[kind]);

    const int64_t fraction =
        unit->scale / GIGA * number.billionths + unit->scale % GIGA * number.billionths / GIGA;
    int64_t result = 0;
    if (number.overflowed || __builtin_mul_overflow(number.whole, unit->scale, &result) ||
        __builtin_add_overflow(result, fraction, &result))
        return FAIL(COLL_ERR_ARGUMENT, "'%s' is too large", trimmed);
    *value = result;
    return COLL_OK;
}

coll_status parse_bounded(const char *text, enum quantity kind, int64_t least, int64_t most,
                          int64_t *value)
{
    int64_t parsed = 0;
    const coll_status status = parse_quantity(text, kind, &parsed);
    if (status != COLL_OK)
        return status;
    if (parsed < least || parsed > most)
        return FAIL(COLL_ERR_ARGUMENT, "'%s' is outside %s..%s", text,
                    format_quantity(least, kind).text, format_quantity(most, kind).text);
    *value = parsed;
    return COLL_OK;
}

struct quantity_text format_quantity(int64_t value, enum quantity kind)
{
    const bool exact = kind == QUANTITY_COUNT || kind == QUANTITY_BYTES;
    int64_t scale = 0;
    const char *name = "";
    for (const struct unit *unit = units; unit < units + COUNT_OF(units); unit++) {
        const bool fits = value >= unit->scale && (!exact || value % unit->scale == 0);
        if (unit->kind == kind && unit->printed && (!scale || fits)) {
            scale = unit->scale;
            name = unit->names[0];
        }
    }
    scale = max64(scale, 1);

    int thousandths = (int)(value % scale * 1000 / scale), digits = 3;
    for (; digits > 0 && thousandths % 10 == 0; digits--)
        thousandths /= 10;
    struct quantity_text result;
    snprintf(result.text, sizeof result.text, "%" PRId64 "%s%.*d%s%s", value / scale,
             digits ? "." : "", digits, thousandths, exact ? "" : " ", name);
    return result;
}
