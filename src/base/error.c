#include "base/error.h"

#include "base/arith.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

static _Thread_local char last_error[ERROR_TEXT_SIZE];
static _Thread_local enum error_detail last_detail;

const char *coll_status_string(coll_status status)
{
    switch (status) {
    case COLL_OK:
        return "success";
    case COLL_ERR_ARGUMENT:
        return "invalid argument";
    case COLL_ERR_MEMORY:
        return "out of memory";
    case COLL_ERR_MPI:
        return "an MPI call failed";
    case COLL_ERR_FILE:
        return "bad or inaccessible file";
    case COLL_ERR_UNSUPPORTED:
        return "not supported here";
    case COLL_ERR_GPU:
        return "CUDA or NCCL failed";
    case COLL_ERR_LAUNCHER:
        return "a callback of the launcher failed";
    }
    return "unknown status";
}

const char *coll_last_error(void)
{
    return last_error;
}

void error_keep(struct kept_error *kept)
{
    snprintf(kept->cause, sizeof kept->cause, "%s", coll_last_error());
    kept->detail = error_detail();
}

void error_restore(const struct kept_error *kept)
{
    error_describe("%s", kept->cause);
    error_set_detail(kept->detail);
}

void error_set_detail(enum error_detail detail)
{
    last_detail = detail;
}

enum error_detail error_detail(void)
{
    return last_detail;
}

/* NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it errs on a file that is compiled twice */
void error_describe(const char *format, ...)
{
    char text[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(last_error, sizeof last_error, "%s", text);
    last_detail = DETAIL_NONE;
}

/* Remembers the text by its hash. Once the table is full, nothing counts as new. */
static bool is_new(const char *text)
{
    static _Atomic uint64_t seen[64];
    const uint64_t hash = text_hash(0, text);
    for (int i = 0; i < COUNT_OF(seen); i++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&seen[i], &held, hash))
            return true;
        if (held == hash)
            break;
    }
    return false;
}

void warn_once(bool speaker, const char *format, ...)
{
    char text[2 * ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (is_new(text) && speaker)
        fprintf(stderr, "coll: %s\n", text);
}
/* NOLINTEND(clang-analyzer-valist.Uninitialized) */
