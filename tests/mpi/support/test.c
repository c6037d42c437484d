#include "support/test.h"

#include "support/expect.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int world_rank, world_size;

static _Thread_local char context[256];
static bool case_is_known;

void test_begin(int threads)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, threads, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    CHECK(provided >= threads, "the MPI provides thread level %d", provided);
}

int test_end(void)
{
    test_context("the end");
    CHECK(case_is_known || !getenv("TEST_CASE") || test_case_is("all"), "no such case");
    MPI_Finalize();
    expectations_print();
    return EXIT_SUCCESS;
}

bool test_case_is(const char *name)
{
    const char *current = getenv("TEST_CASE");
    const bool matches = current && strcmp(current, name) == 0;
    case_is_known |= matches;
    return matches;
}

int test_node_of(int rank)
{
    char *rest = getenv("TEST_NODES");
    CHECK(rest, "start this program through launch.py");
    long node = 0;
    for (int i = 0; i <= rank; i++)
        node = strtol(rest, &rest, 10);
    return (int)node;
}

int test_node_count(void)
{
    int count = 0;
    for (int rank = 0; rank < world_size; rank++)
        count += test_node_of(rank) == count;
    return count;
}

void test_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void test_fail(const char *file, int line, const char *condition, const char *format, ...)
{
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: rank %d of %d: not %s: %s%s%s\n", file, line, world_rank, world_size,
            condition, cause, *context ? "; in " : "", context);
    /* The launcher then ends the other ranks. MPI_Abort may lose the message. */
    _exit(EXIT_FAILURE);
}

void test_check_equal(const char *file, int line, const char *condition, long long actual,
                      long long expected)
{
    if (actual != expected)
        test_fail(file, line, condition, "%lld instead of %lld", actual, expected);
}
