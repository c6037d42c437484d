#include "shm/arena_state.h"
#include "shm/steps.h"
#include "shm/timing.h"

#include <stdlib.h>

bool group_poll_readers(struct shm_group *group, uint64_t end, int *laggard)
{
    /* In this order, so that a step which counts as passed has been noted as open. */
    uint64_t least = atomic_load_explicit(&group->own->passed, memory_order_acquire);
    const bool is_open = atomic_load_explicit(&group->open_end, memory_order_relaxed) >
                         atomic_load_explicit(&group->released, memory_order_acquire);
    for (int i = 0; least >= end && i < reader_count(group, is_open); i++) {
        *laggard = reader_at(group, is_open, i);
        const uint64_t passed =
            atomic_load_explicit(&group->members[*laggard].control->passed, memory_order_acquire);
        least = passed < least ? passed : least;
    }
    if (least >= end)
        atomic_store_explicit(&group->released, least, memory_order_release);
    return least >= end;
}

static void make_unused(struct shm_group *group)
{
    struct shm_group **list = &group->arena->unused[group->block_class];
    pool_forget(group);
    free(group->members);
    *group = (struct shm_group){.own = group->own,
                                .arena = group->arena,
                                .place = group->place,
                                .block_class = group->block_class,
                                .next = *list};
    *list = group;
}

static void retire(struct shm_group *group)
{
    group->next = NULL;
    *group->arena->end_of_retired = group;
    group->arena->end_of_retired = &group->next;
}

/* Looks at more than one for each that is made, so the list cannot grow without end. */
static void reclaim_retired(struct shm_arena *arena)
{
    for (int looks = 0, laggard = 0; looks < 2 && arena->retired; looks++) {
        struct shm_group *group = arena->retired;
        if (!(arena->retired = group->next))
            arena->end_of_retired = &arena->retired;
        if (group_has_released(group, group->next_step, &laggard))
            make_unused(group);
        else
            retire(group);
    }
}

struct shm_group *shm_group_create(struct shm_arena *arena, int most)
{
    const int block_class = bit_length(max_int(most, TEAM_SIZE) - 1);
    const int64_t bytes =
        (int64_t)sizeof(struct control) + ((int64_t)SPARE_BYTES_PER_RANK << block_class);
    pthread_mutex_lock(&arena->lock);
    reclaim_retired(arena);
    struct shm_group *group = arena->unused[block_class];
    if (group) {
        arena->unused[block_class] = group->next;
    } else if ((group = calloc(1, sizeof *group)) && arena_take_block(arena, bytes, group)) {
        group->arena = arena;
        group->block_class = block_class;
    } else {
        free(group);
        group = NULL;
    }
    if (group)
        group->context = group->place.context = ++arena->groups_made;
    pthread_mutex_unlock(&arena->lock);
    return group;
}

struct control_place shm_group_place(const struct shm_group *group)
{
    return group->place;
}

bool shm_group_join(struct shm_group *group, const struct group_member *members, int size, int rank,
                    bool single_copy)
{
    const size_t each = sizeof(struct member) + sizeof(struct locality) + sizeof(short);
    if (!(group->members = malloc(size * each)))
        return false;
    struct locality *localities = (void *)(group->members + size);
    group->sources = (void *)(localities + size);
    uint64_t first_step = 0;
    for (int i = 0; i < size; i++) {
        const struct control_place *place = &members[i].place;
        void *control = i == rank ? (void *)group->own
                                  : peer_map(members[i].peer, place->segment, place->offset,
                                             sizeof(struct control));
        if (!control)
            return shm_fail("it cannot map a peer's segment", 0);
        group->members[i] = (struct member){control, members[i].peer, place->context, 0};
        localities[i] = members[i].locality;
        first_step = place->first_step > first_step ? place->first_step : first_step;
    }
    if (!hierarchy_place(localities, size, rank, &group->tree, group->sources))
        return false;
    group->rank = rank;
    group->size = size;
    group->single_copy = single_copy;
    group->pool = group->arena->pool;
    group->next_step = group->passed = first_step;
    atomic_store_explicit(&group->released, first_step, memory_order_relaxed);
    atomic_store_explicit(&group->own->passed, first_step, memory_order_release);
    return true;
}

void shm_group_free(struct shm_group *group)
{
    if (!group)
        return;
    struct shm_arena *arena = group->arena;
    timings_free(&group->timings);
    shm_discard_messages(group);
    pthread_mutex_lock(&arena->lock);
    if (group->size) {
        group->place.first_step = group->next_step;
        retire(group);
    } else {
        make_unused(group);
    }
    pthread_mutex_unlock(&arena->lock);
}
