/* The GPUs and NCCL, for people. */
#ifndef COLL_GPU_DESCRIBE_H
#define COLL_GPU_DESCRIBE_H

#include <stddef.h>

/* Writes lines of "name: value" on the driver, each GPU and NCCL, or on why they are off. It loads
 * and initialises CUDA, so the library itself never calls it. */
void gpu_describe(char *text, size_t size);

#endif
