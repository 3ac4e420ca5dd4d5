/* How a thread reaches memory. It handles a run of neighbouring positions at once, so that where
 * strides and alignment allow, a few wide loads and stores serve them all. */
#ifndef PF_GPU_LAYOUT_H
#define PF_GPU_LAYOUT_H

#include "gpu/runtime.h"
#include "plan/job.h"

/* A run starts at a multiple of `length` along `axis`, and of `channels` along the channel axis. */
typedef struct pf_gpu_run {
    int axis, length;
    int channels; /* at each position: 1 or more, and all of them for a per-pixel program */
    /* Whether the kernel hands the store program values already cast to the rounded_dtype. */
    bool rounded;
} pf_gpu_run;

typedef enum pf_gpu_packing {
    PF_GPU_STRIDED,     /* element by element */
    PF_GPU_REPEATED,    /* likewise, and the same at every position */
    PF_GPU_INTERLEAVED, /* one range of bytes holds the run */
    PF_GPU_PLANAR,      /* one range of bytes for each channel; outputs only */
    PF_GPU_COORDINATE,  /* no memory */
} pf_gpu_packing;

/* Has no padding, so it may be hashed as bytes. */
typedef struct pf_gpu_placement {
    uint8_t packing;
    uint8_t alignment; /* of each element, or of each range: a power of two up to 16 */
    uint8_t pitch;     /* of a range: bytes from one position to the next; else 0 */
    /* These are for interleaved loads, of which those that share pixels share one fetch. */
    uint8_t leader; /* the load that fetches */
    uint8_t byte;   /* from the leader's element to this load's */
    uint8_t extent; /* bytes at a position, up to the last that is used */
    /* See pf_gpu_anchor_loads(). */
    uint8_t anchor;     /* 0, or 1 more than the load from whose address this one's is found */
    int8_t rows, bytes; /* from there */
} pf_gpu_placement;

/* A program, and all that its source depends on. */
typedef struct pf_gpu_layout {
    const pf_program *program; /* NULL if the kernel does without */
    pf_gpu_run run;
    int channel_shift; /* of the channel axis, from its usual place after the run's */
    bool tabulated;    /* see kernels/byte_table.cl */
    bool movable;      /* has NAME_move(); see kernel.h */
    bool by_words;     /* a store encodes neighbours together, so only store_run() may be used */
    pf_gpu_placement loads[PF_MAX_LOADS];
    pf_gpu_placement output; /* of a store program */
} pf_gpu_layout;

static inline int pf_gpu_channel_axis(const pf_gpu_layout *layout) {
    return layout->run.axis + 1 + layout->channel_shift;
}

/* How often the program runs at each position of a run. */
static inline int pf_gpu_repeats(const pf_gpu_layout *layout) {
    return layout->program->per_pixel ? 1 : layout->run.channels;
}

/* The results at each position of a run. */
static inline int pf_gpu_lanes(const pf_gpu_layout *layout) {
    return layout->program->per_pixel ? layout->program->result_count : layout->run.channels;
}

/* Given the layout's program and run, these place its loads and its output. No coordinate on axis i
 * reaches stops[i]. */
void pf_gpu_place_loads(pf_gpu_layout *layout, const pf_gpu_target *target, int ndim,
                        const int64_t *stops, const pf_operands *operands);
void pf_gpu_place_output(pf_gpu_layout *layout, const pf_gpu_target *target, const pf_job *job);

/* Ties each placed load to an earlier one that is a few rows and bytes away in the same memory, as
 * the taps of a stencil are. The compiler then sees which fetches of neighbouring rows are the
 * same. Rows are along the axis before the run's. */
void pf_gpu_anchor_loads(pf_gpu_layout *layout, int ndim, const pf_operands *operands);

/* Bytes between the results at one position of the output. */
int64_t pf_gpu_lane_stride(const pf_gpu_layout *layout, const pf_job *job);

/* The access's offset, plus its address where the target has addresses: as aligned as it is. */
uint64_t pf_gpu_address(const pf_gpu_target *target, const pf_access *access);

/* How many of a resampling stage's channels a thread takes at once: a divisor of them. */
int pf_gpu_channel_group(const pf_stage *stage);

/* The fewest positions, a power of two, at which `bytes` each come to a multiple of `width`. */
static inline int pf_gpu_positions_to_fill(int64_t bytes, int width) {
    int positions = 1;
    while (positions * bytes % width != 0)
        positions *= 2;
    return positions;
}

#endif
