/* Copies of a caller's options, which may be NULL or from another release. */
#ifndef PF_IO_OPTIONS_H
#define PF_IO_OPTIONS_H

#include <pixfuse/io.h>

#include "core/status.h"

static inline pf_status pf_read_open_options(pf_open_options *options, const pf_open_options *given,
                                             pf_error *error) {
    PF_TRY(pf_read_options(options, sizeof *options, sizeof *options, given, error));
    options->struct_size = sizeof *options;
    return PF_OK;
}

static inline pf_status pf_read_run_options(pf_run_options *options, const pf_run_options *given,
                                            pf_error *error) {
    const size_t first_size = offsetof(pf_run_options, max_memory) + sizeof options->max_memory;
    PF_TRY(pf_read_options(options, sizeof *options, first_size, given, error));
    options->struct_size = sizeof *options;
    return PF_OK;
}

#endif
