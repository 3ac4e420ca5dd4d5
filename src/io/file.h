/* An open file, shared by reading and by writing, which carries its metadata over. */
#ifndef PF_IO_FILE_H
#define PF_IO_FILE_H

#include "io/options.h"
#include "io/tee.h"

/* The file's rows at 1 / reduction of their size, as an array that decodes them on demand. */
typedef struct pf_lazy_image {
    pf_cursor *cursor;
    int reduction;
    pf_array *upright; /* NULL until it is asked for */
} pf_lazy_image;

/* One reader of the file's tee. */
typedef struct pf_branch {
    pf_tee *tee;
    int index;
} pf_branch;

struct pf_file {
    pf_open_options options;
    const pf_file_format *format;
    pf_reader reader; /* of the first pass; its metadata stays as the header left it */
    pf_file_info info;
    pf_cursor cursor;
    pf_lazy_image lazy[4]; /* by the logarithm of their reduction */
    void *pixels;          /* as stored, on the info's device; NULL unless they are whole */
    pf_array *image;       /* the upright view of them */
    bool gpu_was_tried;
    pf_tee tee; /* this and the rest are for pf_file_resize_many() */
    pf_branch branches[PF_MAX_OUTPUTS];
    int branch_count;
    bool branches_written;
};

/* Gives the file its pixels on the options' device, if that can decode them. */
void pf_file_try_gpu(pf_file *file);

/* pf_file_stream(), but leaves it at the pixels that the file has. */
pf_array *pf_file_stream_as_is(pf_file *file, pf_error *error);

/* Like that, with sides of 1 / 2^halvings, rounded up, which the decoder must offer. */
pf_array *pf_file_stream_reduced(pf_file *file, int halvings, pf_error *error);

/* How often pf_file_resize() would have the CPU's decoder halve the file; 0 if it would fail. */
int pf_file_halvings(pf_file *file, const pf_resize_options *options);

/* The upright rows that reader `index` takes from the tee, which has been initialised. */
pf_array *pf_file_branch(pf_file *file, int index, pf_error *error);

#endif
