/* The columns of the OSU benchmarks come first, in their order and widths, so that scripts written
 * for those read this table too. */
#include "output.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { FIRST_WIDTH = 10, FIELD_WIDTH = 20, NARROW_WIDTH = 12 };

/* The first line of the MPI's description, which may run to pages. */
static void print_mpi_name(void)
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
    putchar('\n');
    if (options->compare)
        puts("# Latency: each call's slowest rank, median of interleaved batches");
}

void print_header(const struct options *options, const struct workload *work)
{
    printf("# coll %s Latency Test v%s\n", options->operation->title, coll_version());
    print_mpi_name();
    print_conditions(options, work);

    printf("%-*s%*s", FIRST_WIDTH, "# Size", FIELD_WIDTH, "Avg Latency(us)");
    if (options->full)
        printf("%*s%*s%*s", FIELD_WIDTH, "Min Latency(us)", FIELD_WIDTH, "Max Latency(us)",
               NARROW_WIDTH, "Iterations");
    if (options->validate)
        printf("%*s", FIELD_WIDTH, "Validation");
    if (options->compare)
        printf("%*s%*s  %s", FIELD_WIDTH, "MPI Latency(us)", NARROW_WIDTH, "Speed-up", "Algorithm");
    putchar('\n');
    fflush(stdout);
}

static void print_microseconds(double seconds)
{
    printf("%*.2f", FIELD_WIDTH, 1e6 * seconds);
}

void print_row(const struct options *options, const struct measurement *measurement)
{
    const struct latency *coll = &measurement->coll, *mpi = &measurement->mpi;
    printf("%-*" PRId64, FIRST_WIDTH, measurement->bytes);
    print_microseconds(coll->typical);
    if (options->full) {
        print_microseconds(coll->min);
        print_microseconds(coll->max);
        printf("%*" PRId64, NARROW_WIDTH, measurement->iterations);
    }
    if (options->validate)
        printf("%*s", FIELD_WIDTH, measurement->wrong ? "Fail" : "Pass");
    if (options->compare) {
        print_microseconds(mpi->typical);
        if (coll->typical > 0)
            printf("%*.2f", NARROW_WIDTH, mpi->typical / coll->typical);
        else
            printf("%*s", NARROW_WIDTH, "-");
        printf("  %s", measurement->algorithm[0] ? measurement->algorithm : "-");
    }
    putchar('\n');
    fflush(stdout);
}
