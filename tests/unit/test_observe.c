/* The files that ranks write together, their text, and the comparison's verdicts. */
#include "observe/format.h"
#include "observe/joint_file.h"
#include "observe/samples.h"
#include "observe/tally.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char path[] = "/tmp/coll-joint-XXXXXX";

static void make_file(void)
{
    cr_assert_eq(close(mkstemp(path)), 0);
}

static void remove_file(void)
{
    unlink(path);
}

TestSuite(joint_file, .init = make_file, .fini = remove_file);

static void write_text(FILE *file, const char *head, const void *text)
{
    fprintf(file, "%c%s", head[0], (const char *)text);
}

static coll_status add(const char *head, const char *text, int patience_ms)
{
    return joint_file_add(path, (struct contribution){head, write_text, text}, patience_ms);
}

static const char *contents(void)
{
    static char text[1 << 20];
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

Test(joint_file, keeps_the_first_head)
{
    cr_assert_eq(add("A[", "1", 0), COLL_OK);
    cr_assert_eq(add("B[", "2", 0), COLL_OK);
    cr_assert_str_eq(contents(), "A[\nA1,\nA2\n]}\n");
}

Test(joint_file, keeps_concurrent_writers_apart)
{
    enum { WRITERS = 8, BYTES = 50000 };
    static char text[BYTES + 1];
    for (int writer = 0; writer < WRITERS; writer++)
        if (fork() == 0)
            _exit((int)add("A[", memset(text, 'a' + writer, BYTES), 100000));
    for (int writer = 0, status = 1; writer < WRITERS; writer++)
        cr_assert(wait(&status) > 0 && status == 0);
    const char *all = contents();
    cr_assert_eq(strlen(all), WRITERS * (BYTES + strlen("A,\n")) + strlen("A[\n]}"));
    for (int writer = 0; writer < WRITERS; writer++) {
        const char letter[] = {(char)('a' + writer), '\0'};
        cr_assert_eq(strspn(strstr(all, letter), letter), BYTES);
    }
}

Test(joint_file, gives_up_on_a_lock_that_stays)
{
    const int holder = open(path, O_RDWR);
    cr_assert_eq(fcntl(holder, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    cr_assert_eq(add("A[", "1", 30), COLL_ERR_FILE);
    cr_assert_not_null(strstr(coll_last_error(), "keeps it locked"));
    cr_assert_str_eq(contents(), "");
    close(holder);
}

Test(joint_file, adds_nothing_to_an_incomplete_file)
{
    cr_assert_eq(add("A[", "123456", 0), COLL_OK);
    cr_assert_eq(truncate(path, 7), 0);
    cr_assert_eq(add("A[", "7", 0), COLL_ERR_FILE);
    cr_assert_str_eq(contents(), "A[\nA123");
}

Test(joint_file, stays_whole_when_there_is_no_more_space)
{
    cr_assert_eq(add("A[", "1", 0), COLL_OK);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, before.rlim_max}), 0);
    const coll_status status = add("A[", "more than there is room for", 0);
    setrlimit(RLIMIT_FSIZE, &before);
    cr_assert_eq(status, COLL_ERR_FILE);
    cr_assert_str_eq(contents(), "A[\nA1\n]}\n");
}

Test(format, any_bytes_make_a_json_string)
{
    static const char *const cases[][2] = {
        {NULL, "null"},
        {"a\"\\\n", "\"a\\u0022\\u005c\\u000a\""},
        {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x99\x82", "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x99\x82\""},
        {"\xe2\x82", "\"\\ufffd\\ufffd\""},                       /* cut short */
        {"\xc0\xaf", "\"\\ufffd\\ufffd\""},                       /* overlong */
        {"\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\""},            /* a surrogate */
        {"\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""}, /* beyond Unicode */
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[64] = "";
        FILE *file = fmemopen(text, sizeof text, "w");
        json_write_text(file, cases[i][0]);
        fclose(file);
        cr_expect_str_eq(text, cases[i][1]);
    }
}

Test(format, numbers_keep_their_places)
{
    cr_expect(!strcmp(format_fixed(-5, 3).text, "-0.005"));
    cr_expect(!strcmp(format_fixed(1000000001, 9).text, "1.000000001"));
    cr_expect(!strcmp(format_rounded(1.996, 2).text, "2.00"));
}

Test(tally, ranges_hold_every_size)
{
    for (int range = 0; range < SIZE_RANGES; range++) {
        cr_expect_eq(size_range(range_least(range)), range);
        cr_expect_eq(size_range(range_most(range)), range);
    }
    cr_expect_eq(range_most(SIZE_RANGES - 1), INT64_MAX);
}

static struct finding compare(int range, int samples, int64_t coll, int64_t outlier, int64_t mpi)
{
    for (int i = -WARM_UP_CALLS; i < samples; i++) {
        samples_add(COLL_OP_BCAST, range, SIDE_COLL, i < 0 ? 1000000 : i == 0 ? outlier : coll);
        samples_add(COLL_OP_BCAST, range, SIDE_MPI, mpi);
    }
    struct finding finding = {.range = -1};
    for (int cursor = 0; finding.range != range;)
        cr_assert(samples_next(&cursor, &finding));
    return finding;
}

Test(samples, verdicts_need_evidence)
{
    cr_expect_eq(compare(1, FEWEST_SAMPLES - 1, 100, 100, 900).verdict, VERDICT_TOO_FEW);
    cr_expect_eq(compare(2, FEWEST_SAMPLES, 100, 100, 900).verdict, VERDICT_FASTER);
    const struct finding slower = compare(3, FEWEST_SAMPLES, 400, 400, 100);
    cr_expect(slower.verdict == VERDICT_SLOWER && slower.gain == 0.25);
    /* One call that lost its core doubles the mean, but proves nothing. */
    cr_expect_eq(compare(4, 100, 100, 10100, 100).verdict, VERDICT_UNCLEAR);
}
