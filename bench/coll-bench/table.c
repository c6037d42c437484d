/* The columns of the OSU benchmarks come first, in their order and widths, so that scripts written
 * for those read this table too. */
#include "table.h"

#include "device.h"
#include "plain_nccl.h"

#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

enum { FIRST_WIDTH = 10, FIELD_WIDTH = 20, NARROW_WIDTH = 12, NAME_WIDTH = 18 };

static void print_conditions(const struct options *options, const struct workload *work)
{
    printf("# Ranks: %d, nodes: %d, buffers: %s", work->ranks, coll_comm_node_count(work->comm),
           options->rewrite ? "rewritten" : "unchanged");
    if (options->touch)
        fputs(" and read on the clock", stdout);
    if (work->shape.in_place)
        fputs(", in place", stdout);
    if (options->arrival_skew_ns)
        printf(", arrival skew: %s",
               format_quantity(1000 * options->arrival_skew_ns, QUANTITY_TIME).text);
    if (options->operation->has_root)
        printf(", root: %s", options->rotate_root ? "rotating" : "0");
    if (options->algorithm)
        printf(", algorithm: %s", options->algorithm);
    if (options->overlap)
        printf(", proxy thread: %s", options->proxy ? "on" : "off");
    putchar('\n');
    if (options->operation->print_shape)
        options->operation->print_shape(work);
}

static void print_sides(const struct options *options, const struct workload *work)
{
    if (work->memory == MEMORY_COLL_ALLOC)
        printf("# Buffers from coll_alloc%s\n", options->compare ? "; the MPI's are ordinary" : "");
    if (work->device)
        printf("# Buffers on a GPU; rank 0's is %s\n", work->device->name);
    if (work->nccl)
        printf("# NCCL side: version %d, until its stream is idle\n", work->nccl->version);
    if (options->compare && work->device)
        printf("# MPI side: copy to the host + %s + copy back\n",
               options->operation->mpi_calls(work));
    else if (options->compare)
        printf("# MPI side: %s\n", options->overlap ? "the nonblocking call + MPI_Wait"
                                                    : options->operation->mpi_calls(work));
    if (options->overlap)
        puts("# Overall = start + sleep + wait; Compute is the sleep");
    else if (options->compare)
        printf("# Latency: %s, median of interleaved batches\n",
               options->arrival_skew_ns ? "from the last arrival to the last departure"
                                        : "each call's slowest rank");
}

static void print_percentile_headings(const struct options *options, const char *side)
{
    for (int i = 0; options->percentiles && i < PERCENTILES; i++) {
        char heading[FIELD_WIDTH + 1];
        snprintf(heading, sizeof heading, "%sP%d %sLat(us)", side, percents[i],
                 *side ? "" : "Tail ");
        printf("%*s", FIELD_WIDTH, heading);
    }
}

static bool names_algorithm(const struct options *options)
{
    return options->compare || options->all_algorithms;
}

static void print_headings(const struct options *options, const struct workload *work)
{
    printf("%-*s", FIRST_WIDTH, "# Size");
    if (options->overlap)
        printf("%*s%*s%*s%*s", FIELD_WIDTH, "Overall(us)", FIELD_WIDTH, "Compute(us)", FIELD_WIDTH,
               "Pure Comm.(us)", FIELD_WIDTH, "Overlap(%)");
    else
        printf("%*s", FIELD_WIDTH, "Avg Latency(us)");
    if (options->full)
        printf("%*s%*s%*s", FIELD_WIDTH, options->overlap ? "Min Overall(us)" : "Min Latency(us)",
               FIELD_WIDTH, options->overlap ? "Max Overall(us)" : "Max Latency(us)", NARROW_WIDTH,
               "Iterations");
    if (options->validate)
        printf("%*s", FIELD_WIDTH, "Validation");
    print_percentile_headings(options, "");
    if (options->compare && options->overlap)
        printf("%*s%*s", FIELD_WIDTH, "MPI Pure Comm.(us)", FIELD_WIDTH, "MPI Overlap(%)");
    else if (options->compare)
        printf("%*s%*s", FIELD_WIDTH, "MPI Latency(us)", NARROW_WIDTH, "Speed-up");
    if (options->compare)
        print_percentile_headings(options, "MPI ");
    if (work->nccl) {
        printf("%*s%*s", FIELD_WIDTH, "NCCL Latency(us)", NARROW_WIDTH, "Over NCCL");
        print_percentile_headings(options, "NCCL ");
    }
    if (work->device)
        printf("%*s", NARROW_WIDTH, "GPU path");
    if (options->all_algorithms)
        printf("  %-*s", NAME_WIDTH, "Forced");
    puts(names_algorithm(options) ? "  Algorithm" : "");
}

void print_header(const struct options *options, const struct workload *work, const char *mpi)
{
    printf("# coll %s %s Test v%s\n", options->operation->title,
           options->overlap ? "Overlap" : "Latency", coll_version());
    printf("# MPI: %s\n", mpi);
    print_conditions(options, work);
    print_sides(options, work);
    print_headings(options, work);
    fflush(stdout);
}

static void print_microseconds(double seconds)
{
    printf("%*.2f", FIELD_WIDTH, 1e6 * seconds);
}

static void print_percentiles(const struct options *options, const struct latency *latency)
{
    for (int i = 0; options->percentiles && i < PERCENTILES; i++)
        print_microseconds(latency->percentiles[i]);
}

static void print_overlap(const struct overlap *overlap)
{
    print_microseconds(overlap->pure);
    printf("%*.2f", FIELD_WIDTH, 100 * overlap->hidden_share);
}

static void print_rival(const struct options *options, const struct latency *rival, double coll)
{
    print_microseconds(rival->typical);
    if (coll > 0)
        printf("%*.2f", NARROW_WIDTH, rival->typical / coll);
    else
        printf("%*s", NARROW_WIDTH, "-");
    print_percentiles(options, rival);
}

void print_row(const struct options *options, const struct measurement *measurement)
{
    const struct latency *coll = options->overlap ? &measurement->overlaps[SIDE_COLL].overall
                                                  : &measurement->latencies[SIDE_COLL];
    printf("%-*" PRId64, FIRST_WIDTH, measurement->bytes);
    print_microseconds(coll->typical);
    if (options->overlap) {
        print_microseconds(measurement->overlaps[SIDE_COLL].slept);
        print_overlap(&measurement->overlaps[SIDE_COLL]);
    }
    if (options->full) {
        print_microseconds(coll->min);
        print_microseconds(coll->max);
        printf("%*" PRId64, NARROW_WIDTH, measurement->iterations);
    }
    if (options->validate)
        printf("%*s", FIELD_WIDTH, measurement->wrong ? "Fail" : "Pass");
    print_percentiles(options, coll);
    for (int side = SIDE_MPI; side < measurement->sides; side++)
        if (options->overlap)
            print_overlap(&measurement->overlaps[side]);
        else
            print_rival(options, &measurement->latencies[side], coll->typical);
    if (measurement->gpu_path)
        printf("%*s", NARROW_WIDTH, measurement->gpu_path[0] ? measurement->gpu_path : "-");
    if (options->all_algorithms)
        printf("  %-*s", NAME_WIDTH, measurement->forced);
    if (names_algorithm(options))
        printf("  %s", measurement->algorithm[0] ? measurement->algorithm : "-");
    putchar('\n');
    fflush(stdout);
}
