/* Times whole collectives on all ranks: for the window, and for where the model is beaten. */
#include "tune/timing.h"
#include "tune/tune.h"

#include <coll/collectives.h>
#include <coll/gather.h>
#include <coll/reductions.h>

/* A rival must be this many percent faster, twice, to earn a rule. */
enum { MARGIN = 10, SIZE_STEP = 4 };
#define LARGEST_SIZE (2 * MIB)
#define LARGEST_TRAFFIC (64 * MIB) /* of one call, over all ranks */

struct trial {
    struct tuner *tuner;
    coll_op op;
};

/* Each call sends what the one before it received, so none can run ahead or hit a warm cache. */
static double chain(void *context, int64_t bytes, int repeats)
{
    const struct trial *trial = context;
    coll_comm *comm = trial->tuner->comm;
    unsigned char *buffers[2] = {trial->tuner->send, trial->tuner->receive};
    /* Integers, since sums of whatever the buffers hold could be slow as floating-point numbers. */
    const coll_reducer *sum = coll_reducer_of(COLL_SUM, COLL_UINT64);
    const size_t count = bytes / sizeof(uint64_t);
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++) {
        unsigned char *from = buffers[i % 2], *to = buffers[1 - i % 2];
        const int root = i % 2 ? comm->size - 1 : 0;
        if (trial->op == COLL_OP_BCAST)
            coll_bcast(buffers[0], bytes, root, comm);
        else if (trial->op == COLL_OP_ALLTOALL)
            coll_alltoall(from, to, bytes, comm);
        else if (family_of(trial->op) == COLL_OP_GATHER)
            (trial->op == COLL_OP_GATHER ? coll_gather : coll_scatter)(from, to, bytes, root, comm);
        else if (trial->op == COLL_OP_REDUCE)
            coll_reduce(from, to, count, sum, root, comm);
        else
            (trial->op == COLL_OP_ALLREDUCE ? coll_allreduce
             : trial->op == COLL_OP_SCAN    ? coll_scan
             : trial->op == COLL_OP_EXSCAN  ? coll_exscan
                                           : coll_reduce_scatter_block)(from, to, count, sum, comm);
    }
    return MPI_Wtime() - start;
}

static int64_t time_algorithm(struct trial trial, const char *algorithm, int64_t bytes)
{
    if (coll_comm_force(trial.tuner->comm, trial.op, algorithm) != COLL_OK)
        return INT64_MAX;
    return time_action(MPI_COMM_WORLD, chain, &trial, bytes);
}

/* Only a job with more peers than the window can tell anything about it. */
void measure_window(struct tuner *tuner)
{
    struct machine *machine = &tuner->profile->machine;
    struct link *link = tuner->map->nodes > 1 ? &machine->network : &machine->node;
    const int ranks = tuner->comm->size;
    const int64_t bytes = min64(link->eager_limit, TUNE_BUFFER_BYTES / ranks);
    if (ranks <= link->window)
        return;
    adopt_profile(tuner);
    int64_t least = INT64_MAX;
    for (int window = 16; window < 2 * ranks && window <= MAX_PEER_WINDOW && !out_of_time(tuner);
         window *= 2) {
        char name[32];
        snprintf(name, sizeof name, "direct:window=%d", window);
        const int64_t time = time_algorithm((struct trial){tuner, COLL_OP_ALLTOALL}, name, bytes);
        if (time < least) {
            least = time;
            link->window = window;
        }
    }
}

static bool wins(struct trial trial, const char *rival, const char *holder, int64_t bytes)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        const int64_t time = time_algorithm(trial, rival, bytes);
        if (time == INT64_MAX || time + time * MARGIN / 100 > time_algorithm(trial, holder, bytes))
            return false;
    }
    return true;
}

/* The rivals are what the model knows least: the MPI's own, and the paths through shared memory.
 * Returns the index of one that beats the model's choice, or -1. */
static int find_winner(struct trial trial, int64_t bytes)
{
    const struct selector *selector = trial.tuner->comm->selector;
    adopt_profile(trial.tuner);
    const int chosen = decide(&selector->policy, &selector->shape, trial.op, bytes).choice.index;
    const struct algorithm *rival = NULL;
    int winner = -1;
    for (int i = 0; (rival = algorithm_at(trial.op, i)); i++)
        if ((algorithm_needs_only_memory(rival) || !rival->emit) && i != chosen &&
            wins(trial, rival->name, winner < 0 ? NULL : coll_algorithm_name(trial.op, winner),
                 bytes))
            winner = i;
    return winner;
}

static bool was_measured_for(const struct rule *rule, const struct comm_shape *shape)
{
    return rule->measured && rule->ranks.least == shape->ranks && rule->nodes.least == shape->nodes;
}

static void add_rule(struct tuner *tuner, coll_op op, int winner, int64_t bytes)
{
    coll_profile *profile = tuner->profile;
    const struct comm_shape *shape = &tuner->comm->selector->shape;
    const struct interval sizes = {bytes / 2, 2 * bytes - 1};
    struct rule *last = profile->rule_count ? &profile->rules[profile->rule_count - 1] : NULL;
    if (last && was_measured_for(last, shape) && last->op == op &&
        last->preference.algorithm == winner && last->bytes.most + 1 == sizes.least)
        last->bytes.most = sizes.most;
    else if (profile->rule_count < PROFILE_MAX_RULES)
        profile->rules[profile->rule_count++] =
            (struct rule){.op = op,
                          .measured = true,
                          .bytes = sizes,
                          .ranks = {shape->ranks, shape->ranks},
                          .nodes = {shape->nodes, shape->nodes},
                          .preference = {.given = true, .algorithm = winner}};
}

void find_exceptions(struct tuner *tuner)
{
    coll_profile *profile = tuner->profile;
    int kept = 0;
    for (int i = 0; i < profile->rule_count; i++)
        if (!was_measured_for(&profile->rules[i], &tuner->comm->selector->shape))
            profile->rules[kept++] = profile->rules[i];
    profile->rule_count = kept;

    const int64_t ranks = tuner->comm->size;
    for (coll_op op = 0; coll_op_name(op); op++) {
        if (uses_rings(op) || family_of(op) == COLL_OP_ALLGATHER)
            continue;
        const int64_t blocks = blocks_in_call(op, (int)ranks);
        const int64_t largest = min64(LARGEST_SIZE, LARGEST_TRAFFIC / blocks / ranks);
        for (int64_t bytes = 8; bytes <= largest && !out_of_time(tuner); bytes *= SIZE_STEP) {
            const int winner = find_winner((struct trial){tuner, op}, bytes);
            if (winner >= 0)
                add_rule(tuner, op, winner, bytes);
        }
    }
}
