/* What makes a written file a map: its georeference, its no-data value and the meaning of its
 * bands. */
#ifndef PF_IO_MAPPING_H
#define PF_IO_MAPPING_H

#include <pixfuse/io.h>

/* Borrows from the files that the options name. */
typedef struct pf_mapping {
    const struct pf_geo *geo; /* or NULL */
    double grid_map[6];       /* from the written pixels to those that `geo` describes */
    bool drops_rpc;
    bool has_nodata;
    double nodata;
    const char *band_notes;
    bool plain_bands;
} pf_mapping;

struct pf_file_format;

pf_status pf_mapping_of(const pf_array *image, const pf_write_options *options, pf_mapping *mapping,
                        pf_error *error);

/* Tells the options' handler of what the written file does not have. */
void pf_mapping_notify(const pf_mapping *mapping, const struct pf_file_format *format,
                       const pf_write_options *options);

#endif
