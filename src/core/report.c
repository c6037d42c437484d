#include "core/report.h"

#include "base/text.h"
#include "core/settings.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_ALGORITHMS = 32 };

static struct {
    _Atomic uint64_t calls, bytes;
} counts[OP_COUNT][MAX_ALGORITHMS];

static _Atomic int own_rank = -1;
static _Atomic pid_t own_process; /* so that a forked child stays silent */

bool report_begin(MPI_Comm comm)
{
    if (local_settings()->report == REPORT_NONE)
        return false;
    int has_world = 0, rank = 0;
    PMPI_Initialized(&has_world);
    PMPI_Comm_rank(has_world ? MPI_COMM_WORLD : comm, &rank);
    return report_begin_as(rank);
}

bool report_begin_as(int rank)
{
    if (local_settings()->report == REPORT_NONE)
        return false;
    int unknown = -1;
    if (atomic_compare_exchange_strong(&own_rank, &unknown, rank))
        own_process = COLL_SIMULATED ? 0 : getpid();
    return true;
}

void report_count(coll_op op, int algorithm, int64_t bytes)
{
    atomic_fetch_add_explicit(&counts[op][algorithm].calls, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&counts[op][algorithm].bytes, bytes, memory_order_relaxed);
}

void report_count_native(coll_op op, int64_t bytes)
{
    int index = 0;
    while (!algorithm_is_native(algorithm_at(op, index)))
        index++;
    report_count(op, index, bytes);
}

/* Not in MPI_Finalize: some bindings bypass its wrapper, and a program of sessions never calls it.
 */
__attribute__((destructor)) static void print_report(void)
{
    if (own_rank < 0 || (!COLL_SIMULATED && own_process != getpid()) ||
        (own_rank > 0 && local_settings()->report != REPORT_EVERY_RANK))
        return;
    char text[OP_COUNT * MAX_ALGORITHMS * 96] = "";
    text_append(text, sizeof text, "coll: %6s  %-10s %-18s %12s %16s\n", "rank", "operation",
                "algorithm", "calls", "bytes");
    for (int op = 0; op < OP_COUNT; op++)
        for (int i = 0; algorithm_at(op, i); i++)
            if (counts[op][i].calls)
                text_append(text, sizeof text,
                            "coll: %6d  %-10s %-18s %12" PRIu64 " %16" PRIu64 "\n", own_rank,
                            coll_op_name(op), coll_algorithm_name(op, i), counts[op][i].calls,
                            counts[op][i].bytes);
    fputs(text, stderr);
}
