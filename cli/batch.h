/* The course of a subcommand that makes images from each input: read, transform, write. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "inputs.h"
#include "outputs.h"

/* Builds the graph of a result for each of the batch's widths or levels, or else of one. Each of
 * `writes` describes the image as its source declares it, and is made to describe its result.
 * Several results come from pf_file_resize_many(). */
typedef pf_status transform_function(pf_file *file, pf_write_options *writes, const void *settings,
                                     pf_array **results, pf_error *error);

/* How many levels a file's chain has, or 0 on failure. */
typedef int level_counter(pf_file *file, const void *settings, pf_error *error);

typedef struct batch {
    general_settings general;
    output_settings output;
    folder_settings folders;
    operand_list inputs;
    width_list widths;
    level_counter *count_levels; /* NULL unless each input gives a chain of levels */
    bool may_use_gpu_codec;
    const pf_resize_options *largest_resize; /* NULL if every pixel is decoded */
    pf_device file_devices[MOST_DEVICES];    /* run_batch() chooses one for each of the devices */
    transform_function *transform;
    const void *transform_settings;
} batch;

/* Like start_command(), for a subcommand with its `own` options besides those of every batch. */
bool start_batch(const command *self, int argc, char **argv, option_group own, batch *work,
                 exit_status *status);

/* The most results that an input has. */
int count_variants(const batch *work);

/* An input that fails is reported, and the rest go on. */
exit_status run_batch(batch *work);

#endif
