/* Kernel families. A family describes the kernel for a job once, and that one description is
 * launched, explained or turned into source:
 *
 *     dialect, instructions, #defines, Arguments, values.cl, memory.cl, operations.cl if needed,
 *     programs, parts, the family's file, entry point
 *
 * The family's file defines what the entry point calls in every thread:
 *
 *     INLINE void run_block(const Arguments *a, i64 block, SHARED u8 *shared);
 *
 * Programs, defines, `threads` and `min_blocks` pick the compiled kernel; all else may change from
 * launch to launch. So the defines must settle which arguments there are. */
#ifndef PF_GPU_KERNEL_H
#define PF_GPU_KERNEL_H

#include <string.h>

#include "gpu/layout.h"

typedef struct pf_gpu_context pf_gpu_context;
typedef struct pf_gpu_kernel pf_gpu_kernel;

typedef struct pf_gpu_family {
    const char *name; /* an identifier */
    /* The build embeds kernels/NAME.* as `const char pf_gpu_source_NAME[]`. */
    const char *source;
    bool (*takes)(const pf_gpu_target *target, const pf_job *job);
    /* Sets the launch's shape, and adds programs, defines and arguments. Runs at every launch. */
    pf_status (*configure)(pf_gpu_kernel *kernel, pf_error *error);
} pf_gpu_family;

/* families.c lists them in order of preference. */
extern const pf_gpu_family pf_gpu_list_mma, pf_gpu_list, pf_gpu_map, pf_gpu_reduce, pf_gpu_nearest,
    pf_gpu_resample_mma, pf_gpu_resample_mma_exact, pf_gpu_resample_exact, pf_gpu_resample_window,
    pf_gpu_resample, pf_gpu_terrain_steps, pf_gpu_terrain_bands, pf_gpu_warp;

enum {
    PF_GPU_MAX_DEFINES = 32,
    PF_GPU_MAX_PARTS = 4,
    /* Those of two programs and a pyramid, and 96 for the output and the family. */
    PF_GPU_MAX_ARGUMENTS = 3 * PF_MAX_LOADS * (PF_MAX_DIMS + 2) + 2 * PF_MAX_SCALARS + 96,
};

typedef struct pf_gpu_define {
    const char *name;
    int64_t value;
} pf_gpu_define;

/* Called `name`, `index`, `field` and `axis` run together, less those that are NULL or -1. */
typedef struct pf_gpu_argument {
    const char *type, *name, *field;
    int16_t index, axis;
    uint32_t size;
    union {
        void *memory;
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
    } value;
} pf_gpu_argument;

static inline bool pf_gpu_is_memory(const pf_gpu_argument *argument) {
    return strchr(argument->type, '*') != NULL;
}

struct pf_gpu_kernel {
    const pf_gpu_target *target;
    const pf_job *job;
    const pf_gpu_family *family;
    pf_gpu_context *context; /* NULL unless the kernel is to be launched */

    /* The family sets these; they start as 0. */
    int threads;    /* of a block; THREADS in the source */
    int min_blocks; /* on a multiprocessor, to which CUDA's compiler fits registers; 0 for any */
    int64_t blocks; /* any number */
    /* These are numbered after the others, and start when all of those have finished. */
    int64_t later_blocks;
    int64_t shared_bytes; /* aligned to 16 */
    /* Launches no more blocks than the device holds at once. Each then does the work of `block`,
     * `block + BLOCK_COUNT` and so on. */
    bool persistent;
    double steps_per_block; /* instructions, at worst, that programs and taps do not account for */
    const char *tuned_for;  /* the class of job whose winning shape it has */

    pf_gpu_layout load, store;
    int64_t scratch_bytes;
    int scratch_argument;
    /* Unless NULL, called at the launch: gives the bytes with which the scratch starts, for free()
     * even on failure, and may raise its size. */
    pf_status (*fill_scratch)(pf_gpu_kernel *kernel, pf_gpu_bytes *bytes, pf_error *error);
    int part_count;
    const char *parts[PF_GPU_MAX_PARTS];
    int define_count, argument_count;
    /* Where a launch cannot carry all the arguments, the numbers among so many of the first travel
     * in a buffer instead, argument i at byte 8 i. */
    int spilled_numbers;
    pf_gpu_define defines[PF_GPU_MAX_DEFINES];
    pf_gpu_argument arguments[PF_GPU_MAX_ARGUMENTS];
};

/* Describes the kernel of the first family that takes the job. */
pf_status pf_gpu_configure(pf_gpu_kernel *kernel, const pf_gpu_target *target,
                           pf_gpu_context *context, const pf_job *job, pf_error *error);

/* The same for one family. */
pf_status pf_gpu_configure_as(const pf_gpu_family *family, pf_gpu_kernel *kernel,
                              const pf_gpu_target *target, pf_gpu_context *context,
                              const pf_job *job, pf_error *error);

/* A scalar or constant of an integer type. As a double, int64's largest has rounded up. */
static inline int64_t pf_gpu_integer(double value) {
    return value >= 0x1p63 ? INT64_MAX : (int64_t)value;
}

/* Equal for kernels that have the same source. */
uint64_t pf_gpu_kernel_key(const pf_gpu_kernel *kernel);

/* Adds an embedded file before the family's own. The defines must settle which. */
void pf_gpu_add_part(pf_gpu_kernel *kernel, const char *source);

/* Names and types are kept, not copied. Defines are also the tiling that a plan's explanation
 * shows. Arguments are the members of the source's `Arguments`. */
void pf_gpu_add_define(pf_gpu_kernel *kernel, const char *name, int64_t value);
void pf_gpu_add_int(pf_gpu_kernel *kernel, const char *name, int64_t value); /* fits 32 bits */
void pf_gpu_add_i64(pf_gpu_kernel *kernel, const char *name, int64_t value);
/* NAME0, NAME1 and so on. */
void pf_gpu_add_i64s(pf_gpu_kernel *kernel, const char *name, int count, const int64_t *values);
/* GLOBAL u8 *NAME_memory, with `index` after NAME unless it is -1. */
void pf_gpu_add_memory(pf_gpu_kernel *kernel, const char *name, int index, void *memory);
/* GLOBAL u8 *NAME_memory, and i64 NAME_offset, NAME_stride0, NAME_stride1 and so on. */
void pf_gpu_add_access(pf_gpu_kernel *kernel, const char *name, const pf_access *access);

/* The ints source_y_start, source_y_stop, source_x_start and source_x_stop: all that a resampling
 * job may read. */
void pf_gpu_add_source_span(pf_gpu_kernel *kernel);

/* GLOBAL u8 *scratch: that many bytes, of any content, for this launch alone. */
void pf_gpu_add_scratch(pf_gpu_kernel *kernel, int64_t bytes);

/* A kind of table that kernels read, derived from weights and up to four numbers. */
enum { PF_GPU_TABLE_PARAMETERS = 4 };
typedef struct pf_gpu_table {
    const char *type; /* of the argument, such as "GLOBAL const int *" */
    pf_status (*build)(const pf_weights *weights, const int32_t *parameters, pf_gpu_bytes *bytes,
                       pf_error *error);
} pf_gpu_table;

/* Gives a table `count` zeroed elements. */
pf_status pf_gpu_allocate_table(pf_gpu_bytes *bytes, int64_t count, size_t size, pf_error *error);

/* Writes an integer weight's `count` bytes `pitch` apart, from the lowest. The last is signed. */
static inline void pf_gpu_set_weight_bytes(uint8_t *to, int64_t pitch, int count, int32_t weight) {
    for (int i = 0; i < count; i++)
        to[i * pitch] = (uint8_t)((uint32_t)weight >> 8 * i);
}

/* Writes element `index` of an array of float32 or float64, by the `size` of one. */
static inline void pf_gpu_set_weight(void *weights, int size, int64_t index, double weight) {
    if (size == sizeof(float))
        ((float *)weights)[index] = (float)weight;
    else
        ((double *)weights)[index] = weight;
}

/* The table is built and uploaded at its first launch, and stays on the device as long as the
 * weights last. What the host needs to know of it belongs in a pf_weights_table() of its own. */
pf_status pf_gpu_add_table(pf_gpu_kernel *kernel, const char *name, const pf_gpu_table *table,
                           const pf_weights *weights,
                           const int32_t parameters[PF_GPU_TABLE_PARAMETERS], pf_error *error);

/* Adds the stage's load program, reading `operands`, as these functions. `at` holds the job's
 * coordinates of the run's first element; `from` and `to` bound the positions that exist, counted
 * from there, and may lie outside the run. Results are in memory order, channels last.
 *
 *     bool load_is_inside(int from, int to);     whether a fetch may skip its checks
 *     void load_fetch(const Arguments *a, const i64 *at, int from, int to, bool inside,
 *                     load_raw *raw);            what does not exist reads as 0
 *     void load_compute(const Arguments *a, const i64 *at, const load_raw *raw,
 *                       load_value *results);
 *
 * If the family sets `load.movable`, there is also this, after which coordinates count from `at`.
 * A loop that moves a copy of the arguments along multiplies no strides.
 *
 *     void load_move(Arguments *a, const i64 *at);
 *
 * The first three are apart so that a kernel can start several fetches before it waits for one. A
 * family whose channels are not on the next axis sets `load.channel_shift` first. For a list, two
 * more numbers follow the coordinates: the pixel's offset, and its image's stride of channels. */
void pf_gpu_add_load(pf_gpu_kernel *kernel, const pf_operands *operands, pf_gpu_run run);

/* Adds the store program and the output, as the same functions for `store`, and this one, which
 * does it all. `filtered` holds the run's resampled values, channels last. It keeps
 * `store.channel_shift` likewise.
 *
 *     void store_run(const Arguments *a, const i64 *at, int from, int to,
 *                    const filtered_value *filtered); */
void pf_gpu_add_store(pf_gpu_kernel *kernel, pf_gpu_run run);

#endif
