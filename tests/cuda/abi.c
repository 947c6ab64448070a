/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's own declarations of the driver API must be NVIDIA's. The compiler does the checks.
 */
#include <cuda.h>
#include <string.h>

#include "cuda/driver.h"
#include "support/check.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs)
SAME(VOPS_CU_ERROR_NOT_FOUND, CUDA_ERROR_NOT_FOUND);
SAME(VOPS_CU_DEVICE_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(VOPS_CU_DEVICE_SHARED_OPTIN, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
SAME(VOPS_CU_FUNCTION_STATIC_SHARED, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME(VOPS_CU_FUNCTION_MAX_DYNAMIC_SHARED, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME(VOPS_CU_EVENT_DISABLE_TIMING, CU_EVENT_DISABLE_TIMING);
SAME(VOPS_CU_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING);
SAME(VOPS_CU_MEMORY_HOST, CU_MEMORYTYPE_HOST);
SAME(VOPS_CU_MEMORY_DEVICE, CU_MEMORYTYPE_DEVICE);

#define SAME_PLACE(ours, theirs) SAME(offsetof(VopsCuCopy, ours), offsetof(CUDA_MEMCPY2D, theirs))
SAME(sizeof(VopsCuCopy), sizeof(CUDA_MEMCPY2D));
SAME_PLACE(src.memory, srcMemoryType);
SAME_PLACE(src.host, srcHost);
SAME_PLACE(src.device, srcDevice);
SAME_PLACE(src.pitch, srcPitch);
SAME_PLACE(dst.memory, dstMemoryType);
SAME_PLACE(dst.host, dstHost);
SAME_PLACE(dst.device, dstDevice);
SAME_PLACE(dst.pitch, dstPitch);
SAME_PLACE(row_bytes, WidthInBytes);
SAME_PLACE(rows, Height);

#define HAS_TYPE(name, type) __builtin_types_compatible_p(__typeof__(&name), type)
#define SAME_TYPE(name)                                                                            \
    _Static_assert(HAS_TYPE(name, __typeof__(((VopsCudaDriver *)0)->name)) ||                      \
                       HAS_TYPE(name, VopsCuResult(*)(const CUDA_MEMCPY2D *, VopsCuStream)),       \
                   #name);
VOPS_CUDA_DRIVER_FUNCTIONS(SAME_TYPE)

/* cuda.h renames a function that has a newer version. */
static void every_function_is_the_current_version(void)
{
#define EXPANDED(name) #name
#define SAME_NAME(name) CHECK_THAT(strcmp(#name, EXPANDED(name)) == 0, #name " is outdated");
    VOPS_CUDA_DRIVER_FUNCTIONS(SAME_NAME)
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {CHECK_TEST(every_function_is_the_current_version)};
    return check_main(argc, argv, tests, COUNT_OF(tests));
}
