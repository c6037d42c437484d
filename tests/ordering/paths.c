/* Each kind of transfer on each path, at the sizes where its way changes, and at its limits. */
#include "trial.h"

#include "shm/arena_state.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

struct sweep {
    int64_t longest; /* buffer */
    bool refuses;    /* the kernel refuses one rank's copies */
};

static const struct shm_limits ample = {GIB, true};

/* The paths take turns on one group, so each starts wherever another left it. */
static void deliver_every_byte(struct rank *self)
{
    static const int64_t sizes[] = {
        1,           SLOT_DATA,    SLOT_DATA + 1, SMALL_BUFFER_BYTES, SMALL_BUFFER_BYTES + 1,
        8 * KIB + 1, 64 * KIB + 1, MIB + 65};
    const struct sweep *sweep = self->context;
    struct shm_group *group = open_group(self, 1);
    copies_are_refused = sweep->refuses && self->index == 1;
    int number = 0;
    for (int i = 0; i < COUNT_OF(sizes) && sizes[i] <= sweep->longest; i++)
        for (int path = PATH_INLINE; path <= PATH_TIMED; path++)
            for (int kind = 0; kind < 2 * BARRIER + 1; kind++, number++)
                trial_run(&(struct trial){kind / 2, path,
                                          kind / 2 == BCAST
                                              ? sizes[i]
                                              : min64(sizes[i], sweep->longest / self->count),
                                          .root = kind / 2 == BCAST ? number * 7 % self->count : 0,
                                          .seed = number, .in_place = kind % 2,
                                          .strided = (number + self->index) % 7 == 0,
                                          .tries_small = number % 3},
                          group);
    shm_group_free(group);
}

static void add_every_element(struct rank *self)
{
    static const int64_t sizes[] = {1, SLOT_DATA + 1, SMALL_BUFFER_BYTES + 1, 20 * KIB, 600 * KIB};
    const struct sweep *sweep = self->context;
    struct shm_group *group = open_group(self, 1);
    for (int number = 0; number < COUNT_OF(sizes) * (KINDS - ALLREDUCE) * 4; number++) {
        const enum kind kind = ALLREDUCE + number / 4 % (KINDS - ALLREDUCE);
        const int64_t size = min64(sizes[number / 4 / (KINDS - ALLREDUCE)], sweep->longest);
        const bool scatters = kind == REDUCE_SCATTER || kind == VARIED_REDUCE_SCATTER;
        trial_run(&(struct trial){kind, PATH_INLINE + (number + number / 24) % 4,
                                  scatters ? 1 + 2 * size / self->count : size,
                                  .root = number * 7 % self->count, .seed = number,
                                  .in_place = number / 2 % 2,
                                  .tries_small = (number + self->index) % 3},
                  group);
    }
    /* A wrong call must end, and leave the ranks in step. */
    for (int number = 0; number < 4 * (KINDS - ALLREDUCE); number++)
        trial_run(
            &(struct trial){ALLREDUCE + number / 4,
                            number == (self->index ? 2 : 0) ? PATH_SLICES : PATH_INLINE, 8,
                            .seed = number, .tries_small = true,
                            .first_surplus = number % 4 == 0 ? sweep->longest / 2 : 0,
                            .other_surplus = number % 4 == 2 ? sweep->longest / self->count : 0},
            group);
    shm_group_free(group);
}

/* Each rank takes the path of its own size, as in a real call. */
static void survive_wrong_sizes(struct rank *self)
{
    static const int64_t sizes[] = {8, 500, 5000, 90000, 700000};
    static const enum node_path paths[] = {PATH_INLINE, PATH_INLINE, PATH_PIPELINE, PATH_TIMED,
                                           PATH_SINGLE_COPY};
    struct shm_group *group = open_group(self, 1);
    for (int first = 0, number = 0; first < COUNT_OF(sizes); first++)
        for (int other = 0; other < COUNT_OF(sizes); other++)
            for (int kind = 0; kind < BARRIER; kind++, number++) {
                const int64_t share = kind == BCAST ? 1 : self->count - 1;
                trial_run(&(struct trial){kind, paths[self->index ? other : first], 1,
                                          .seed = number, .tries_small = true,
                                          .first_surplus = sizes[first] / share,
                                          .other_surplus = sizes[other] / share},
                          group);
                trial_run(&(struct trial){kind, PATH_INLINE, 8, .seed = number}, group);
            }
    shm_group_free(group);
}

/* Rank 0's broadcasts fill its pool, since nobody reads them before the last group's call is over.
 */
static void serve_beside_slow_groups(struct rank *self)
{
    enum { SLOW_GROUPS = 40 };
    struct shm_group *groups[SLOW_GROUPS + 1];
    struct trial *trials = calloc(SLOW_GROUPS, sizeof *trials);
    REQUIRE(trials, "out of memory");
    for (int i = 0; i <= SLOW_GROUPS; i++)
        groups[i] = open_group(self, 1);
    for (int i = 0; i < SLOW_GROUPS; i++) {
        trials[i] = (struct trial){BCAST, PATH_PIPELINE, 200 * KIB, .seed = i};
        trial_start(&trials[i], groups[i]);
        for (int tries = 0; self->index == 0 && tries < 200; tries++)
            trial_advance(&trials[i]);
    }
    for (int kind = 0; kind < KINDS; kind++)
        trial_run(&(struct trial){kind, PATH_PIPELINE, 5000, .seed = kind}, groups[SLOW_GROUPS]);
    for (int i = 0; i <= SLOW_GROUPS; i++) {
        while (i < SLOW_GROUPS && !trial_advance(&trials[i]))
            sched_yield();
        shm_group_free(groups[i]);
    }
    free(trials);
}

/* Rank 0 publishes its part of a later transfer although an earlier one cannot end. */
static void send_while_waiting(struct rank *self)
{
    struct shm_group *group = open_group(self, 1);
    struct trial earlier = {BCAST, PATH_INLINE, 8, .root = 1},
                 later = {BCAST, PATH_PIPELINE, 9000, .seed = 1};
    trial_start(&earlier, group);
    trial_run(&later, group);
    ranks_meet();
    while (!trial_advance(&earlier))
        sched_yield();
    shm_group_free(group);
}

/* The last rank has sent its part of two transfers, and read nothing. The root of the second hears
 * of it only through its team's leader, and must not take it to be past the first. */
static void wait_for_a_distant_reader(struct rank *self)
{
    struct shm_group *group = open_group(self, 1);
    struct trial *trials = calloc(2 + SMALL_BUFFERS, sizeof *trials);
    const bool is_late = self->index == self->count - 1;
    REQUIRE(trials, "out of memory");
    if (!is_late)
        ranks_meet();
    for (int i = 0; i < 2 + SMALL_BUFFERS; i++) {
        trials[i] = (struct trial){i == 0   ? ALLGATHER
                                   : i == 1 ? REDUCE
                                            : BCAST,
                                   PATH_INLINE, 200, .seed = i};
        trial_start(&trials[i], group);
        while (!trial_advance(&trials[i]) && !is_late)
            sched_yield();
    }
    if (is_late)
        ranks_meet();
    usleep(is_late ? 100000 : 0);
    for (int i = 0; i < 2 + SMALL_BUFFERS; i++)
        while (!trial_advance(&trials[i]))
            sched_yield();
    free(trials);
    shm_group_free(group);
}

/* There is no room in the pool, so a reader must follow the writer to its spare bytes. */
static void follow_to_spare_bytes(struct rank *self)
{
    struct shm_group *group = open_group(self, 1);
    if (self->index == 0)
        group->arena->pool_units = 0;
    for (int call = 0; call < 20; call++) {
        if (self->index)
            ranks_meet();
        trial_run(&(struct trial){BCAST, self->index ? PATH_INLINE : PATH_PIPELINE, 200,
                                  .seed = call, .tries_small = true},
                  group);
        if (self->index == 0)
            ranks_meet();
    }
    shm_group_free(group);
}

static int64_t resident_bytes(const struct rank *self)
{
    enum { PAGE = 4096, FIRST_SEGMENT = 8 << 20 };
    unsigned char pages[FIRST_SEGMENT / PAGE];
    int64_t bytes = 0;
    REQUIRE(mincore(shifted(NULL, (int64_t)shm_arena_info(self->arena).address), FIRST_SEGMENT,
                    pages) == 0,
            "mincore failed");
    for (int i = 0; i < COUNT_OF(pages); i++)
        bytes += pages[i] & 1 ? PAGE : 0;
    return bytes;
}

/* The limit leaves no room for a further segment. */
static void stay_under_4_mib(struct rank *self)
{
    struct shm_group *groups[32];
    for (int i = 0; i < COUNT_OF(groups); i++) {
        groups[i] = open_group(self, 1);
        trial_run(&(struct trial){i ? BCAST : ALLTOALL, PATH_PIPELINE, i ? 20000 : 1000, .root = i},
                  groups[i]);
    }
    REQUIRE(resident_bytes(self) < 4 * MIB, "rank %d holds too much", self->index);
    for (int i = 0; i < COUNT_OF(groups); i++)
        shm_group_free(groups[i]);
}

/* There is room for three control blocks. */
static void use_blocks_again(struct rank *self)
{
    for (int life = 0; life < 100; life++) {
        struct shm_group *group = open_group(self, 1 + life % 2);
        for (int call = 0; call < life % 5 * 9; call++)
            trial_run(&(struct trial){call % KINDS, PATH_INLINE, 1 + 40 * call, .seed = life},
                      group);
        shm_group_free(group);
        ranks_meet();
    }
}

int main(void)
{
    static const int counts[] = {1, 2, 3, 5};
    for (int i = 0; i < COUNT_OF(counts); i++)
        run_as_ranks(counts[i], ample, deliver_every_byte, &(struct sweep){2 * MIB, false});
    run_as_ranks(9, ample, deliver_every_byte, &(struct sweep){MIB + 65, false});
    run_as_ranks(70, ample, deliver_every_byte, &(struct sweep){10000, false});
    run_as_ranks(3, ample, deliver_every_byte, &(struct sweep){200000, true});
    run_as_ranks(3, (struct shm_limits){GIB, false}, deliver_every_byte,
                 &(struct sweep){200000, false});
    for (int i = 0; i < COUNT_OF(counts); i++)
        run_as_ranks(counts[i], ample, add_every_element, &(struct sweep){MIB, false});
    run_as_ranks(11, (struct shm_limits){256 * KIB, true}, add_every_element,
                 &(struct sweep){200 * KIB, false});
    run_as_ranks(70, ample, add_every_element, &(struct sweep){3000, false});
    run_as_ranks(2, ample, survive_wrong_sizes, NULL);
    run_as_ranks(10, ample, survive_wrong_sizes, NULL);
    run_as_ranks(3, ample, serve_beside_slow_groups, NULL);
    run_as_ranks(3, ample, send_while_waiting, NULL);
    run_as_ranks(10, ample, wait_for_a_distant_reader, NULL);
    run_as_ranks(2, ample, follow_to_spare_bytes, NULL);
    run_as_ranks(4, (struct shm_limits){104 * KIB, true}, use_blocks_again, NULL);
    run_as_ranks(MOST_RANKS, (struct shm_limits){8 * MIB, true}, stay_under_4_mib, NULL);
    REQUIRE(!shm_arena_create((struct shm_limits){KIB, true}), "the limit is not kept");
    return 0;
}
