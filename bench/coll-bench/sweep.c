#include "sweep.h"

#include "output.h"
#include "progress.h"

#include <stdlib.h>

/* What to force, in turn. */
struct choices {
    const char **names;
    int count;
};

/* The model's choice, and then every algorithm that applies to these ranks. */
static struct choices list_choices(const struct options *options, const struct workload *work)
{
    const coll_op op = options->operation->op;
    int algorithms = 0;
    while (options->all_algorithms && coll_algorithm_name(op, algorithms))
        algorithms++;
    struct choices choices = {allocate_zeroed(1 + algorithms, sizeof *choices.names), 1};
    choices.names[0] = options->all_algorithms ? "auto" : options->algorithm;
    for (int i = 0; i < algorithms; i++)
        if (coll_comm_force(work->comm, op, coll_algorithm_name(op, i)) == COLL_OK)
            choices.names[choices.count++] = coll_algorithm_name(op, i);
        else
            complain(work->rank, EXIT_SUCCESS, "%s", coll_last_error());
    return choices;
}

int sweep(const struct options *options, struct workload *work)
{
    const struct operation *operation = options->operation;
    const struct choices choices = list_choices(options, work);
    struct progress progress = progress_create(options, work->rank, choices.count);
    struct output output = work->rank == 0 ? output_open(options, work) : (struct output){0};
    int wrong_sizes = 0;
    for (int64_t bytes = options->min_bytes; bytes >= 0; bytes = next_size(options, bytes)) {
        bool wrong = false;
        /* The algorithms of one size run close together, since a machine's speed drifts. */
        for (int i = 0; i < choices.count; i++) {
            progress_step(&progress, operation->name, bytes, choices.names[i]);
            if (options->all_algorithms)
                require_ok(coll_comm_force(work->comm, operation->op, choices.names[i]), "forcing");
            struct measurement measurement = measure(options, work, bytes);
            measurement.forced = choices.names[i];
            wrong |= measurement.wrong;
            if (work->rank == 0)
                output_measurement(&output, &measurement);
        }
        wrong_sizes += wrong;
    }
    progress_erase(&progress);
    document_finish(&output.document);
    free(choices.names);
    if (wrong_sizes)
        return complain(work->rank, EXIT_FAILURE, "wrong results at %d of the sizes", wrong_sizes);
    return EXIT_SUCCESS;
}
