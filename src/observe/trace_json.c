/* The trace in Chrome's Trace Event Format, with a process for each rank. */
#include "observe/writers.h"

#include "base/arith.h"
#include "base/error.h"
#include "observe/clock.h"
#include "observe/format.h"
#include "observe/joint_file.h"
#include "observe/trace_buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ORIGIN_KEY "\"origin_unix_seconds\": "
#define SECONDS_PER_DAY INT64_C(86400)

static const char *const categories[SPAN_KINDS] = {
    [SPAN_CALL] = "call",       [SPAN_COPY] = "copy",   [SPAN_WAIT] = "wait",
    [SPAN_REQUEST] = "request", [SPAN_ROUND] = "round", [SPAN_GPU] = "gpu"};

struct writer {
    FILE *file;
    int rank;
    int64_t shift; /* from clock_now to the file's time */
};

/* Leaves the event's object open. */
static void begin_event(const struct writer *writer, char phase, const char *category,
                        const char *name, int thread, int64_t time)
{
    fprintf(writer->file, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"name\":", phase, category);
    json_write_text(writer->file, name);
    fprintf(writer->file, ",\"pid\":%d,\"tid\":%d,\"ts\":%s", writer->rank, thread,
            format_fixed(time + writer->shift, 3).text);
}

static void write_arguments(FILE *file, const struct trace_span *span)
{
    if (span->kind == SPAN_WAIT)
        return;
    fprintf(file, ",\"args\":{\"%s\":%" PRId64, span->kind == SPAN_ROUND ? "round" : "bytes",
            span->amount);
    if (span->algorithm)
        fprintf(file, ",\"algorithm\":\"%s\"", span->algorithm);
    if (span->reason)
        fprintf(file, ",\"reason\":\"%s\"", span->reason);
    fputc('}', file);
}

/* A thread's complete events must nest, so spans that may overlap are asynchronous pairs. */
static void write_span(const struct writer *writer, const struct trace_span *span, int thread,
                       int64_t id)
{
    const bool nests = span->kind < SPAN_REQUEST;
    FILE *file = writer->file;
    begin_event(writer, nests ? 'X' : 'b', categories[span->kind], span->name, thread, span->start);
    write_arguments(file, span);
    if (nests) {
        fprintf(file, ",\"dur\":%s}", format_fixed(span->end - span->start, 3).text);
        return;
    }
    fprintf(file, ",\"id2\":{\"local\":\"%" PRIx64 "\"}}", id);
    begin_event(writer, 'e', categories[span->kind], span->name, thread, span->end);
    fprintf(file, ",\"id2\":{\"local\":\"%" PRIx64 "\"}}", id);
}

static void write_process(FILE *file, const struct process *process)
{
    const struct clock_correction clock = clock_correction();
    fprintf(
        file,
        "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%d,\"args\":{\"sort_index\":%d}},"
        "\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank %d%s\","
        "\"job_size\":%d,\"clock_aligned_ranks\":%" PRId64 ",\"clock_uncertainty_us\":%s,"
        "\"host\":",
        process->rank, process->rank, process->rank, process->rank,
        COLL_SIMULATED ? " (simulated)" : "", process->ranks, clock.ranks,
        clock.ranks ? format_fixed(clock.uncertainty, 3).text : "null");
    json_write_text(file, process->host);
    fputs(",\"program\":", file);
    json_write_text(file, process->program);
    fputs("}}", file);
}

static void write_drops(const struct writer *writer, const struct trace_buffer *buffer)
{
    begin_event(writer, 'i', "dropped", "buffer full: later spans are dropped", 1,
                buffer->first_drop);
    fprintf(writer->file, ",\"s\":\"p\",\"args\":{\"kept\":%" PRId64 ",\"until_us\":%s",
            buffer->capacity, format_fixed(buffer->last_drop + writer->shift, 3).text);
    for (int kind = 0; kind < SPAN_KINDS; kind++)
        fprintf(writer->file, ",\"%s\":%" PRId64, categories[kind], buffer->dropped[kind]);
    fputs("}}", writer->file);
}

static void write_rank(FILE *file, const char *head, const void *context)
{
    const struct process *process = context;
    const struct trace_buffer *buffer = trace_buffer();
    const char *key = strstr(head, ORIGIN_KEY);
    const int64_t origin = key ? strtoll(key + strlen(ORIGIN_KEY), NULL, 10) : 0;
    const struct writer writer = {file, process->rank,
                                  buffer->to_time_of_day + clock_correction().add -
                                      origin * NS_PER_SECOND};
    write_process(file, process);
    const int64_t kept = min64(buffer->offered, buffer->capacity);
    for (int64_t i = 0; i < kept; i++) {
        const int thread = buffer->entries[i].thread;
        if (thread)
            write_span(&writer, &buffer->entries[i].span, thread, i + 1);
    }
    if (buffer->offered > buffer->capacity)
        write_drops(&writer, buffer);
}

/* Readers hold microseconds in a double, which would lose the nanoseconds of a time since 1970, and
 * take no negative time, though other ranks may have begun long before this one. */
static int64_t choose_origin(void)
{
    enum { DAYS_BACK = 7 };
    const struct trace_buffer *buffer = trace_buffer();
    const int64_t began =
        buffer->entries[0].span.start + buffer->to_time_of_day + clock_correction().add;
    return max64(0, began / NS_PER_SECOND / SECONDS_PER_DAY - DAYS_BACK) * SECONDS_PER_DAY;
}

coll_status trace_write(const char *path, const struct process *process)
{
    const struct trace_buffer *buffer = trace_buffer();
    if (buffer->offered > buffer->capacity)
        warn_once(process->rank == 0,
                  "COLL_TRACE: rank 0 kept its first %" PRId64 " spans and dropped %" PRId64
                  "; COLL_TRACE_LIMIT raises the limit",
                  buffer->capacity, buffer->offered - buffer->capacity);
    /* No displayTimeUnit: some releases of Perfetto take it for the unit of the times. */
    char head[192];
    snprintf(head, sizeof head,
             "{\"otherData\": {\"format\": \"coll-trace\", \"version\": 1, \"simulated\": "
             "%s, " ORIGIN_KEY "%" PRId64 "}, \"traceEvents\": [",
             COLL_SIMULATED ? "true" : "false", choose_origin());
    return joint_file_add(path, (struct contribution){head, write_rank, process}, LOCK_PATIENCE_MS);
}
