/* The report as JSON: one element of "ranks" from each process. */
#include "observe/writers.h"

#include "observe/format.h"
#include "observe/joint_file.h"
#include "observe/samples.h"
#include "observe/summary.h"
#include "observe/tally.h"

#include <inttypes.h>

static void write_row_start(FILE *file, bool is_first, coll_op op, int range)
{
    fprintf(file,
            "%s\n  {\"operation\": \"%s\", \"least_size\": %" PRId64 ", \"most_size\": %" PRId64,
            is_first ? "" : ",", coll_op_name(op), range_least(range), range_most(range));
}

static void write_calls(FILE *file)
{
    struct row row;
    for (int cursor = 0, count = 0; tally_next(&cursor, &row); count++) {
        write_row_start(file, count == 0, row.key.op, row.key.range);
        fprintf(file, ", \"blocking\": %s, \"algorithm\": ", row.key.is_request ? "false" : "true");
        json_write_text(file, row_algorithm(&row.key));
        fputs(", \"reason\": ", file);
        json_write_text(file, reason_text(row.key.reason)->key);
        fprintf(file, ", \"calls\": %" PRId64 ", \"bytes\": %" PRId64 ", \"seconds\": %s}",
                row.sum.calls, row.sum.bytes, format_fixed(row.sum.nanoseconds, 9).text);
    }
}

static void write_number(FILE *file, const char *name, bool is_known, double value, int places)
{
    fprintf(file, ", \"%s\": %s", name, is_known ? format_rounded(value, places).text : "null");
}

static void write_findings(FILE *file)
{
    static const char *const verdicts[] = {[VERDICT_TOO_FEW] = "too-few",
                                           [VERDICT_UNCLEAR] = "unclear",
                                           [VERDICT_FASTER] = "faster",
                                           [VERDICT_SLOWER] = "slower"};
    struct finding finding;
    for (int cursor = 0, count = 0; samples_next(&cursor, &finding); count++) {
        const bool has_gain = finding.verdict != VERDICT_TOO_FEW;
        const int64_t *samples = finding.samples;
        write_row_start(file, count == 0, finding.op, finding.range);
        fprintf(file, ", \"coll_samples\": %" PRId64 ", \"mpi_samples\": %" PRId64,
                samples[SIDE_COLL], samples[SIDE_MPI]);
        write_number(file, "coll_seconds", samples[SIDE_COLL], finding.mean[SIDE_COLL] / 1e9, 9);
        write_number(file, "mpi_seconds", samples[SIDE_MPI], finding.mean[SIDE_MPI] / 1e9, 9);
        write_number(file, "gain", has_gain, finding.gain, 4);
        write_number(file, "least_gain", has_gain, finding.least_gain, 4);
        write_number(file, "most_gain", has_gain, finding.most_gain, 4);
        fprintf(file, ", \"verdict\": \"%s\"}", verdicts[finding.verdict]);
    }
}

static void write_rank(FILE *file, const char *head, const void *context)
{
    (void)head;
    const struct process *process = context;
    fprintf(file, "{\"rank\": %d, \"job_size\": %d, \"host\": ", process->rank, process->ranks);
    json_write_text(file, process->host);
    fputs(", \"program\": ", file);
    json_write_text(file, process->program);
    fprintf(file, ",\n \"set_up\": {\"communicators\": %" PRId64 ", \"seconds\": %s},\n",
            tally_set_up().calls, format_fixed(tally_set_up().nanoseconds, 9).text);
    const struct balance balance = summary_balance();
    fprintf(file, " \"run_seconds\": %s", format_rounded(balance.run / 1e9, 9).text);
    write_number(file, "loading_seconds", true, (double)summary_loading_time() / 1e9, 9);
    write_number(file, "saved_share", process->compared,
                 share_of_run(&balance, balance.saved - balance.cost), 6);
    fputs(",\n \"calls\": [", file);
    write_calls(file);
    fputs("],\n \"comparison\": [", file);
    write_findings(file);
    fputs("]}", file);
}

coll_status report_write(const char *path, const struct process *process)
{
    char head[128];
    snprintf(head, sizeof head,
             "{\"format\": \"coll-report\", \"version\": 1, \"simulated\": %s, \"ranks\": [",
             COLL_SIMULATED ? "true" : "false");
    return joint_file_add(path, (struct contribution){head, write_rank, process}, LOCK_PATIENCE_MS);
}
