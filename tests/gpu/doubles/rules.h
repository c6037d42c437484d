/* What both doubles share: one lock, settings, chance, injected failures and broken rules. */
#ifndef COLL_TESTS_GPU_RULES_H
#define COLL_TESTS_GPU_RULES_H

#include <stdbool.h>
#include <stdint.h>

/* Aborts: an error code could be hidden by the caller's fallback. */
__attribute__((format(printf, 2, 3))) _Noreturn void broken(const char *rule, const char *format,
                                                            ...);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : broken(__VA_ARGS__))

/* Opens every entry point. Holds the lock until the function returns, counts the call, and returns
 * `failure` if a test asked for that. */
#define ENTER(failure)                                                            \
    __attribute__((cleanup(call_end))) const bool failing = call_begin(__func__); \
    if (failing)                                                                  \
    return failure

bool call_begin(const char *function);
void call_end(const bool *failing);
/* Counts a call of `function`, and says whether it is to fail. */
bool failure_due(const char *function);
/* The entry point that this thread is in. */
const char *current_call(void);
void mark_host_function_thread(void);

void doubles_lock(void);
void doubles_unlock(void);
/* Lets other threads and processes run, without the lock. */
void doubles_pause(void);

long setting(const char *name, long otherwise);
/* A seeded number below `bound`. */
unsigned chance(unsigned bound);
int64_t now_us(void);
/* Zeroed memory for an object that is never freed, so that a stale handle can be recognised. */
void *lasting(unsigned long bytes);
void count_objects(int change);

#endif
