/* The time that the model takes for a decision on 100,000 ranks, when it has none to look up. */
#include "select/selector.h"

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

int main(void)
{
    static const struct {
        int per_node;
        const char *torus;
    } machines[] = {{1, "none"}, {100, "none"}, {1, "50x50x40"}, {100, "10x10x10"}};
    static struct policy policy;
    policy.profile.machine = default_machine;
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
