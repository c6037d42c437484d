/* Accelerators whose pointers coll would take for the host's: ROCm's and Level Zero's. */
#ifndef COLL_GPU_UNKNOWN_DEVICES_H
#define COLL_GPU_UNKNOWN_DEVICES_H

#include <stdbool.h>

/* Whether the process has loaded such a runtime, and that has a device. An MPI that accepts its
 * pointers has loaded it by the time that it is initialised. */
bool has_unknown_devices(void);

#endif
