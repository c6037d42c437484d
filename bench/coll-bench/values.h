/* The values of options. Each parser returns false after setting usage_error. */
#ifndef COLL_BENCH_VALUES_H
#define COLL_BENCH_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* The cause of the latest failure. */
const char *usage_error(void);

bool parse_count(const char *option, const char *text, int64_t least, int64_t *count);
bool parse_real(const char *option, const char *text, double most, double *value);
bool parse_size(const char *option, const char *text, int64_t *bytes);
/* MAX, MIN:MAX, MIN: or :MAX. A bound that is left out is not changed. */
bool parse_size_range(const char *option, const char *text, int64_t *min, int64_t *max);
bool parse_nanoseconds(const char *option, const char *text, int64_t *nanoseconds);
/* `names` ends with NULL. */
bool parse_choice(const char *option, const char *text, const char *const *names, int *index);

#endif
