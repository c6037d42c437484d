#include "output.h"

#include "device.h"
#include "plain_nccl.h"
#include "table.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

const char *mpi_name(void)
{
    static char name[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    PMPI_Get_library_version(name, &length);
    char *end = name;
    for (const char *c = name; *c && *c != '\n' && *c != ','; c++)
        if (!isblank((unsigned char)c[0]))
            *end++ = *c;
        else if (!isblank((unsigned char)c[1]))
            *end++ = ' ';
    *end = '\0';
    return name;
}

struct document describe_job(const struct options *options, const struct workload *work)
{
    struct document document = document_create(options->format);
    struct record *record = &document.conditions;
    add_text(record, "benchmark",
             options->floor     ? "floor"
             : options->overlap ? "overlap"
                                : "latency");
    add_text(record, "coll_version", coll_version());
    add_text(record, "mpi", mpi_name());
    add_flag(record, "simulated", COLL_SIMULATED);
    add_number(record, "ranks", work->ranks);
    add_number(record, "nodes", coll_comm_node_count(work->comm));
    add_text(record, "memory", memory_names[options->memory]);
    if (work->device)
        add_text(record, "gpu", work->device->name);
    if (work->nccl)
        add_number(record, "nccl_version", work->nccl->version);
    return document;
}

static void add_shape(struct record *record, unsigned features, const struct shape *shape)
{
    if (features & TAKES_GROUP) {
        add_number(record, "group_size", (double)shape->group_size);
        add_flag(record, "reuse_group", shape->reuse_group);
    }
    if (features & TAKES_DENSITY)
        add_number(record, "density", shape->density);
    if (features & TAKES_SIZE_SKEW)
        add_number(record, "size_skew", shape->size_skew);
    add_number(record, "seed", (double)shape->seed);
}

struct output output_open(const struct options *options, const struct workload *work)
{
    struct output output = {options, describe_job(options, work)};
    struct record *record = &output.document.conditions;
    add_flag(record, "rewrite", options->rewrite);
    add_flag(record, "touch", options->touch);
    add_flag(record, "rotate_root", options->rotate_root);
    add_flag(record, "in_place", work->shape.in_place);
    if (options->operation->forms)
        add_text(record, "call", options->operation->forms[work->shape.form]);
    add_number(record, "arrival_skew_us", 1e-3 * (double)options->arrival_skew_ns);
    add_shape(record, options->operation->features, &work->shape);
    if (options->overlap)
        add_flag(record, "proxy", options->proxy);
    if (options->format == FORMAT_TABLE)
        print_header(options, work, mpi_name());
    return output;
}

enum { LATENCY_NAMES = 3 + PERCENTILES };
#define NAMES_OF(side)                                                                             \
    {                                                                                              \
        side "_us", side "_min_us", side "_max_us", side "_p50_us", side "_p90_us", side "_p99_us" \
    }

static void add_latency(struct record *record, const struct options *options, enum side side,
                        const struct latency *latency)
{
    static const char *const names[SIDES][LATENCY_NAMES] = {NAMES_OF("coll"), NAMES_OF("mpi"),
                                                            NAMES_OF("nccl")};
    const char *const *name = names[side];
    add_microseconds(record, *name++, latency->typical);
    add_microseconds(record, *name++, latency->min);
    add_microseconds(record, *name++, latency->max);
    for (int i = 0; options->percentiles && i < PERCENTILES; i++)
        add_microseconds(record, *name++, latency->percentiles[i]);
}

static void add_latencies(struct record *record, const struct options *options,
                          const struct measurement *measurement)
{
    const struct latency *latencies = measurement->latencies;
    add_latency(record, options, SIDE_COLL, &latencies[SIDE_COLL]);
    for (int side = SIDE_MPI; side < SIDES && side < measurement->sides; side++) {
        add_latency(record, options, side, &latencies[side]);
        add_number(record, side == SIDE_MPI ? "speed_up" : "nccl_speed_up",
                   latencies[side].typical / latencies[SIDE_COLL].typical);
    }
}

static void add_overlaps(struct record *record, const struct options *options,
                         const struct overlap *overlaps)
{
    add_microseconds(record, "coll_us", overlaps[SIDE_COLL].pure);
    add_microseconds(record, "overall_us", overlaps[SIDE_COLL].overall.typical);
    add_microseconds(record, "compute_us", overlaps[SIDE_COLL].slept);
    add_number(record, "overlap", overlaps[SIDE_COLL].hidden_share);
    if (options->compare) {
        add_microseconds(record, "mpi_us", overlaps[SIDE_MPI].pure);
        add_number(record, "mpi_overlap", overlaps[SIDE_MPI].hidden_share);
    }
}

void output_measurement(struct output *output, const struct measurement *measurement)
{
    const struct options *options = output->options;
    if (options->format == FORMAT_TABLE) {
        print_row(options, measurement);
        return;
    }
    struct record record = {0};
    add_text(&record, "operation", options->operation->name);
    add_number(&record, "bytes", (double)measurement->bytes);
    add_text(&record, "forced", measurement->forced ? measurement->forced : "auto");
    add_text(&record, "algorithm", measurement->algorithm);
    if (measurement->gpu_path)
        add_text(&record, "gpu_path", measurement->gpu_path);
    add_number(&record, "iterations", (double)measurement->iterations);
    if (options->overlap)
        add_overlaps(&record, options, measurement->overlaps);
    else
        add_latencies(&record, options, measurement);
    if (options->validate)
        add_flag(&record, "valid", !measurement->wrong);
    document_print_result(&output->document, &record);
}

int complain(int rank, int exit_status, const char *format, ...)
{
    if (rank == 0) {
        char text[1024];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        fprintf(stderr, "coll-bench: %s\n", text);
    }
    return exit_status;
}
