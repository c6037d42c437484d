/* The ways for a call on device memory, and what the model expects of each. */
#ifndef COLL_SELECT_GPU_PATH_H
#define COLL_SELECT_GPU_PATH_H

#include "algos/algorithm.h"

enum gpu_path { GPU_AUTO, GPU_STAGED, GPU_NCCL, GPU_IPC, GPU_PATHS };

/* Of all a call's blocks together. Below it, no path gains as much as a vote on it costs. No rank
 * knows an alltoallv's size, and a multicast cannot learn that its votes are in vain. */
static inline int64_t gpu_least_voted(coll_op op)
{
    return is_irregular(op) ? 0 : op == COLL_OP_MULTICAST ? MIB : 64 * KIB;
}

/* Here a vote costs well under a hundredth of the call. */
#define ALWAYS_VOTED (4 * MIB)

const char *gpu_path_name(enum gpu_path path);
/* An empty text is "auto". On COLL_ERR_ARGUMENT, coll_last_error says why. */
coll_status gpu_path_parse(const char *text, enum gpu_path *path);

/* How many bytes of each of `blocks` blocks a slice of staging has, and a slot of CUDA IPC in all.
 */
int64_t staging_width(const struct machine *machine, int blocks);
int64_t ipc_slot_bytes(const struct machine *machine);

/* Why a job cannot take a path wherever its GPUs are, or NULL. */
const char *gpu_path_refusal(enum gpu_path path, coll_op op, const struct comm_shape *shape);
/* Picoseconds. The call's bytes are those of its largest block. */
int64_t gpu_path_time(enum gpu_path path, coll_op op, const struct cost_input *call);
/* `ruled_out` has bit 1 << path for each that cannot be taken. Staging always can. */
enum gpu_path gpu_path_choose(coll_op op, const struct cost_input *call, enum gpu_path forced,
                              unsigned ruled_out);

/* The machine as a plan sees it whose rounds are groups of NCCL's sends and receives. */
struct machine machine_under_nccl(const struct machine *machine);

#endif
