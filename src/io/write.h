/* The steps of writing one file, for pf_file_write() and pf_file_write_many(). */
#ifndef PF_IO_WRITE_H
#define PF_IO_WRITE_H

#include "io/carry.h"
#include "io/sink.h"

/* Starts as zeros. */
typedef struct pf_write_job {
    pf_write_options options;
    const char *path;
    const pf_file_format *format;
    pf_carried carried;
    pf_encoder encoder;
    pf_plan *plan;
    pf_run_options run;
    pf_writer writer;
    pf_sink sink;
    bool shares_source; /* so the source's pixels are counted elsewhere */
} pf_write_job;

/* Decides everything, and touches neither pixels nor files. */
pf_status pf_write_prepare(pf_write_job *job, pf_array *image, const char *path,
                           const pf_write_options *options, const pf_run_options *run,
                           pf_error *error);

/* Of the pixels that a file holds; it may be NULL. */
double pf_write_source_bytes(const pf_file *source);

/* pf_plan_stream_check() and pf_plan_stream_least() of the job. */
pf_status pf_write_check(pf_write_job *job, pf_error *error);
pf_status pf_write_least(pf_write_job *job, size_t *bytes, pf_error *error);

/* Fills the job's sink, which is left to be committed. */
pf_status pf_write_store(pf_write_job *job, pf_error *error);

void pf_write_report_losses(pf_write_job *job, const pf_array *image);

/* Also after a failure. Discards what was not committed. */
void pf_write_clear(pf_write_job *job);

#endif
