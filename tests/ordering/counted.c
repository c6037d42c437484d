/* Counts the control lines of other ranks that each of 256 reads in one call. */
#include "counting.h"
#include "trial.h"

enum { ALLOWED = 40, CALLS = 2 * SLOTS + 5, ROOM = 4 * MOST_RANKS };

static _Thread_local struct {
    const void *own;
    uintptr_t lines[ROOM];
    int count;
} seen;

static atomic_int most[KINDS + 1];

void count_load(const volatile void *address)
{
    const uintptr_t line = (uintptr_t)address / LINE_BYTES;
    for (int i = 0; i < seen.count; i++)
        if (seen.lines[i] == line)
            return;
    if (seen.own && seen.count < ROOM && is_in_other_segment((const void *)address, seen.own))
        seen.lines[seen.count++] = line;
}

static void run_counted(struct trial *trial, struct shm_group *group, atomic_int *record)
{
    seen.count = 0;
    trial_run(trial, group);
    for (int old = *record;
         old < seen.count && !atomic_compare_exchange_weak(record, &old, seen.count);)
        continue;
}

/* There are more calls than slots, so writers must also look for room. The root of a single copy
 * writes to every rank, so only the others count. */
static void run_rank(struct rank *self)
{
    struct shm_group *group = open_group(self, 1);
    seen.own = group->own;
    for (int call = 0; call < CALLS; call++)
        run_counted(&(struct trial){BCAST, PATH_INLINE, 1 + call * 9,
                                    .root = call / 3 * 37 % self->count, .seed = call},
                    group, &most[BCAST]);
    for (int call = 0; call < CALLS / 4; call++)
        run_counted(&(struct trial){.kind = BARRIER, PATH_INLINE}, group, &most[BARRIER]);
    static atomic_int of_the_lender;
    run_counted(&(struct trial){BCAST, PATH_SINGLE_COPY, 20000, .root = 77}, group,
                self->index == 77 ? &of_the_lender : &most[KINDS]);
    run_counted(&(struct trial){ALLGATHER, PATH_INLINE, .bytes = 1}, group, &most[ALLGATHER]);
    shm_group_free(group);
}

int main(void)
{
    run_as_ranks(MOST_RANKS, (struct shm_limits){GIB, true}, run_rank, NULL);
    printf("the most lines that a rank read: %d in a broadcast, %d in a barrier, %d in a single "
           "copy\n",
           most[BCAST], most[BARRIER], most[KINDS]);
    REQUIRE(most[ALLGATHER] >= MOST_RANKS - 1, "reads go uncounted");
    return most[BCAST] > ALLOWED || most[BARRIER] > ALLOWED || most[KINDS] > ALLOWED;
}
