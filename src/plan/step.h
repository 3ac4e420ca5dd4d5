/* A step is a stage as the plan holds it: with the nodes that it reads and computes. */
#ifndef PF_PLAN_STEP_H
#define PF_PLAN_STEP_H

#include "plan/job.h"
#include "plan/lower.h"

typedef struct pf_step {
    pf_stage stage;
    const pf_array *node;
    const pf_array *fused;  /* the heavy node within, or NULL */
    int number;             /* among the plan's steps */
    int source;             /* the node's place among the plan's sources */
    pf_map to_stage;        /* from the node's coordinates */
    pf_map from_stage;      /* and back */
    int whole_axis;         /* of the node, on which a rectangle cannot be cut; or -1 */
    bool partial;           /* reduces just its region: the node has the shape of what is reduced */
    pf_lowered load, store; /* own the stage's programs */
    pf_lowered pyramid;     /* of a warp: only loads, of the levels after the first */
} pf_step;

/* Fills a zeroed step that computes `node`. Call pf_step_clear() afterwards, even on failure. */
pf_status pf_step_build(pf_step *step, const pf_array *node, pf_cuts *cuts, pf_error *error);
void pf_step_clear(pf_step *step);

/* For pf_step_build(): these fuse what the step's node would otherwise load by `read`. */
pf_outcome pf_step_resample(pf_step *step, const pf_load *read, pf_cuts *cuts);
pf_outcome pf_step_terrain(pf_step *step, const pf_load *read, pf_cuts *cuts);

/* The type as which elements of `dtype` are copied. Kernels hold a 16-bit float as float32, which
 * would cost two conversions and change the bits of a NaN. */
pf_dtype pf_copied_dtype(pf_dtype dtype);

/* Gives that type to a stage that only moves elements. */
void pf_step_copy_as_bits(pf_step *step);

/* Where the load program runs, for that region of the stage's output. */
pf_region pf_step_source_region(const pf_step *step, const pf_region *region);

/* The same for any level of a warp. */
pf_region pf_step_level_region(const pf_step *step, int level, const pf_region *region);

#endif
