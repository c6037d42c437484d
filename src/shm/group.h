/* Some of a node's ranks, with a control block of each one's arena to make transfers through. One
 * thread at a time may use a group. */
#ifndef COLL_SHM_GROUP_H
#define COLL_SHM_GROUP_H

#include "shm/arena.h"

/* Where a member's control block lies. */
struct control_place {
    uint64_t first_step; /* later than any that the block has served */
    int64_t offset;
    int segment;
    uint32_t context; /* what marks its owner's messages as this group's */
    bool is_mapped;   /* it lies in the segment that every peer has mapped */
};

struct group_member {
    struct shm_peer *peer;
    struct control_place place;
    struct locality locality;
};

struct shm_group;

/* Takes a control block for a group of up to `most` ranks. NULL if there is no room. */
struct shm_group *shm_group_create(struct shm_arena *arena, int most);
struct control_place shm_group_place(const struct shm_group *group);
/* Local, once all members have told their places. Returns false if memory ran out, or a place
 * could not be mapped. */
bool shm_group_join(struct shm_group *group, const struct group_member *members, int size, int rank,
                    bool single_copy);
/* Waits for nobody: its memory is used again once its readers are done. Accepts NULL. */
void shm_group_free(struct shm_group *group);

#endif
