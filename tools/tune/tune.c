#include "tune/tune.h"

#include "tune/timing.h"

#include "base/error.h"
#include "net/mpi_util.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS_ALLOWED = 35 };

void pair_within_node(const struct tuner *tuner, int *first, int *second)
{
    int node = 0;
    while (node_size(tuner->map, node) < tuner->map->largest)
        node++;
    *first = node_member(tuner->map, node, 0);
    *second = node_member(tuner->map, node, tuner->map->largest - 1);
}

void share_machine(struct tuner *tuner, int source)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int over = COLL_SIMULATED; !over; MPI_Test(&barrier, &over, MPI_STATUS_IGNORE))
        usleep(2000);
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);

    struct machine *machine = &tuner->profile->machine;
    PMPI_Bcast(machine, sizeof *machine, MPI_BYTE, source, MPI_COMM_WORLD);
    const struct profile_field *field = NULL;
    for (int i = 0; (field = profile_field_at(i)); i++) {
        int64_t *value = field_in(machine, field);
        if (*value < 0) {
            *value = *field_in(&tuner->shared, field);
            tuner->failed_fits |= (uint64_t)1 << i;
        }
        *value = max64(field_limits(field).least, min64(*value, field_limits(field).most));
    }
    tuner->shared = *machine;
}

void adopt_profile(struct tuner *tuner)
{
    if (comm_own_selector(tuner->comm) == COLL_OK)
        tuner->comm->selector->policy = (struct policy){.profile.machine = tuner->profile->machine};
}

bool out_of_time(const struct tuner *tuner)
{
    return !bootstrap_all_agree(&tuner->comm->ranks,
                                tuner->comm->rank != 0 || MPI_Wtime() < tuner->deadline);
}

/* A terminal gets one line that is redrawn. mpiexec often hides it, so a pipe gets a line a stage.
 */
static void show_progress(int done, int stages, const char *name)
{
    static const char bar[] = "########################";
    const int width = (int)sizeof bar - 1;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K[%-*.*s] %s%s", width, width * done / stages, bar, name,
                done == stages ? "\n" : "");
    else if (done < stages)
        fprintf(stderr, "[%d/%d] %s\n", done + 1, stages, name);
}

static void run_stages(struct tuner *tuner)
{
    static const struct {
        const char *name;
        void (*run)(struct tuner *);
    } stages[] = {{"copies", measure_copies},
                  {"messages within a node", measure_node},
                  {"shared memory", measure_shared_memory},
                  {"messages between nodes", measure_network},
                  {"the all-to-all window", measure_window},
                  {"the model against the MPI", find_exceptions}};
    for (int i = 0; i < COUNT_OF(stages); i++) {
        if (tuner->comm->rank == 0)
            show_progress(i, COUNT_OF(stages), stages[i].name);
        stages[i].run(tuner);
    }
    if (tuner->comm->rank == 0)
        show_progress(COUNT_OF(stages), COUNT_OF(stages), "done");
}

coll_status tune_machine(coll_profile *profile, struct comm_shape *shape, uint64_t *failed_fits)
{
    struct tuner tuner = {
        .profile = profile, .shared = profile->machine, .deadline = MPI_Wtime() + SECONDS_ALLOWED};
    coll_status status = coll_comm_create(MPI_COMM_WORLD, &tuner.comm);
    if (status != COLL_OK)
        return status;
    *shape = tuner.comm->selector->shape;
    tuner.map = &tuner.comm->endpoint.nodes;
    const struct grid *torus = &tuner.comm->selector->policy.profile.machine.torus;
    if (torus->dimensions)
        profile->machine.torus = *torus;

    tuner.send = calloc(1, TUNE_BUFFER_BYTES);
    tuner.receive = calloc(1, TUNE_BUFFER_BYTES);
    const bool ready = tuner.send && tuner.receive;
    if (bootstrap_all_agree(&tuner.comm->ranks, ready) && ready) {
        /* Untouched pages are all one page of zeros, which would always be in the cache. */
        if (!COLL_SIMULATED)
            memset(tuner.send, 1, TUNE_BUFFER_BYTES);
        run_stages(&tuner);
    } else {
        status = OUT_OF_MEMORY("the buffers to measure with");
    }
    *failed_fits = tuner.failed_fits;
    free(tuner.send);
    free(tuner.receive);
    coll_comm_free(tuner.comm);
    return status;
}
