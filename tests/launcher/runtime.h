/* A runtime with no MPI for the tests: its ranks are children of fork. */
#ifndef COLL_TESTS_LAUNCHER_RUNTIME_H
#define COLL_TESTS_LAUNCHER_RUNTIME_H

#include <coll/coll.h>

#include <stdbool.h>

enum { MAX_RANKS = 8, CALLBACK_ERROR = 42 };

extern int rank, ranks;
/* This rank's callbacks so far, and the number of the one that is to fail, or 0. */
extern int callbacks, failing_callback;

/* Runs `program` on that many ranks, and ends the test unless all succeed. Returns what they
 * printed on standard error, which lasts until the next launch. */
const char *launch(int count, void (*program)(void));

coll_launcher test_launcher(void);
/* `node` may be NULL. */
coll_comm *create_on(const char *node);

#define CHECK(condition) check(__FILE__, __LINE__, #condition, condition)
#define CHECK_OK(call) CHECK((call) == COLL_OK)
#define CHECK_ERROR(call, status, text) CHECK((call) == (status) && strstr(coll_last_error(), text))
void check(const char *file, int line, const char *condition, bool holds);

#endif
