#include "rules.h"

#include "doubles.h"
#include "placement.h"

#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_FUNCTIONS = 256, MAX_NAME = 48 };

struct function {
    char name[MAX_NAME];
    long calls, failing_call;
    bool always_fails;
};

struct kept {
    struct kept *next;
    max_align_t object[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct function functions[MAX_FUNCTIONS];
static struct kept *kept;
static long live_objects;
static _Thread_local const char *entry_point = "the device";
static _Thread_local bool in_host_function;

void broken(const char *rule, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fprintf(stderr, "doubles: %s: %s (rank %d, in %s)\n", rule, cause, placed_rank(), entry_point);
    abort();
}

long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static struct function *function_named(const char *name)
{
    const size_t length = strcspn(name, "_@#,");
    REQUIRE(length > 0 && length < MAX_NAME, "settings", "'%s' names no function", name);
    struct function *f = functions;
    while (*f->name && (strncmp(f->name, name, length) != 0 || f->name[length])) {
        f++;
        REQUIRE(f < functions + MAX_FUNCTIONS, "settings", "too many functions");
    }
    memcpy(f->name, name, length);
    return f;
}

static void plan_failure(const char *name, long nth)
{
    struct function *f = function_named(name);
    f->always_fails = nth == 0;
    f->failing_call = f->calls + nth;
}

/* DOUBLES_FAIL is a list of FUNCTION[@RANK][#NTH], with commas. */
static void read_failures(void)
{
    char *rest = getenv("DOUBLES_FAIL");
    while (rest && *rest) {
        const char *name = rest;
        rest += strcspn(rest, "@#,");
        const long rank = *rest == '@' ? strtol(rest + 1, &rest, 10) : placed_rank();
        const long nth = *rest == '#' ? strtol(rest + 1, &rest, 10) : 0;
        REQUIRE(*rest == ',' || !*rest, "settings", "DOUBLES_FAIL has '%s'", name);
        if (rank == placed_rank())
            plan_failure(name, nth);
        rest += *rest == ',';
    }
}

void doubles_lock(void)
{
    static bool failures_are_read;
    pthread_mutex_lock(&lock);
    if (!failures_are_read)
        read_failures();
    failures_are_read = true;
}

void doubles_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void doubles_pause(void)
{
    doubles_unlock();
    sched_yield();
    doubles_lock();
}

bool failure_due(const char *function)
{
    struct function *f = function_named(function);
    return ++f->calls == f->failing_call || f->always_fails;
}

bool call_begin(const char *function)
{
    entry_point = function;
    REQUIRE(!in_host_function, "host-function", "a host function may not call CUDA or NCCL");
    doubles_lock();
    return failure_due(function);
}

void call_end(const bool *failing)
{
    (void)failing;
    entry_point = "the program";
    doubles_unlock();
}

const char *current_call(void)
{
    return entry_point;
}

void mark_host_function_thread(void)
{
    in_host_function = true;
}

unsigned chance(unsigned bound)
{
    static unsigned short state[3];
    if (!state[0] && !state[1] && !state[2]) {
        state[0] = 0x330e;
        state[1] = (unsigned short)placed_rank();
        state[2] = (unsigned short)setting("DOUBLES_SEED", 1);
    }
    return (unsigned)(erand48(state) * bound);
}

int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void *lasting(unsigned long bytes)
{
    struct kept *block = calloc(1, sizeof *block + bytes);
    REQUIRE(block, "limits", "no memory");
    block->next = kept;
    kept = block;
    return block->object;
}

void count_objects(int change)
{
    live_objects += change;
}

void doubles_fail(const char *function, long nth)
{
    doubles_lock();
    plan_failure(function, nth);
    doubles_unlock();
}

long doubles_calls(const char *function)
{
    doubles_lock();
    const long calls = function_named(function)->calls;
    doubles_unlock();
    return calls;
}

long doubles_live_objects(void)
{
    doubles_lock();
    const long count = live_objects;
    doubles_unlock();
    return count;
}
