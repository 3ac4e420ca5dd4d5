/* The kinds of stage. Each runs a job, or with `description` only says how it would. */
#ifndef PF_CPU_STAGES_H
#define PF_CPU_STAGES_H

#include "plan/job.h"

pf_status pf_cpu_map(const pf_job *job, pf_text *description, pf_error *error);
pf_status pf_cpu_filter(const pf_job *job, pf_text *description, pf_error *error);
pf_status pf_cpu_nearest(const pf_job *job, pf_text *description, pf_error *error);
pf_status pf_cpu_list(const pf_job *job, pf_text *description, pf_error *error);
pf_status pf_cpu_reduce(const pf_job *job, pf_text *description, pf_error *error);
pf_status pf_cpu_warp(const pf_job *job, pf_text *description, pf_error *error);
pf_status pf_cpu_terrain(const pf_job *job, pf_text *description, pf_error *error);

/* The threads to give a job that runs `program` once for each of its coordinates. */
int pf_job_threads(const pf_job *job, const pf_program *program, int64_t tiles);

/* What follows the name of a map or a reduction. */
void pf_describe_tiles(const pf_job *job, int64_t tiles, int threads, pf_text *description);

#endif
