#include "observe/format.h"

#include <inttypes.h>
#include <stdbool.h>

static int64_t power_of_ten(int exponent)
{
    return exponent ? 10 * power_of_ten(exponent - 1) : 1;
}

struct quantity_text format_fixed(int64_t value, int places)
{
    const int64_t scale = power_of_ten(places), magnitude = imaxabs(value);
    struct quantity_text result;
    snprintf(result.text, sizeof result.text, "%s%" PRId64 ".%0*d", value < 0 ? "-" : "",
             magnitude / scale, places, (int)(magnitude % scale));
    return result;
}

struct quantity_text format_rounded(double value, int places)
{
    return format_fixed((int64_t)(2 * value * (double)power_of_ten(places) + 1) / 2, places);
}

/* Of a character beyond ASCII, or 0 if it is malformed, overlong or a surrogate. */
static int utf8_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const int length = *text >= 0xf8   ? 0
                       : *text >= 0xf0 ? 4
                       : *text >= 0xe0 ? 3
                       : *text >= 0xc0 ? 2
                                       : 0;
    uint32_t code = *text & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

void json_write_text(FILE *file, const char *text)
{
    fputs(text ? "\"" : "null", file);
    for (const unsigned char *at = (const unsigned char *)text; at && *at;) {
        const int length = *at < 0x80 ? 1 : utf8_length(at);
        if (length == 0 || *at < ' ' || *at == '"' || *at == '\\')
            fprintf(file, "\\u%04x", length ? *at : 0xfffdU);
        else
            fwrite(at, 1, length, file);
        at += length ? length : 1;
    }
    fputs(text ? "\"" : "", file);
}
