/* What every MPI test needs: a beginning, an end, and checks that say where and why they failed. */
#ifndef COLL_TESTS_MPI_TEST_H
#define COLL_TESTS_MPI_TEST_H

#include <mpi.h>
#include <stdbool.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

extern int world_rank, world_size;

/* Initialises MPI. `threads` is a level such as MPI_THREAD_SINGLE. */
void test_begin(int threads);
/* Finalises MPI, and returns main's result. A rank that exits any other way fails the test. */
int test_end(void);

/* Whether this launch is for that one of the test's CASES. A case never asked for fails. */
bool test_case_is(const char *name);
/* The node that the test's layout puts a rank of the world on, and how many nodes there are. */
int test_node_of(int rank);
int test_node_count(void);

/* Says what this thread is doing, for the message of any check that fails from now on. */
__attribute__((format(printf, 1, 2))) void test_context(const char *format, ...);

/* Ends the job unless the condition holds. A printf format and its arguments give the cause. */
#define CHECK(condition, ...) \
    ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, #condition, __VA_ARGS__))

#define CHECK_EQUAL(actual, expected) \
    test_check_equal(__FILE__, __LINE__, #actual " == " #expected, actual, expected)

__attribute__((format(printf, 4, 5))) _Noreturn void
test_fail(const char *file, int line, const char *condition, const char *format, ...);
void test_check_equal(const char *file, int line, const char *condition, long long actual,
                      long long expected);

#endif
