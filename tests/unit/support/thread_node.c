#include "support/thread_node.h"

#include "support/common.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

struct rank {
    struct bootstrap bootstrap;
    struct team *team;
    pthread_t thread;
    const void *offer;
};

struct team {
    pthread_barrier_t barrier;
    struct rank *ranks;
    rank_main *run;
    const void *context;
};

static atomic_int faults;
static char first_fault[256];

void rank_expect(bool good, const char *format, ...)
{
    if (good || atomic_fetch_add(&faults, 1) > 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(first_fault, sizeof first_fault, format, arguments);
    va_end(arguments);
}

static bool allgather(void *context, const void *mine, void *all, size_t bytes_each)
{
    struct rank *self = context;
    self->offer = mine;
    pthread_barrier_wait(&self->team->barrier);
    for (int i = 0; i < self->bootstrap.size; i++)
        memcpy((char *)all + i * bytes_each, self->team->ranks[i].offer, bytes_each);
    pthread_barrier_wait(&self->team->barrier);
    return true;
}

static bool all_agree(void *context, bool mine)
{
    const int size = ((struct rank *)context)->bootstrap.size;
    bool *votes = zeroed(size, sizeof *votes);
    allgather(context, &mine, votes, sizeof mine);
    const bool agreed = !memchr(votes, false, size);
    free(votes);
    return agreed;
}

static void *start(void *context)
{
    const struct rank *self = context;
    self->team->run(&self->bootstrap, self->team->context);
    return NULL;
}

void run_ranks(int size, rank_main *run, const void *context)
{
    struct team team = {.ranks = zeroed(size, sizeof *team.ranks), .run = run, .context = context};
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 512 * KIB);
    pthread_barrier_init(&team.barrier, NULL, size);
    for (int i = 0; i < size; i++) {
        struct rank *rank = &team.ranks[i];
        *rank = (struct rank){.bootstrap = {i, size, rank, allgather, all_agree}, .team = &team};
        cr_assert_eq(pthread_create(&rank->thread, &small_stack, start, rank), 0);
    }
    for (int i = 0; i < size; i++)
        pthread_join(team.ranks[i].thread, NULL);
    pthread_barrier_destroy(&team.barrier);
    pthread_attr_destroy(&small_stack);
    free(team.ranks);
    cr_assert_eq(faults, 0, "%d ranks: %s", size, first_fault);
}
