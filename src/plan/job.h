/* What the planner hands to a back end: one stage, bound to memory and to a rectangle.
 *
 *     load program  ->  [ resample | warp | reduce | terrain | nothing ]  ->  store program
 *
 * Arguments have been checked, all memory is on the back end's device, and the output overlaps no
 * load. A back end chooses its kernel from the job alone. */
#ifndef PF_PLAN_JOB_H
#define PF_PLAN_JOB_H

#include "plan/program.h"
#include "resample/list.h"
#include "terrain/faults.h"
#include "warp/projection.h"

typedef enum pf_stage_kind {
    PF_STAGE_MAP,     /* the store program alone */
    PF_STAGE_FILTER,  /* a separable resample */
    PF_STAGE_NEAREST, /* one tap an axis, copied exactly */
    PF_STAGE_REDUCE,
    PF_STAGE_TERRAIN, /* like a resample of one float32 channel, with no load program or weights */
    PF_STAGE_WARP,    /* like a resample, with no weights; the sampler point is like nearest */
} pf_stage_kind;

/* The axes of a resampling stage. The planner orders them by the source's memory: x is the axis
 * along which it runs forwards, and planar channels are on the plane axis instead of the last. */
enum { PF_AXIS_IMAGE, PF_AXIS_PLANE, PF_AXIS_Y, PF_AXIS_X, PF_AXIS_CHANNEL, PF_RESAMPLE_AXES };

/* How a filtering stage's passes run. Exact ones take bytes, and Pillow's weights: each sums in
 * integers, rounds half up and saturates to a byte, so their order is part of the result. */
typedef enum pf_passes {
    PF_PASSES_FREE, /* in any order and arithmetic that keep the bounds */
    PF_PASSES_EXACT_VERTICAL_FIRST,
    PF_PASSES_EXACT_HORIZONTAL_FIRST,
} pf_passes;

typedef struct pf_stage {
    pf_stage_kind kind;
    /* Runs at the output's coordinates. Its result type is the output's. */
    pf_program store;

    /* The rest is for stages with a middle. */

    /* Runs at the source's coordinates. Its result type is that of the samples to resample
     * or reduce. Neither program of a reducing stage is per pixel. */
    pf_program load;
    /* Never the mean. A product's samples are float32 or float64. Each output reduces 2 or more. */
    pf_reduction reduction;
    const pf_weights *vertical, *horizontal;
    pf_passes passes;
    /* Unless NULL, there are no weights: each of the job's images has axes of its own. All loads of
     * the load program read that image, and their offsets and strides count its channels. */
    const pf_image_list *list;
    pf_fault_table *faults; /* of a terrain */
    /* Of a warp, whose x and y are the image's own, however its memory lies. */
    pf_projection *warp;
    /* Resampled at once. The output has as many, unless the store program is per pixel. */
    int64_t channels;
    /* Of PF_CODE_FILTERED: float32 or float64, the least precision in which to filter; for nearest,
     * the load program's result type; for a reduction, the type that pf_reduce() gives. */
    pf_dtype filtered_dtype;
    /* The type to which the store program casts resampled values before any other use, or 0. A
     * kernel may hand them over already cast, and need only be as accurate as that type. */
    pf_dtype rounded_dtype;
} pf_stage;

static inline bool pf_stage_has_load(const pf_stage *stage) {
    return stage->kind != PF_STAGE_MAP && stage->kind != PF_STAGE_TERRAIN;
}

static inline bool pf_stage_filters(const pf_stage *stage) {
    return stage->warp ? stage->warp->sampler != PF_SAMPLER_POINT : stage->kind == PF_STAGE_FILTER;
}

/* The element at coordinates c is `offset + sum(c[i] * strides[i])` bytes into `memory`, at any
 * alignment. Only the elements that the job's rectangle needs exist: `offset` alone may point far
 * outside. The strides of a per-pixel program's loads are 0 on the channel axis. */
typedef struct pf_access {
    void *memory; /* an address, or what the back end's alloc gave; NULL for a coordinate */
    int64_t offset;
    int64_t strides[PF_MAX_DIMS];
    pf_dtype dtype;
} pf_access;

/* What a program reads. */
typedef struct pf_operands {
    pf_access loads[PF_MAX_LOADS];
    double scalars[PF_MAX_SCALARS];
} pf_operands;

/* In seconds. */
typedef struct pf_job_times {
    double compiling, running;
} pf_job_times;

typedef struct pf_job {
    const pf_stage *stage;
    /* The output coordinates to compute; never empty.
     *
     * Resampling and terrain: the PF_RESAMPLE_AXES, y and x in whole-image coordinates, the others
     * from 0, and the channel axis whole. Sources outside pf_weights_span() must not be read.
     *
     * Map: 1 or more axes, all from 0, merged where every access allows it, with the output's
     * smallest stride last. The results of a per-pixel program are not among them.
     *
     * Reduce: all from 0, and merged likewise. The first `kept_ndim`, which may be 0, are the
     * output's; the rest, 1 or more, are reduced, and the output and the store program's loads have
     * stride 0 on them. Within each group the load program's smallest strides are last. */
    int ndim, kept_ndim;
    pf_region region;
    pf_access output;
    int64_t result_stride; /* bytes between the results of a per-pixel store program */
    pf_operands load, store;
    /* Of a warp: load i is level first_level + 1 + i, in the filtered type, aligned to that. Of
     * these and of the first, only what pf_job_level_needs() gives may be read. */
    pf_operands pyramid;
    /* Of a list: one for each coordinate on the image axis. On OpenCL they share one memory. */
    const pf_image *images;

    /* Unless NULL, what the stage's job in the last piece of this pass left, or NULL at first. The
     * back end may put a block from malloc() there, to save work that pieces share. */
    void **memo;

    int threads; /* 0 for as many as the process may use */
    unsigned disable;
    void *stream;
    pf_job_times *times; /* unless NULL, a back end that queues waits, and adds its times here */
} pf_job;

static inline pf_box pf_region_box(const pf_region *region) {
    return (pf_box){region->start[PF_AXIS_X], region->stop[PF_AXIS_X], region->start[PF_AXIS_Y],
                    region->stop[PF_AXIS_Y]};
}

static inline pf_box pf_job_level_needs(const pf_job *job, int level) {
    return pf_projection_needs(job->stage->warp, level, pf_region_box(&job->region), NULL);
}

/* Narrows the job of a list to `count` of its images. */
static inline void pf_job_take_images(pf_job *job, int64_t first, int64_t count) {
    job->images += first;
    job->region.stop[PF_AXIS_IMAGE] = count;
    job->output.offset += first * job->output.strides[PF_AXIS_IMAGE];
    for (int i = 0; i < job->stage->store.load_count; i++)
        job->store.loads[i].offset += first * job->store.loads[i].strides[PF_AXIS_IMAGE];
}

#endif
