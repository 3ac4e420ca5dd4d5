/* The parts of CUDA's driver and of NVRTC that are used, so that building needs no toolkit. Their
 * enumerations are `unsigned` here. */
#ifndef PF_GPU_CUDA_API_H
#define PF_GPU_CUDA_API_H

#include "gpu/library.h"

typedef unsigned pf_cu_result;
typedef unsigned long long pf_cu_address;
typedef struct CUctx_st *pf_cu_context;
typedef struct CUstream_st *pf_cu_stream;
typedef struct CUevent_st *pf_cu_event;
typedef struct CUmod_st *pf_cu_module;
typedef struct CUfunc_st *pf_cu_function;
typedef struct CUmemPoolHandle_st *pf_cu_pool;
typedef struct _nvrtcProgram *pf_nvrtc_program;

/* The layout of the driver's struct CUmemPoolProps_st. */
struct CUmemPoolProps_st;
typedef struct pf_cu_pool_properties {
    unsigned allocation_type, handle_types, location_type;
    int device;
    void *security;
    unsigned char reserved[64];
} pf_cu_pool_properties;

/* The layout of the driver's struct CUDA_MEMCPY2D_st. */
struct CUDA_MEMCPY2D_st;
typedef struct pf_cu_rows {
    size_t x, y;
    unsigned memory_type;
    void *host;
    pf_cu_address address;
    void *array;
    size_t pitch;
} pf_cu_rows;
typedef struct pf_cu_rows_copy {
    pf_cu_rows from, to;
    size_t width, height;
} pf_cu_rows_copy;

/* clang-format off */
#define PF_CUDA_FUNCTIONS(X) \
    X(pf_cu_result, cuInit, (unsigned)) \
    X(pf_cu_result, cuDriverGetVersion, (int *)) \
    X(pf_cu_result, cuGetErrorString, (pf_cu_result, const char **)) \
    X(pf_cu_result, cuDeviceGetCount, (int *)) \
    X(pf_cu_result, cuDeviceGet, (int *, int)) \
    X(pf_cu_result, cuDeviceGetName, (char *, int, int)) \
    X(pf_cu_result, cuDeviceGetAttribute, (int *, unsigned, int)) \
    X(pf_cu_result, cuDevicePrimaryCtxRetain, (pf_cu_context *, int)) \
    X(pf_cu_result, cuDevicePrimaryCtxRelease_v2, (int)) \
    X(pf_cu_result, cuCtxPushCurrent_v2, (pf_cu_context)) \
    X(pf_cu_result, cuCtxPopCurrent_v2, (pf_cu_context *)) \
    X(pf_cu_result, cuCtxSynchronize, (void)) \
    X(pf_cu_result, cuStreamCreate, (pf_cu_stream *, unsigned)) \
    X(pf_cu_result, cuStreamSynchronize, (pf_cu_stream)) \
    X(pf_cu_result, cuMemAlloc_v2, (pf_cu_address *, size_t)) \
    X(pf_cu_result, cuMemFree_v2, (pf_cu_address)) \
    X(pf_cu_result, cuDeviceTotalMem_v2, (size_t *, int)) \
    X(pf_cu_result, cuMemPoolCreate, (pf_cu_pool *, const struct CUmemPoolProps_st *)) \
    X(pf_cu_result, cuMemPoolSetAttribute, (pf_cu_pool, unsigned, void *)) \
    X(pf_cu_result, cuMemAllocFromPoolAsync, (pf_cu_address *, size_t, pf_cu_pool, pf_cu_stream)) \
    X(pf_cu_result, cuMemFreeAsync, (pf_cu_address, pf_cu_stream)) \
    X(pf_cu_result, cuMemcpyHtoDAsync_v2, (pf_cu_address, const void *, size_t, pf_cu_stream)) \
    X(pf_cu_result, cuMemcpyDtoHAsync_v2, (void *, pf_cu_address, size_t, pf_cu_stream)) \
    X(pf_cu_result, cuMemcpyDtoDAsync_v2, (pf_cu_address, pf_cu_address, size_t, pf_cu_stream)) \
    X(pf_cu_result, cuMemcpy2DAsync_v2, (const struct CUDA_MEMCPY2D_st *, pf_cu_stream)) \
    X(pf_cu_result, cuMemHostAlloc, (void **, size_t, unsigned)) \
    X(pf_cu_result, cuMemFreeHost, (void *)) \
    X(pf_cu_result, cuPointerGetAttributes, (unsigned, unsigned *, void **, pf_cu_address)) \
    X(pf_cu_result, cuStreamWaitEvent, (pf_cu_stream, pf_cu_event, unsigned)) \
    X(pf_cu_result, cuEventCreate, (pf_cu_event *, unsigned)) \
    X(pf_cu_result, cuEventRecord, (pf_cu_event, pf_cu_stream)) \
    X(pf_cu_result, cuEventQuery, (pf_cu_event)) \
    X(pf_cu_result, cuEventSynchronize, (pf_cu_event)) \
    X(pf_cu_result, cuEventDestroy_v2, (pf_cu_event)) \
    X(pf_cu_result, cuEventElapsedTime, (float *, pf_cu_event, pf_cu_event)) \
    X(pf_cu_result, cuLaunchHostFunc, (pf_cu_stream, void (*)(void *), void *)) \
    X(pf_cu_result, cuModuleLoadData, (pf_cu_module *, const void *)) \
    X(pf_cu_result, cuModuleUnload, (pf_cu_module)) \
    X(pf_cu_result, cuModuleGetFunction, (pf_cu_function *, pf_cu_module, const char *)) \
    X(pf_cu_result, cuFuncGetAttribute, (int *, unsigned, pf_cu_function)) \
    X(pf_cu_result, cuFuncSetAttribute, (pf_cu_function, unsigned, int)) \
    X(pf_cu_result, cuOccupancyMaxActiveBlocksPerMultiprocessor, \
      (int *, pf_cu_function, int, size_t)) \
    X(pf_cu_result, cuLaunchKernel, \
      (pf_cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
       pf_cu_stream, void **, void **))

#define PF_CUDA_CONSTANTS(X) \
    X(CUDA_SUCCESS, 0) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_NO_DEVICE, 100) \
    X(CUDA_ERROR_NOT_READY, 600) \
    X(CU_EVENT_DEFAULT, 0) \
    X(CU_EVENT_BLOCKING_SYNC, 1) \
    X(CU_EVENT_DISABLE_TIMING, 2) \
    X(CU_MEMHOSTALLOC_PORTABLE, 1) \
    X(CU_MEMORYTYPE_HOST, 1) \
    X(CU_MEMORYTYPE_DEVICE, 2) \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
    X(CU_POINTER_ATTRIBUTE_BUFFER_ID, 7) \
    X(CU_STREAM_NON_BLOCKING, 1) \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1) \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1) \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4) \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10) \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
    X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82) \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 106) \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

#define PF_NVRTC_FUNCTIONS(X) \
    X(unsigned, nvrtcVersion, (int *, int *)) \
    X(const char *, nvrtcGetErrorString, (unsigned)) \
    X(unsigned, nvrtcGetNumSupportedArchs, (int *)) \
    X(unsigned, nvrtcGetSupportedArchs, (int *)) \
    X(unsigned, nvrtcCreateProgram, \
      (pf_nvrtc_program *, const char *, const char *, int, const char *const *, \
       const char *const *)) \
    X(unsigned, nvrtcDestroyProgram, (pf_nvrtc_program *)) \
    X(unsigned, nvrtcCompileProgram, (pf_nvrtc_program, int, const char *const *)) \
    X(unsigned, nvrtcGetProgramLogSize, (pf_nvrtc_program, size_t *)) \
    X(unsigned, nvrtcGetProgramLog, (pf_nvrtc_program, char *)) \
    X(unsigned, nvrtcGetCUBINSize, (pf_nvrtc_program, size_t *)) \
    X(unsigned, nvrtcGetCUBIN, (pf_nvrtc_program, char *))

#define PF_NVRTC_CONSTANTS(X) \
    X(NVRTC_SUCCESS, 0) \
    X(NVRTC_ERROR_OUT_OF_MEMORY, 1)
/* clang-format on */

enum { PF_CUDA_CONSTANTS(PF_LIBRARY_CONSTANT) PF_NVRTC_CONSTANTS(PF_LIBRARY_CONSTANT) };

#endif
