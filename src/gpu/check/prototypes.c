/* Compiles only if the hand-written declarations agree with the vendors' headers. The build says
 * which of those it has found. */
#include "gpu/cuda_api.h"
#include "gpu/opencl_api.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a type. */
#define CHECK_FUNCTION(result, name, parameters)                                                   \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&name), result(*) parameters), #name);
/* NOLINTEND(bugprone-macro-parentheses) */
#define CHECK_CONSTANT(name, value) _Static_assert((name) == (value), #name);

#ifdef PF_HAVE_CUDA_HEADER
#include <cuda.h>
PF_CUDA_FUNCTIONS(CHECK_FUNCTION)
PF_CUDA_CONSTANTS(CHECK_CONSTANT)
_Static_assert(sizeof(pf_cu_pool_properties) == sizeof(CUmemPoolProps) &&
                   offsetof(pf_cu_pool_properties, device) == offsetof(CUmemPoolProps, location.id),
               "CUmemPoolProps");
#define CHECK_COPY(ours, theirs)                                                                   \
    _Static_assert(offsetof(pf_cu_rows_copy, ours) == offsetof(CUDA_MEMCPY2D, theirs), #theirs);
CHECK_COPY(from.memory_type, srcMemoryType)
CHECK_COPY(from.host, srcHost)
CHECK_COPY(from.address, srcDevice)
CHECK_COPY(from.pitch, srcPitch)
CHECK_COPY(to.x, dstXInBytes)
CHECK_COPY(to.pitch, dstPitch)
CHECK_COPY(width, WidthInBytes)
CHECK_COPY(height, Height)
_Static_assert(sizeof(pf_cu_rows_copy) == sizeof(CUDA_MEMCPY2D), "CUDA_MEMCPY2D");
#endif

#ifdef PF_HAVE_NVRTC_HEADER
#include <nvrtc.h>
PF_NVRTC_FUNCTIONS(CHECK_FUNCTION)
PF_NVRTC_CONSTANTS(CHECK_CONSTANT)
#endif

#ifdef PF_HAVE_NVJPEG_HEADER
#include <nvjpeg.h>
#define PF_NVJ_IMAGE nvjpegImage_t
#define PF_NVJ_DEVICE_ALLOCATOR nvjpegDevAllocator_t
#define PF_NVJ_PINNED_ALLOCATOR nvjpegPinnedAllocator_t
#include "gpu/nvjpeg_api.h"
PF_NVJPEG_FUNCTIONS(CHECK_FUNCTION)
PF_NVJPEG_CONSTANTS(CHECK_CONSTANT)
_Static_assert(sizeof(pf_nvj_image) == sizeof(nvjpegImage_t) &&
                   offsetof(pf_nvj_image, pitch) == offsetof(nvjpegImage_t, pitch),
               "nvjpegImage_t");
#endif

#ifdef PF_HAVE_OPENCL_HEADER
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
PF_OPENCL_FUNCTIONS(CHECK_FUNCTION)
PF_OPENCL_CONSTANTS(CHECK_CONSTANT)
#endif
