#include "floor.h"

#include "bare.h"
#include "calls.h"
#include "output.h"
#include "progress.h"
#include "statistics.h"

#include "base/arith.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* coll takes its turn after the bare methods. */
enum { COLL = BARE_METHODS, METHODS };
enum { CALLS_PER_TURN = 16, CALLS_PER_CHAIN = 256, CHAIN_BYTES = 8 };

enum figure { LINE, MEMCPY, KERNEL, FLOOR, COLL_TIME, OVER_FLOOR, OVER_KERNEL, FIGURES };

struct rig {
    const struct options *options;
    const struct operation *model;
    struct workload *work, mapped;
    struct bare *bare;
    struct document document;
};

static struct operation operation_of(const struct rig *rig, int method)
{
    return method == COLL ? *rig->model : bare_operation(rig->model, method);
}

static bool applies(const struct rig *rig, int method)
{
    const bool by_kernel = method == BARE_KERNEL || method == BARE_KERNEL_HALVES;
    return operation_of(rig, method).call_coll && (!by_kernel || bare_kernel_copies(rig->bare));
}

/* Seconds per call, or NAN. */
static double time_one_by_one(struct rig *rig, int method)
{
    if (!applies(rig, method))
        return NAN;
    const struct operation operation = operation_of(rig, method);
    const struct options options = {.operation = &operation, .rewrite = true, .rotate_root = true};
    const bool is_mapped = method == BARE_MEMCPY || method == BARE_MEMCPY_HALVES;
    struct workload *work = is_mapped ? &rig->mapped : rig->work;
    double samples[CALLS_PER_TURN];
    time_calls(&options, work, (struct batch){.end = CALLS_PER_TURN, .samples = samples});
    if (method > BARE_LINE && !operation.result_is_right(work))
        end_job("floor", "a copy gave a wrong result");
    return midmean(samples, CALLS_PER_TURN);
}

/* The root alternates, so no call can begin before the data of the last has crossed. */
static double time_back_to_back(struct rig *rig, int method)
{
    if (method == BARE_NOTHING)
        return 0;
    if (method != BARE_LINE && method != COLL)
        return NAN;
    const struct operation operation = operation_of(rig, method);
    line_up(rig->work);
    const int64_t start = now_ns();
    for (int number = 0; number < CALLS_PER_CHAIN; number++) {
        rig->work->root = number % FLOOR_RANKS;
        const coll_status status = operation.call_coll(rig->work);
        if (status != COLL_OK)
            require_ok(status, operation.name);
    }
    return to_seconds(over_ranks(now_ns() - start, MPI_MAX)) / CALLS_PER_CHAIN;
}

typedef double timer(struct rig *rig, int method);

/* The machine's speed may change at any time, so ratios are formed within a round. */
static void time_round(struct rig *rig, timer *time_turn, int64_t round, double *figures)
{
    double seconds[METHODS];
    for (int turn = 0; turn < METHODS; turn++) {
        const int method = (int)((round + turn) % METHODS);
        seconds[method] = time_turn(rig, method);
    }
    const double clock = seconds[BARE_NOTHING];
    for (int method = 0; method < METHODS; method++)
        seconds[method] = seconds[method] < clock ? 0 : seconds[method] - clock;
    figures[LINE] = seconds[BARE_LINE];
    figures[MEMCPY] = fmin(seconds[BARE_MEMCPY], seconds[BARE_MEMCPY_HALVES]);
    figures[KERNEL] = fmin(seconds[BARE_KERNEL], seconds[BARE_KERNEL_HALVES]);
    figures[FLOOR] = fmax(figures[LINE], figures[MEMCPY]);
    figures[COLL_TIME] = seconds[COLL];
    figures[OVER_FLOOR] = figures[FLOOR] > 0 ? seconds[COLL] / figures[FLOOR] : INFINITY;
    figures[OVER_KERNEL] = figures[KERNEL] == 0 ? INFINITY : seconds[COLL] / figures[KERNEL];
}

static int64_t rounds_for(int64_t calls, int64_t usual_rounds)
{
    return calls == AUTOMATIC ? usual_rounds : ceil_div(calls, CALLS_PER_TURN);
}

static void print_figure(int precision, double figure)
{
    if (isfinite(figure))
        printf("%13.*f", precision, figure);
    else
        printf("%13s", "-");
}

static void print_floor_row(const struct rig *rig, const char *calls, const double *figures)
{
    printf("%-10s%-14s%-10zu", rig->model->name, calls, rig->work->bytes);
    for (int figure = 0; figure < FIGURES; figure++)
        if (figure < OVER_FLOOR)
            print_figure(3, 1e6 * figures[figure]);
        else
            print_figure(2, figures[figure]);
    print_figure(2, 1e-9 * (double)rig->work->bytes / figures[MEMCPY]);
    printf("  %s\n", coll_comm_last_algorithm(rig->work->comm));
    fflush(stdout);
}

static void print_floor_record(struct rig *rig, const char *calls, const double *figures)
{
    static const char *const names[FIGURES] = {"line_us", "memcpy_us",  "kernel_us",  "floor_us",
                                               "coll_us", "over_floor", "over_kernel"};
    struct record record = {0};
    add_text(&record, "operation", rig->model->name);
    add_text(&record, "calls", calls);
    add_number(&record, "bytes", (double)rig->work->bytes);
    add_text(&record, "algorithm", coll_comm_last_algorithm(rig->work->comm));
    for (int figure = 0; figure < FIGURES; figure++)
        (figure < OVER_FLOOR ? add_microseconds : add_number)(&record, names[figure],
                                                              figures[figure]);
    document_print_result(&rig->document, &record);
}

static void measure_size(struct rig *rig, timer *time_turn, const char *calls, int64_t bytes)
{
    workload_set_size(rig->work, bytes);
    rig->mapped.bytes = rig->work->bytes;
    if (rig->model->lay_out)
        rig->model->lay_out(rig->work);
    const int64_t rounds = rounds_for(rig->options->iterations, bytes <= 64 * KIB ? 63 : 7);
    double figures[FIGURES] = {0}, *samples = allocate_zeroed(rounds * FIGURES, sizeof *samples);
    for (int64_t round = rounds_for(rig->options->warmup, 1); round > 0; round--)
        time_round(rig, time_turn, round, figures);
    for (int64_t round = 0; round < rounds; round++) {
        time_round(rig, time_turn, round, figures);
        for (int figure = 0; figure < FIGURES; figure++)
            samples[figure * rounds + round] = figures[figure];
    }
    for (int figure = 0; figure < FIGURES; figure++)
        figures[figure] = isnan(figures[figure]) ? NAN : median(samples + figure * rounds, rounds);
    free(samples);
    if (rig->work->rank == 0 && rig->options->format == FORMAT_TABLE)
        print_floor_row(rig, calls, figures);
    else if (rig->work->rank == 0)
        print_floor_record(rig, calls, figures);
}

static void print_floor_header(const struct rig *rig)
{
    printf("# coll Floor Test v%s\n# MPI: %s\n", coll_version(), mpi_name());
    if (rig->work->memory == MEMORY_COLL_ALLOC)
        puts("# coll and Kernel run on buffers from coll_alloc");
    if (!bare_kernel_copies(rig->bare))
        puts("# The kernel refuses copies between the ranks");
    printf("%-11s%-13s%-10s%13s%13s%13s%13s%13s%13s%13s%13s  %s\n", "# Op", "Calls", "Size",
           "Line(us)", "Memcpy(us)", "Kernel(us)", "Floor(us)", "coll(us)", "coll/Floor",
           "coll/Kernel", "Memcpy GB/s", "Algorithm");
}

int measure_floors(const struct options *options, struct workload *work)
{
    static const struct operation *const models[] = {&bcast_operation, &alltoall_operation,
                                                     &allreduce_operation};
    struct rig rig = {.options = options, .work = work, .document = describe_job(options, work)};
    struct progress progress = progress_create(options, work->rank, COUNT_OF(models));
    rig.bare = bare_open(work, &rig.mapped, FLOOR_RANKS * max64(last_size(options), CHAIN_BYTES));
    if (work->rank == 0 && options->format == FORMAT_TABLE)
        print_floor_header(&rig);
    for (int i = 0; i < COUNT_OF(models); i++) {
        rig.model = models[i];
        if (rig.model->open)
            rig.model->open(work);
        rig.mapped.state = work->state;
        measure_size(&rig, time_back_to_back, "back-to-back", CHAIN_BYTES);
        for (int64_t bytes = options->min_bytes; bytes >= 0; bytes = next_size(options, bytes)) {
            progress_step(&progress, rig.model->name, bytes, NULL);
            if (bytes >= rig.model->element)
                measure_size(&rig, time_one_by_one, "one-by-one", bytes);
        }
        if (rig.model->close)
            rig.model->close(work);
    }
    progress_erase(&progress);
    if (work->rank == 0)
        document_finish(&rig.document);
    bare_close(rig.bare);
    return EXIT_SUCCESS;
}
