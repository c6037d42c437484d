#include "gpu/describe.h"

#include "base/text.h"
#include "gpu/driver.h"
#include "gpu/nccl_library.h"

void gpu_describe(char *text, size_t size)
{
    text[0] = '\0';
    const struct gpu_driver *driver = gpu_driver_open(true);
    if (!driver) {
        text_append(text, size, "CUDA: off, because %s\nNCCL: off, because CUDA is\n",
                    coll_last_error());
        return;
    }
    driver->describe(text, size);
    const struct nccl_library *nccl = nccl_library();
    if (nccl)
        text_append(text, size, "NCCL: %d.%d.%d\n", nccl->version / 10000,
                    nccl->version / 100 % 100, nccl->version % 100);
    else
        text_append(text, size, "NCCL: off, because %s\n", coll_last_error());
}
