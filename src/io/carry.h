/* From a source's metadata to an output's: what still holds is kept, what is stale or unwanted is
 * removed, and pixels go to sRGB where their description cannot go with them. */
#ifndef PF_IO_CARRY_H
#define PF_IO_CARRY_H

#include "io/colour.h"
#include "io/format.h"

/* Starts zeroed. Free it even after a failure. */
typedef struct pf_carried {
    const pf_reader *source; /* or NULL */
    const pf_file_format *format;
    pf_colour_space space;
    bool turned;          /* by the orientation or by the caller, but not by both */
    bool converts;        /* the pixels go to sRGB */
    bool keeps_colour;    /* their description is written */
    double background[3]; /* in `space` */
    pf_metadata metadata; /* owns its three blocks */
    pf_error losses[12];
    int loss_count;
} pf_carried;

/* The first step, which decides on colour. It may point the options' background at its own. */
pf_status pf_carry_colour(pf_carried *carried, const pf_array *image, const pf_file_format *format,
                          pf_write_options *options, pf_error *error);

/* The second, once the writer has its raster: gives it its metadata, and what converts its rows. */
pf_status pf_carry_metadata(pf_carried *carried, const pf_write_options *options, pf_writer *writer,
                            pf_error *error);

/* Gives a notice for each thing that was lost, here or in the encoder. */
void pf_carry_report(pf_carried *carried, const pf_writer *writer, const pf_write_options *options);

void pf_carry_free(pf_carried *carried);

#endif
