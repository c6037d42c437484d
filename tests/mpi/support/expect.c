#include "support/expect.h"

#include "support/test.h"

#include <stdio.h>
#include <string.h>

static struct tally {
    const char *operation, *algorithm;
    int calls;
    bool more_allowed;
} tallies[64];

static struct tally *find_tally(const char *operation, const char *algorithm)
{
    struct tally *tally = tallies;
    while (tally->operation &&
           (strcmp(tally->operation, operation) != 0 || strcmp(tally->algorithm, algorithm) != 0))
        tally++;
    CHECK(tally < &tallies[LENGTH(tallies) - 1], "too many kinds of call are expected");
    tally->operation = operation;
    tally->algorithm = algorithm;
    return tally;
}

void expect_calls(const char *operation, const char *algorithm, int calls)
{
    find_tally(operation, algorithm)->calls += calls;
}

void expect_calls_at_least(const char *operation, const char *algorithm, int calls)
{
    expect_calls(operation, algorithm, calls);
    find_tally(operation, algorithm)->more_allowed = true;
}

/* dprintf writes a line at once, so those of different ranks do not mix. */
void expect_warning(const char *text)
{
    dprintf(fileno(stdout), "test: warning %s\n", text);
}

void expectations_print(void)
{
    for (const struct tally *tally = tallies; tally->operation; tally++)
        dprintf(fileno(stdout), "test: calls %d %s %s %s %d\n", world_rank, tally->operation,
                tally->algorithm, tally->more_allowed ? ">=" : "==", tally->calls);
    dprintf(fileno(stdout), "test: finished %d\n", world_rank);
}
