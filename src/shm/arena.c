#include "shm/arena_state.h"
#include "shm/yama.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define LEAST_ARENA_BYTES (64 * KIB)

static _Thread_local char failure_reason[128];

bool shm_fail(const char *cause, int error)
{
    snprintf(failure_reason, sizeof failure_reason, "%s%s%s", cause, error ? ": " : "",
             error ? strerror(error) : "");
    return false;
}

const char *shm_failure_reason(void)
{
    return failure_reason;
}

static bool add_segment(struct shm_arena *arena, int64_t least, int64_t wanted)
{
    const int64_t bytes = min64(wanted, arena->limits.process_bytes - arena->total_bytes);
    if (bytes < least)
        return shm_fail("it would exceed COLL_SHM_LIMIT", 0);
    if (!segment_create(bytes, &arena->latest))
        return shm_fail("the system refused a segment", errno);
    arena->total_bytes += bytes;
    arena->used_of_latest = 0;
    return true;
}

/* Each part has its share of the segment, which a limit may have made small. */
static void lay_out(struct shm_arena *arena)
{
    enum { PAGE = 4096 };
    const struct segment *first = &arena->latest;
    struct signature *signature = (void *)first->base;
    const int buffers = (int)min64(first->bytes / 8 / FRAGMENT_BYTES, MOST_FRAGMENT_BUFFERS);
    arena->pool = first->base + POOL_OFFSET;
    arena->pool_units = (int)(min64(first->bytes / 2, POOL_BYTES) / POOL_UNIT);
    arena->most_rings = (int)(first->bytes / (16 * KIB) * 8);
    signature->identity = arena->info.identity;
    signature->buffers = round_up(POOL_OFFSET + arena->pool_units * (int64_t)POOL_UNIT, PAGE);
    signature->directory = signature->buffers + buffers * (int64_t)FRAGMENT_BYTES;
    arena->used_of_latest =
        signature->directory + arena->most_rings * (int64_t)sizeof(struct ring_entry);
    messenger_init(&arena->messenger, signature->identity, first->base + signature->buffers,
                   buffers);
}

struct shm_arena *shm_arena_create(struct shm_limits limits)
{
    struct shm_arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return NULL;
    struct peer_info *info = &arena->info;
    arena->limits = limits;
    const bool is_named = getrandom(&info->identity, sizeof info->identity, 0) > 0 ||
                          shm_fail("getrandom failed", errno);
    if (!is_named || !add_segment(arena, LEAST_ARENA_BYTES, 4 * (int64_t)POOL_BYTES)) {
        free(arena);
        return NULL;
    }
    pthread_mutex_init(&arena->lock, NULL);
    lay_out(arena);
    info->address = (uintptr_t)arena->latest.base;
    info->process = getpid();
    info->segment = arena->latest.id;
    arena->end_of_retired = &arena->retired;
    return arena;
}

struct peer_info shm_arena_info(const struct shm_arena *arena)
{
    return arena->info;
}

static bool make_room(struct shm_arena *arena, int64_t bytes)
{
    return arena->latest.bytes - arena->used_of_latest >= bytes ||
           add_segment(arena, bytes, min64(arena->total_bytes, GIB));
}

bool arena_take_block(struct shm_arena *arena, int64_t bytes, struct shm_group *group)
{
    if (!make_room(arena, bytes))
        return false;
    group->place = (struct control_place){.first_step = 1,
                                          .offset = arena->used_of_latest,
                                          .segment = arena->latest.id,
                                          .is_mapped = arena->latest.id == arena->info.segment};
    group->own = (struct control *)(arena->latest.base + arena->used_of_latest);
    arena->used_of_latest += bytes;
    /* The first touch puts a page on this rank's NUMA node, so it must not be a reader's. */
    memset(group->own, 0, sizeof *group->own);
    return true;
}

/* In another container, a process id may name another process: none is written to before it has
 * shown the peer's identity. */
static bool can_copy(const struct peer_info *info, bool *is_forbidden)
{
    uint64_t shown = 0;
    const bool has_read = copy_from_process(info->process, info->address, &shown, sizeof shown);
    *is_forbidden = !has_read && errno == EPERM;
    if (!has_read)
        return shm_fail("process_vm_readv failed", errno);
    if (shown != info->identity)
        return shm_fail("a peer's process id names another process, as in a container", 0);
    return copy_to_process(info->process, info->address + offsetof(struct signature, probe), &shown,
                           sizeof shown) ||
           shm_fail("process_vm_writev failed", errno);
}

/* A ring takes no memory until its first message. */
static bool add_ring(struct shm_arena *arena, struct shm_peer *peer)
{
    struct signature *own = signature_before(arena->pool);
    const int count = atomic_load_explicit(&own->ring_count, memory_order_relaxed);
    if (count == arena->most_rings)
        return shm_fail("it would exceed COLL_SHM_LIMIT", 0);
    if (!make_room(arena, sizeof(struct ring)) || !(peer->channel = malloc(sizeof *peer->channel)))
        return false;
    *peer->channel = (struct channel){&arena->messenger, peer,
                                      .own = shifted(arena->latest.base, arena->used_of_latest)};
    ((struct ring_entry *)shifted(own, own->directory))[count] =
        (struct ring_entry){peer->identity, arena->latest.id, (int)arena->used_of_latest};
    arena->used_of_latest += (int64_t)sizeof(struct ring);
    atomic_store_explicit(&own->ring_count, count + 1, memory_order_release);
    return true;
}

static void try_single_copy(const struct shm_arena *arena, const struct peer_info *info,
                            struct shm_peer *peer)
{
    if (arena->limits.single_copy
            ? info->identity == arena->info.identity || can_copy(info, &peer->is_forbidden)
            : shm_fail("COLL_SINGLE_COPY is off", 0))
        peer->process = info->process;
}

/* And a segment's id may name another segment. */
static struct shm_peer *map_peer(struct shm_arena *arena, const struct peer_info *info)
{
    struct shm_peer *peer = calloc(1, sizeof *peer);
    unsigned char *base = peer ? peer_map(peer, info->segment, 0, LEAST_ARENA_BYTES) : NULL;
    if (!base || ((struct signature *)base)->identity != info->identity) {
        shm_fail("it cannot map a peer's segment, as from another container", 0);
        peer_free(peer);
        return NULL;
    }
    peer->identity = info->identity;
    peer->pool = base + POOL_OFFSET;
    if (!add_ring(arena, peer)) {
        peer_free(peer);
        return NULL;
    }
    try_single_copy(arena, info, peer);
    return peer;
}

struct shm_peer *shm_arena_meet(struct shm_arena *arena, const struct peer_info *info)
{
    pthread_mutex_lock(&arena->lock);
    struct shm_peer *peer = arena->peers;
    while (peer && peer->identity != info->identity)
        peer = peer->next;
    if (peer && peer->is_forbidden)
        try_single_copy(arena, info, peer);
    if (!peer && (peer = map_peer(arena, info))) {
        peer->next = arena->peers;
        arena->peers = peer;
    }
    pthread_mutex_unlock(&arena->lock);
    return peer;
}

void shm_arena_admit(struct shm_arena *arena, const struct peer_info *info)
{
    pthread_mutex_lock(&arena->lock);
    if (arena->limits.single_copy)
        yama_admit(info->process);
    pthread_mutex_unlock(&arena->lock);
}

bool shm_peer_is_forbidden(const struct shm_peer *peer)
{
    return peer->is_forbidden;
}

bool shm_peer_allows_single_copy(const struct shm_peer *peer)
{
    return peer->process != 0;
}
