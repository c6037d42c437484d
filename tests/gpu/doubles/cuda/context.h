#ifndef COLL_TESTS_GPU_CONTEXT_H
#define COLL_TESTS_GPU_CONTEXT_H

#include <cuda.h>
#include <stdbool.h>

enum { MAX_DEVICES = 8 };

/* Only primary contexts exist: one for each device. */
struct CUctx_st {
    CUdevice device;
    int references;
    unsigned generation; /* counts the times that it was destroyed */
};

bool driver_is_initialised(void);
/* The thread must have one. */
CUcontext context_current(void);
CUuuid device_uuid(CUdevice device);

#endif
