/* The options that describe one call on a made-up machine, for `check` and `draw`. */
#ifndef COLL_TOOL_CASE_OPTIONS_H
#define COLL_TOOL_CASE_OPTIONS_H

#include "coll/command.h"
#include "sweep/case.h"

enum { MAX_CASE_RANKS = 1 << 20 };

/* clang-format off */
#define CASE_OPTIONS                                  \
    {"ranks", required_argument, NULL, 'n'},          \
    {"root", required_argument, NULL, 'r'},           \
    {"bytes", required_argument, NULL, 'b'},          \
    {"ranks-per-node", required_argument, NULL, 'p'}, \
    {"placement", required_argument, NULL, 'l'},      \
    {"torus", required_argument, NULL, 't'}
/* clang-format on */

/* On failure, these leave the cause in coll_last_error. */
bool read_case_option(int letter, struct check_case *test);
bool has_valid_root(const struct check_case *test);
/* Reads optarg as a count from `least` to MAX_CASE_RANKS. */
bool read_count(const char *name, int least, int *count);

#endif
