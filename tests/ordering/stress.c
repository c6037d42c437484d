/* Random transfers of every kind and path, several at once on several groups, with random delays,
 * late ranks, refused copies, and groups that come and go. usage: stress TRANSFERS */
#include "trial.h"

#include <sched.h>
#include <unistd.h>

enum { GROUPS = 3, MOST_AT_ONCE = 5, ROUNDS_PER_GROUP = 40 };

static int transfers;

static bool one_in(uint64_t *random, int odds)
{
    return mix(++*random, 1) % odds == 0;
}

static void draw(struct trial *trial, uint64_t seed, int size, uint64_t *own_random)
{
    static const int limits[] = {8, 100, 100, 1100, 6000, 6000, 150000};
    trial->kind = mix(seed, 1) % KINDS;
    trial->path = mix(seed, 2) % 2 ? PATH_INLINE : PATH_INLINE + mix(seed, 3) % 4;
    trial->bytes = 1 + (int64_t)(mix(seed, 4) % limits[mix(seed, 5) % COUNT_OF(limits)]);
    trial->lent_from = mix(seed, 6) % 4 ? 0 : 3000;
    trial->root = trial->kind == BCAST || trial->kind == REDUCE ? (int)(mix(seed, 7) % size) : 0;
    trial->seed = seed;
    trial->in_place = mix(seed, 8) % 4 == 0;
    trial->strided = one_in(own_random, 3 * size);
}

/* Ranks start the transfers of different groups in different orders. */
static void run_round(const struct rank *self, struct shm_group **groups, struct trial *trials,
                      int round, uint64_t *own_random)
{
    const int count = round % 2 ? 1 : 1 + (int)(mix(round, 0) % MOST_AT_ONCE);
    for (int turn = 0; turn < GROUPS; turn++)
        for (int i = 0, group = (turn + self->index) % GROUPS; i < count; i++)
            if ((int)(mix(round / 4, i) % GROUPS) == group) {
                draw(&trials[i], mix(round, self->count * 100 + i), groups[group]->size,
                     own_random);
                trials[i].tries_small = count == 1 && !one_in(own_random, 4);
                trial_start(&trials[i], groups[group]);
            }
    for (int over = 0; over < count;) {
        over = 0;
        for (int i = count - 1; i >= 0; i--)
            over += trial_advance(&trials[i]);
        if (over < count && one_in(own_random, 200))
            usleep(100);
        else if (over < count)
            sched_yield();
    }
}

/* The last group has every other rank. */
static void run_rank(struct rank *self)
{
    struct shm_group *groups[GROUPS] = {NULL};
    struct trial *trials = calloc(MOST_AT_ONCE, sizeof *trials);
    uint64_t own_random = mix(self->index, self->count);
    REQUIRE(trials, "out of memory");
    for (int round = 0; round < transfers / self->count; round++) {
        for (int i = 0; i < GROUPS; i++)
            if (round == 0 || round % (GROUPS * ROUNDS_PER_GROUP) == i * ROUNDS_PER_GROUP) {
                shm_group_free(groups[i]);
                groups[i] = open_group(self, i + 1 < GROUPS ? 1 : 2);
            }
        if (one_in(&own_random, 100))
            usleep(5000);
        copies_are_refused = one_in(&own_random, 4 * self->count);
        run_round(self, groups, trials, round, &own_random);
    }
    for (int i = 0; i < GROUPS; i++)
        shm_group_free(groups[i]);
    free(trials);
}

/* The small arenas make blocks go round their slices, and groups wait for the pool. */
int main(int argc, char **argv)
{
    static const int counts[] = {2, 3, 8, 13};
    transfers = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1000;
    for (int i = 0; i < COUNT_OF(counts); i++) {
        run_as_ranks(counts[i], (struct shm_limits){GIB, true}, run_rank, NULL);
        run_as_ranks(counts[i], (struct shm_limits){256 * KIB, true}, run_rank, NULL);
    }
    return 0;
}
