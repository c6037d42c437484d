/* How the library reports: a failure to its caller, a misconfiguration to the user. */
#ifndef COLL_BASE_ERROR_H
#define COLL_BASE_ERROR_H

#include <coll/status.h>

enum { ERROR_TEXT_SIZE = 512 };

/* Sets the text of coll_last_error, which may itself be an argument. */
void error_describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* What the drop-in must know of the thread's latest failure to give MPI's error. Each description
 * begins without any. */
enum error_detail { DETAIL_NONE, DETAIL_TOO_LONG, DETAIL_TOO_SHORT, DETAIL_REVOKED };
void error_set_detail(enum error_detail detail);
enum error_detail error_detail(void);

/* The thread's latest failure, kept to be given later or on another thread. */
struct kept_error {
    enum error_detail detail;
    char cause[ERROR_TEXT_SIZE];
};

void error_keep(struct kept_error *kept);
void error_restore(const struct kept_error *kept);

/* Evaluates to `status`, with its cause recorded. */
#define FAIL(status, ...) (error_describe(__VA_ARGS__), (status))
#define OUT_OF_MEMORY(what) FAIL(COLL_ERR_MEMORY, "out of memory for %s", what)

/* Prints a line on standard error if this process is the `speaker` and has not met the same text
 * before. All ranks that share a cause call it, so that none repeats it as a later speaker. */
void warn_once(_Bool speaker, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
