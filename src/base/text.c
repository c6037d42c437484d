#include "base/text.h"

#include "base/arith.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define WHITE_SPACE " \t\r\n"

char *text_trim(char *text)
{
    text += strspn(text, WHITE_SPACE);
    size_t length = strlen(text);
    while (length > 0 && strchr(WHITE_SPACE, text[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    text[length] = '\0';
    return text;
}

static int lower_case(int letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, WHITE_SPACE "-_");
        b += strspn(b, WHITE_SPACE "-_");
        if (lower_case(*a) != lower_case(*b))
            return false;
        if (!*a)
            return true;
    }
}

bool parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (same_name(text, words[i])) {
            *on = i % 2;
            return true;
        }
    return false;
}

uint64_t text_hash(uint64_t hash, const char *text)
{
    hash ^= 0xcbf29ce484222325U;
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    while (*text++);
    return hash;
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
    const size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong for a file compiled twice */
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}
