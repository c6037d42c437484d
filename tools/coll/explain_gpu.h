/* The part of `coll explain` that is about device memory. */
#ifndef COLL_TOOLS_EXPLAIN_GPU_H
#define COLL_TOOLS_EXPLAIN_GPU_H

#include "select/gpu_path.h"

enum gpu_use { GPUS_NONE, GPUS_OWN, GPUS_SHARED };

/* Returns false, with the cause in coll_last_error, for a word that is neither. */
bool read_gpu_use(const char *text, enum gpu_use *use);
void print_gpu_paths(enum gpu_use use, coll_op op, const struct cost_input *call);

#endif
