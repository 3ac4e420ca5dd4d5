/* Stages that resample a list of images. */
#ifndef PF_PLAN_LIST_H
#define PF_PLAN_LIST_H

#include "plan/call.h"

/* What is in memory of the image, as (y, x, channel). */
pf_block pf_image_block(const pf_image_list *list, const pf_image *image);

/* Refuses an output that overlaps an image. */
pf_status pf_list_check_output(const pf_image_list *list, const pf_given *output, pf_error *error);

/* Like pf_engine_run(), for a GPU and a list on the host. Complete on return. */
pf_status pf_list_upload_and_run(const pf_engine *engine, const pf_job *job, int stage,
                                 const pf_run_options *options, pf_error *error);

#endif
