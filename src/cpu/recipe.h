/* The arithmetic of a filtering stage. It follows from the stage alone, never from the rectangle,
 * the threads or the instruction set, so that these cannot change a result. */
#ifndef PF_CPU_RECIPE_H
#define PF_CPU_RECIPE_H

#include "cpu/kernels.h"
#include "plan/job.h"

typedef struct pf_recipe {
    pf_precision precision;
    pf_order order;
    pf_row_kernel *blend_row; /* the horizontal pass; NULL if that transposes */
    pf_dtype sample_dtype;    /* that the first pass reads and the second writes */
    bool short_sums;          /* in the vertical pass */
    bool paired;              /* the horizontal pass's sources */
    /* Of a sample: between the passes, in a source column, and in a column of results. */
    int64_t intermediate_size, column_size, result_size;
    const pf_taps *vertical, *horizontal;
    int vertical_shift, horizontal_shift;
    double nanoseconds; /* rough, for one output sample */
} pf_recipe;

pf_status pf_recipe_choose(pf_recipe *recipe, const pf_stage *stage, pf_error *error);

#endif
