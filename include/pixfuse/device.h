/* Devices and their memory. */
#ifndef PIXFUSE_DEVICE_H
#define PIXFUSE_DEVICE_H

#include "base.h"

typedef enum pf_backend {
    /* For a buffer: host memory. For work: the device named by $PIXFUSE_DEVICE; without that, the
     * GPU that holds the data; else the CPU, or a GPU that has already started if that is estimated
     * to be quicker, copies and compilation included. */
    PF_BACKEND_AUTO = 0,
    PF_BACKEND_CPU,
    PF_BACKEND_CUDA,   /* in the device's primary context, which CUDA's runtime also uses */
    PF_BACKEND_OPENCL, /* numbered across platforms, GPUs first; computes on host buffers */
} pf_backend;

/* A plain value. A GPU's libraries are loaded by the first call that uses it. */
typedef struct pf_device {
    pf_backend backend;
    int index;
} pf_device;

/* Reads "auto", "cpu", "cuda[:N]" or "opencl[:N]". Loads nothing. */
PF_API pf_status pf_device_parse(const char *name, pf_device *device, pf_error *error);

/* "auto", "cpu", "cuda" or "opencl", or NULL for a value that is no back end. */
PF_API const char *pf_backend_name(pf_backend backend);

/* What a device is. A number that it does not tell, or that has no meaning for it, is 0. */
typedef struct pf_device_info {
    size_t struct_size; /* the caller sets this */
    pf_device device;
    char name[128];
    char architecture[128]; /* with its driver's version, such as "sm_90, CUDA 13.0" or "avx2" */
    char problem[504];      /* why it cannot be used, and what to install; empty if it can */
    bool is_gpu;            /* false for the CPU, also through OpenCL */
    bool has_float64;
    int multiprocessors; /* or execution units; of a CPU, the processors that may be used */
    int simd_width;      /* the threads of a warp, or the float32 values of a vector */
    int registers;       /* of 32 bits, on one multiprocessor */
    int threads_per_block, threads_per_multiprocessor;
    int64_t shared_bytes_per_block, shared_bytes_per_multiprocessor;
    int64_t cache_bytes[3]; /* of one data cache of level 1, 2 and 3 */
    int64_t memory_bytes, max_allocation_bytes;
} pf_device_info;

/* These two load the back end's libraries, and start no device. A back end with no device fails,
 * with the reason and what to install. Auto stands for the CPU. */
PF_API pf_status pf_device_count(pf_backend backend, int *count, pf_error *error);
PF_API pf_status pf_device_describe(pf_device device, pf_device_info *info, pf_error *error);

/* Starts the device, or says what is missing. */
PF_API pf_status pf_device_check(pf_device device, pf_error *error);

/* The threads that a run may use by default: the affinity mask's, within the cgroup's quota. */
PF_API int pf_cpu_threads(void);

/* Uninitialised memory on the host or a CUDA device, aligned to 64 bytes or more. Large host blocks
 * ask for huge pages. Returns NULL on failure. */
PF_API void *pf_memory_alloc(pf_device device, size_t bytes, pf_error *error);

/* Frees what pf_memory_alloc() gave for the same device. NULL is ignored. */
PF_API void pf_memory_free(pf_device device, void *memory);

/* Memory from the pool that runs use, which on a GPU is far quicker to get and to give back. Both
 * take effect in the order of `stream` (a CUstream, or NULL for the default one), and neither
 * waits. pf_memory_free() takes such memory too, and first waits for all of the device's work. */
PF_API void *pf_memory_borrow(pf_device device, size_t bytes, void *stream, pf_error *error);
PF_API void pf_memory_give_back(pf_device device, void *memory, void *stream);

/* Host memory that `device` copies by itself, several times as fast as other memory. Pinning is
 * slow, so keep it for many runs. On CUDA, memory that the caller pinned in another way is as good.
 * For the CPU this is pf_memory_alloc(). Returns NULL on failure. */
PF_API void *pf_pinned_alloc(pf_device device, size_t bytes, pf_error *error);

/* Frees what pf_pinned_alloc() gave for the same device. NULL is ignored. */
PF_API void pf_pinned_free(pf_device device, void *memory);

/* Copy between the host and `device`, after the work queued on `stream` (a CUstream, or NULL for
 * the default one). The copy is complete on return. */
PF_API pf_status pf_memory_upload(pf_device device, void *to, const void *from_host, size_t bytes,
                                  void *stream, pf_error *error);
PF_API pf_status pf_memory_download(pf_device device, void *to_host, const void *from, size_t bytes,
                                    void *stream, pf_error *error);

#endif
