/* A libcuda.so.1 that has only one function, to which every odd address is a device's. */
#include <cuda.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): the header's */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    static int context;
    for (unsigned i = 0; i < numAttributes && ptr % 2; i++)
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)data[i] = CU_MEMORYTYPE_DEVICE;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *(void **)data[i] = &context;
    return CUDA_SUCCESS;
}
