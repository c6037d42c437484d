/* Programs with a bug that can be switched on. Each must pass without it, and be caught with it. */
#ifndef COLL_TESTS_GPU_PLANTED_H
#define COLL_TESTS_GPU_PLANTED_H

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>

enum { BYTES = 4096 };
/* Enough for a race to show with any seed. */
enum { TRIES = 100 };

struct program {
    const char *name;
    void (*run)(bool bug);
    int ranks;
    const char *symptom; /* what the bug makes a rank print */
};

#define PROGRAM(function, ranks, symptom)   \
    {                                       \
#function, function, ranks, symptom \
    }
#define BREAKS(rule) "doubles: " rule ": "
#define WRONG_DATA "wrong data"

/* Each ends with an empty entry. */
extern const struct program cuda_programs[], nccl_programs[];

/* A program starts with device 0 of two current, and a stream that does not block. */
extern int rank;
extern CUstream stream;

#define EXPECT(call, value) expect(#call, call, value)
#define OK(call) expect(#call, call, 0)
void expect(const char *call, long result, long expected);

/* Gives rank 1 a copy of rank 0's bytes. */
void share(void *data, size_t bytes);
void barrier(void);

void use_device(CUdevice device);
/* Each of BYTES, and filled with `value` on return. */
CUdeviceptr device_block(int value);
char *pinned_block(int value);
void check_host(const char *block, int value);
/* Waits for the stream first. */
void check_device(CUdeviceptr block, int value);

static inline char *pointer(CUdeviceptr address)
{
    return (char *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
