/* The columns of the OSU benchmarks come first, in their order and widths, so that scripts written
 * for those read this table too. */
#include "output.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { FIRST_WIDTH = 10, FIELD_WIDTH = 20, NARROW_WIDTH = 12 };

/* The first line of the MPI's description, which may run to pages. */
void print_mpi_name(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    PMPI_Get_library_version(version, &length);
    fputs("# MPI: ", stdout);
    for (const char *c = version; *c && *c != '\n' && *c != ','; c++)
        if (!isblank((unsigned char)c[0]))
            putchar(*c);
        else if (!isblank((unsigned char)c[1]))
            putchar(' ');
    putchar('\n');
}

static void print_conditions(const struct options *options, const struct workload *work)
{
    printf("# Ranks: %d, nodes: %d, buffers: %s", work->ranks, coll_comm_node_count(work->comm),
           options->rewrite ? "rewritten" : "unchanged");
    if (options->operation->has_root)
        printf(", root: %s", options->rotate_root ? "rotating" : "0");
    if (options->algorithm)
        printf(", algorithm: %s", options->algorithm);
    if (options->overlap)
        printf(", proxy thread: %s", options->proxy ? "on" : "off");
    putchar('\n');
    if (options->operation->print_shape)
        options->operation->print_shape(work);
    if (options->compare)
        printf("# MPI side: %s\n", options->overlap ? "the nonblocking call + MPI_Wait"
                                                    : options->operation->mpi_calls(work));
    if (options->overlap)
        puts("# Overall = start + sleep + wait; Compute is the sleep");
    else if (options->compare)
        puts("# Latency: each call's slowest rank, median of interleaved batches");
}

static void print_headings(const struct options *options)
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
    if (options->compare && options->overlap)
        printf("%*s%*s", FIELD_WIDTH, "MPI Pure Comm.(us)", FIELD_WIDTH, "MPI Overlap(%)");
    else if (options->compare)
        printf("%*s%*s", FIELD_WIDTH, "MPI Latency(us)", NARROW_WIDTH, "Speed-up");
    puts(options->compare ? "  Algorithm" : "");
}

void print_header(const struct options *options, const struct workload *work)
{
    printf("# coll %s %s Test v%s\n", options->operation->title,
           options->overlap ? "Overlap" : "Latency", coll_version());
    print_mpi_name();
    print_conditions(options, work);
    print_headings(options);
    fflush(stdout);
}

static void print_microseconds(double seconds)
{
    printf("%*.2f", FIELD_WIDTH, 1e6 * seconds);
}

static void print_overlap(const struct overlap *overlap)
{
    print_microseconds(overlap->pure);
    printf("%*.2f", FIELD_WIDTH, 100 * overlap->hidden_share);
}

static void print_speed_up(const struct measurement *measurement)
{
    const double coll = measurement->coll.typical, mpi = measurement->mpi.typical;
    print_microseconds(mpi);
    if (coll > 0)
        printf("%*.2f", NARROW_WIDTH, mpi / coll);
    else
        printf("%*s", NARROW_WIDTH, "-");
}

void print_row(const struct options *options, const struct measurement *measurement)
{
    const struct latency *coll =
        options->overlap ? &measurement->coll_overlap.overall : &measurement->coll;
    printf("%-*" PRId64, FIRST_WIDTH, measurement->bytes);
    print_microseconds(coll->typical);
    if (options->overlap) {
        print_microseconds(measurement->coll_overlap.slept);
        print_overlap(&measurement->coll_overlap);
    }
    if (options->full) {
        print_microseconds(coll->min);
        print_microseconds(coll->max);
        printf("%*" PRId64, NARROW_WIDTH, measurement->iterations);
    }
    if (options->validate)
        printf("%*s", FIELD_WIDTH, measurement->wrong ? "Fail" : "Pass");
    if (options->compare) {
        if (options->overlap)
            print_overlap(&measurement->mpi_overlap);
        else
            print_speed_up(measurement);
        printf("  %s", measurement->algorithm[0] ? measurement->algorithm : "-");
    }
    putchar('\n');
    fflush(stdout);
}
