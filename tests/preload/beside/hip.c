/* A test double of ROCm's runtime. The rank in TEST_DEVICE_RANK has a device. */
#include <stdlib.h>
#include <string.h>

int hipGetDeviceCount(int *count);

int hipGetDeviceCount(int *count)
{
    enum { NO_DEVICE = 100 };
    const char *rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    const char *owner = getenv("TEST_DEVICE_RANK");
    *count = rank && owner && strcmp(rank, owner) == 0;
    return *count ? 0 : NO_DEVICE;
}
