/* The report as tables for people. Scripts rely on the order of the first five columns. */
#include "observe/writers.h"

#include "base/error_output.h"
#include "base/text.h"
#include "observe/format.h"
#include "observe/samples.h"
#include "observe/summary.h"
#include "observe/tally.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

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
    error_output_await_reader(MOST_MS);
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

static struct quantity_text format_percent(double share)
{
    struct quantity_text text = format_rounded(100 * share, share < 0.01 ? 2 : 1);
    text_append(text.text, sizeof text.text, "%%");
    return text;
}

static struct quantity_text format_duration(double nanoseconds)
{
    struct quantity_text text = format_rounded(nanoseconds / 1e9, nanoseconds < 1e7 ? 6 : 3);
    text_append(text.text, sizeof text.text, " s");
    return text;
}

static void print_figure(const struct summary *summary, int figure, const char *name,
                         const char *remark)
{
    struct quantity_text (*format)(double) =
        figure == FIGURE_RUN ? format_duration : format_percent;
    char spread[LONGEST_LINE] = "";
    if (summary->ranks > 1)
        text_append(spread, sizeof spread, " (%s to %s)", format(summary->least[figure]).text,
                    format(summary->most[figure]).text);
    print_line("%-16s %s%s%s", name, format(summary->sum[figure] / summary->ranks).text, spread,
               remark);
}

/* So that no call which any rank has made is rounded away. */
static int64_t mean_count(const struct summary *summary, int figure)
{
    return ceil_div((int64_t)summary->sum[figure], summary->ranks);
}

static void print_summary(const struct process *process)
{
    const struct summary summary = summary_to_print();
    char remark[LONGEST_LINE];
    int64_t left = 0;
    for (int reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        left += mean_count(&summary, FIGURE_CALLS + reason);
    snprintf(remark, sizeof remark,
             summary.ranks > 1 ? ", as the mean (least to most) of %d ranks" : ", on rank 0 of %d",
             process->ranks);
    print_figure(&summary, FIGURE_RUN, COLL_SIMULATED ? "simulated time:" : "run time:", remark);
    snprintf(remark, sizeof remark, ", in %" PRId64 " calls", mean_count(&summary, FIGURE_CALLS));
    print_figure(&summary, FIGURE_SHARE_OF_COLL, "run by coll:", remark);
    snprintf(remark, sizeof remark, ", in %" PRId64 " calls", left);
    print_figure(&summary, FIGURE_SHARE_OF_MPI, "left to the MPI:", remark);
    for (int reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        if (mean_count(&summary, FIGURE_CALLS + reason))
            print_line("  of which:      %s, in %" PRId64 " calls: %s",
                       format_percent(summary.sum[FIGURE_SHARES + reason] / summary.ranks).text,
                       mean_count(&summary, FIGURE_CALLS + reason), reason_text(reason)->phrase);
    snprintf(remark, sizeof remark, ", to load coll and for %" PRId64 " communicator%s",
             mean_count(&summary, FIGURE_COMMUNICATORS),
             mean_count(&summary, FIGURE_COMMUNICATORS) == 1 ? "" : "s");
    print_figure(&summary, FIGURE_SHARE_OF_SET_UP, "set-up:", remark);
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

static void print_verdict(void)
{
    const struct balance balance = summary_balance();
    const double net = balance.saved - balance.cost;
    if (balance.calls)
        print_line("COLL_COMPARE: coll %s %s in the %" PRId64
                   " calls of rows with enough samples, and its set-up costs %s",
                   balance.saved < 0 ? "loses" : "saves",
                   format_duration(balance.saved < 0 ? -balance.saved : balance.saved).text,
                   balance.calls, format_duration(balance.cost).text);
    else
        print_line("COLL_COMPARE: too few calls to tell: a row needs %d samples on each side; "
                   "set-up costs %s of the run",
                   FEWEST_SAMPLES, format_percent(share_of_run(&balance, balance.cost)).text);
    if (balance.calls)
        print_line("COLL_COMPARE: %s: coll makes the whole run %s %s, give or take %s",
                   net > balance.margin    ? "faster"
                   : net < -balance.margin ? "slower"
                                           : "no clear difference",
                   format_percent(share_of_run(&balance, net < 0 ? -net : net)).text,
                   net < 0 ? "longer" : "shorter",
                   format_percent(share_of_run(&balance, balance.margin)).text);
}

static void print_comparison(int rank)
{
    print_line("COLL_COMPARE: the slowest rank's mean time, with all ranks starting together");
    print_line("%4s  %-9s  %-15s %12s %12s %10s %10s %7s  %-13s %s", "rank", "operation", "size",
               "coll samples", "MPI samples", "coll us", "MPI us", "gain", "95% interval",
               "verdict");
    struct finding finding;
    for (int cursor = 0; samples_next(&cursor, &finding);)
        print_finding(rank, &finding);
    print_verdict();
}

void report_print(const struct process *process)
{
    if (process->rank == 0)
        print_summary(process);
    print_calls(process->rank);
    if (process->compared)
        print_comparison(process->rank);
    print_page();
}
