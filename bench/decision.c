/* The time that the model takes for a decision on 100,000 ranks, when it has none to look up, and
 * what its decisions add to a program whose sizes or groups keep changing. */
#include "select/selector.h"

#include <stdlib.h>
#include <time.h>

enum { RANKS = 100000, REPEATS = 7 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

/* Over all sizes, each at its best of several tries. */
static double slowest_decision(const struct policy *policy, const struct comm_shape *shape,
                               coll_op op)
{
    double slowest = 0;
    for (int64_t bytes = 1; bytes <= GIB; bytes *= 8) {
        double best = 1e9;
        for (int i = 0; i < REPEATS; i++) {
            const double start = now();
            decide(policy, shape, op, bytes);
            const double time = now() - start;
            best = time < best ? time : best;
        }
        slowest = best > slowest ? best : slowest;
    }
    return slowest;
}

/* Sizes are spread evenly over the powers of two up to 1 MiB. A multicast has one of four sizes,
 * and any number of the nodes. */
static void print_share_of_changing_calls(const struct policy *policy, coll_op op)
{
    enum { CALLS = 10000, NODES = 64, PER_NODE = 16 };
    static struct selector selector;
    struct group_decision *table = NULL;
    selector.policy = *policy;
    selector.shape =
        (struct comm_shape){NODES * PER_NODE, NODES, PER_NODE, true, true, true, false, true};
    double predicted = 0;
    const double start = now();
    for (uint64_t call = 1; call <= CALLS; call++) {
        const uint64_t random = mix_bits(call);
        const int nodes = 1 + (int)(random >> 40) % NODES,
                  ranks = nodes + (int)(random >> 50) % nodes;
        const struct comm_shape group = {ranks, nodes, 1 + (ranks > nodes), .blocked = true};
        const struct decision *decision =
            operations[op].in_group
                ? selector_choose_for_group(&selector, &table, &group, op, 64 << random % 4 * 4,
                                            NULL)
                : selector_choose(&selector, op, 1 + (int64_t)(random >> 8) % (2 << random % 20));
        predicted += 1e-6 * (double)cost_total(decision->choice.cost);
    }
    const double spent = now() - start;
    printf("%d changing %ss: %.1f ms of decisions, %.1f%% of the calls' predicted time\n", CALLS,
           coll_op_name(op), spent / 1000, 100 * spent / predicted);
    selector_forget(&selector);
    free(table);
}

int main(void)
{
    static const struct {
        int per_node;
        const char *torus;
    } machines[] = {{1, "none"}, {100, "none"}, {1, "50x50x40"}, {100, "10x10x10"}};
    static struct policy policy;
    policy.profile.machine = default_machine;
    print_share_of_changing_calls(&policy, COLL_OP_BCAST);
    print_share_of_changing_calls(&policy, COLL_OP_ALLREDUCE);
    print_share_of_changing_calls(&policy, COLL_OP_MULTICAST);
    for (int i = 0; i < COUNT_OF(machines); i++) {
        const int per_node = machines[i].per_node;
        const struct comm_shape shape = {RANKS, RANKS / per_node, per_node, true, true, true, false,
                                         true};
        if (torus_parse(machines[i].torus, &policy.profile.machine.torus) != COLL_OK)
            return 1;
        printf("%d per node, torus %s; the slowest, in us:\n", per_node, machines[i].torus);
        for (coll_op op = 0; coll_op_name(op); op++)
            printf("  %s %.0f", coll_op_name(op), slowest_decision(&policy, &shape, op));
        putchar('\n');
    }
    return 0;
}
