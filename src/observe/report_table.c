/* The report as tables for people. Scripts rely on the order of the first five columns. */
#include "observe/writers.h"

#include "base/text.h"
#include "observe/format.h"
#include "observe/samples.h"
#include "observe/tally.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>

enum { LONGEST_LINE = 255 };

static char page[PIPE_BUF];

static void print_page(void)
{
    fputs(page, stderr);
    fflush(stderr);
    page[0] = '\0';
}

/* A launcher passes on what it finds in a rank's pipe in pieces, and would cut a line in two
 * between other ranks' if it found more than a page. */
static void let_launcher_read(void)
{
    enum { MOST_MS = 200 };
    int unread = 0;
    for (int ms = 0; ms < MOST_MS && ioctl(fileno(stderr), FIONREAD, &unread) == 0 && unread > 0;
         ms++)
        poll(NULL, 0, 1);
}

__attribute__((format(printf, 1, 2))) static void print_line(const char *format, ...)
{
    char line[LONGEST_LINE + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    int length = (int)strlen(line);
    while (length > 0 && line[length - 1] == ' ')
        length--;
    if (strlen(page) + length + sizeof "coll: \n" > sizeof page) {
        print_page();
        let_launcher_read();
    }
    text_append(page, sizeof page, "coll: %.*s\n", length, line);
}

static struct quantity_text format_range(int range)
{
    struct quantity_text result = format_quantity(range_least(range), QUANTITY_BYTES);
    if (range > 0 && range + 1 < SIZE_RANGES)
        text_append(result.text, sizeof result.text, "..<%s",
                    format_quantity(range_least(range + 1), QUANTITY_BYTES).text);
    return result;
}

static struct quantity_text format_seconds(int64_t nanoseconds)
{
    return format_fixed((nanoseconds + 500) / 1000, 6);
}

static struct quantity_text format_microseconds(double nanoseconds)
{
    return format_rounded(nanoseconds / 1000, 2);
}

static void print_row(int rank, const char *operation, const char *algorithm, const char *sizes,
                      struct amounts sum, const char *note)
{
    print_line("%4d  %-9s  %-17s %9" PRId64 " %14" PRId64 "  %-15s %11s %10s  %s", rank, operation,
               algorithm ? algorithm : "-", sum.calls, sum.bytes, sizes,
               format_seconds(sum.nanoseconds).text,
               format_microseconds((double)sum.nanoseconds / (double)max64(1, sum.calls)).text,
               note);
}

static void print_calls(int rank)
{
    print_line("%4s  %-9s  %-17s %9s %14s  %-15s %11s %10s  %s", "rank", "operation", "algorithm",
               "calls", "bytes", "size", "seconds", "us/call", "note");
    struct amounts total = {0, 0, 0};
    struct row row;
    for (int cursor = 0; tally_next(&cursor, &row);) {
        char note[LONGEST_LINE] = "";
        text_append(note, sizeof note, "%s%s%s", row.key.is_request ? "nonblocking" : "",
                    row.key.is_request && row.key.reason ? "; " : "",
                    reason_text(row.key.reason)->phrase);
        print_row(rank, coll_op_name(row.key.op), row_algorithm(&row.key),
                  format_range(row.key.range).text, row.sum, note);
        if (!row.key.is_request)
            total = (struct amounts){total.calls + row.sum.calls, total.bytes + row.sum.bytes,
                                     total.nanoseconds + row.sum.nanoseconds};
    }
    print_row(rank, "total", NULL, "-", total,
              COLL_SIMULATED ? "blocking calls; all times are simulated" : "blocking calls");
    if (tally_set_up().calls)
        print_row(rank, "set-up", NULL, "-", tally_set_up(), "of communicators");
}

static void print_finding(int rank, const struct finding *finding)
{
    static const char *const verdicts[] = {[VERDICT_TOO_FEW] = "too few samples",
                                           [VERDICT_UNCLEAR] = "no clear difference",
                                           [VERDICT_FASTER] = "coll is faster",
                                           [VERDICT_SLOWER] = "coll is slower"};
    struct quantity_text means[SIDES] = {{"-"}, {"-"}}, gain = {"-"};
    char interval[2 * sizeof gain] = "-";
    for (int side = 0; side < SIDES; side++)
        if (finding->samples[side])
            means[side] = format_microseconds(finding->mean[side]);
    if (finding->verdict != VERDICT_TOO_FEW) {
        gain = format_rounded(finding->gain, 2);
        snprintf(interval, sizeof interval, "%s-%s", format_rounded(finding->least_gain, 2).text,
                 format_rounded(finding->most_gain, 2).text);
    }
    print_line("%4d  %-9s  %-15s %12" PRId64 " %12" PRId64 " %10s %10s %7s  %-13s %s", rank,
               coll_op_name(finding->op), format_range(finding->range).text,
               finding->samples[SIDE_COLL], finding->samples[SIDE_MPI], means[SIDE_COLL].text,
               means[SIDE_MPI].text, gain.text, interval, verdicts[finding->verdict]);
}

static void print_comparison(int rank)
{
    print_line("COLL_COMPARE: the slowest rank's mean time, with all ranks starting together");
    print_line("%4s  %-9s  %-15s %12s %12s %10s %10s %7s  %-13s %s", "rank", "operation", "size",
               "coll samples", "MPI samples", "coll us", "MPI us", "gain", "95% interval",
               "verdict");
    int64_t calls = 0;
    double nanoseconds[SIDES] = {0, 0};
    struct finding finding;
    for (int cursor = 0; samples_next(&cursor, &finding);) {
        print_finding(rank, &finding);
        if (finding.verdict == VERDICT_TOO_FEW)
            continue;
        const int64_t samples = finding.samples[SIDE_COLL] + finding.samples[SIDE_MPI];
        calls += samples;
        for (int side = 0; side < SIDES; side++)
            nanoseconds[side] += (double)samples * finding.mean[side];
    }
    if (calls)
        print_line("COLL_COMPARE: the %" PRId64 " calls in rows with enough samples would take "
                   "%s s with coll, and %s s with the MPI",
                   calls, format_seconds((int64_t)nanoseconds[SIDE_COLL]).text,
                   format_seconds((int64_t)nanoseconds[SIDE_MPI]).text);
    else
        print_line("COLL_COMPARE: too few calls to tell: a row needs %d samples on each side",
                   FEWEST_SAMPLES);
}

void report_print(const struct process *process)
{
    print_calls(process->rank);
    if (process->compared)
        print_comparison(process->rank);
    print_page();
}
