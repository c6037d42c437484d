/* What coll must have printed once the job is over, which launch.py then checks. Right results
 * alone would not show that coll, and not the MPI, ran an intercepted call. */
#ifndef COLL_TESTS_MPI_EXPECT_H
#define COLL_TESTS_MPI_EXPECT_H

/* In place of an algorithm's name: all but "native" together. */
#define BY_COLL "coll"

/* Adds to the calls that this rank's COLL_REPORT must show: exactly the sum, or at least that.
 * The names must last until test_end. */
void expect_calls(const char *operation, const char *algorithm, int calls);
void expect_calls_at_least(const char *operation, const char *algorithm, int calls);

/* The job must print exactly one warning that contains `text`. Any other warning fails the test. */
void expect_warning(const char *text);

/* The last thing a rank does. test_end calls it. */
void expectations_print(void);

#endif
