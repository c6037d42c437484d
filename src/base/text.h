/* Words as people type them. Nothing here depends on the program's locale. */
#ifndef COLL_BASE_TEXT_H
#define COLL_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Cuts white space, and one pair of quotes, off both ends, in place. */
char *text_trim(char *text);

/* Whether two names are equal apart from letter case, white space, '-' and '_'. */
bool same_name(const char *a, const char *b);

/* Reads 1/0, yes/no, on/off or true/false. Returns false for anything else. */
bool parse_switch(const char *text, bool *on);

/* Folds the text into a running FNV-1a hash, which may start at 0. */
uint64_t text_hash(uint64_t hash, const char *text);

/* Appends to the string in `buffer`, and cuts off what does not fit. */
void text_append(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
