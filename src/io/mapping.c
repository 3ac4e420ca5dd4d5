#include "io/mapping.h"

#include <math.h>

#include <pixfuse/grid.h>
#include <pixfuse/nodata.h>

#include "core/status.h"
#include "io/file.h"
#include "io/georeference.h"

static const struct pf_geo *wanted_geo(const pf_write_options *options) {
    return options->georeference ? options->georeference->reader.metadata.geo : NULL;
}

pf_status pf_mapping_of(const pf_array *image, const pf_write_options *options, pf_mapping *mapping,
                        pf_error *error) {
    const pf_dtype dtype = pf_array_dtype(image);
    if (options->has_nodata && !pf_nodata_fits(options->nodata, dtype))
        return pf_fail(error, PF_ERROR_ARGUMENT, "%s cannot hold the no-data value %.17g",
                       pf_dtype_name(dtype), options->nodata);
    *mapping = (pf_mapping){.has_nodata = options->has_nodata, .nodata = options->nodata};
    if (pf_array_grid_map(image, mapping->grid_map))
        mapping->geo = wanted_geo(options);
    const pf_georeference *place = mapping->geo ? &mapping->geo->place : NULL;
    mapping->drops_rpc = place && place->has_rpc && !pf_geo_moves_rpc(mapping->grid_map);
    if (mapping->drops_rpc && !place->has_transform && !place->points)
        mapping->geo = NULL;
    if (options->source && options->same_bands) {
        mapping->band_notes = options->source->reader.metadata.band_notes;
        mapping->plain_bands = options->source->reader.metadata.plain_bands;
    }
    return PF_OK;
}

void pf_mapping_notify(const pf_mapping *mapping, const pf_file_format *format,
                       const pf_write_options *options) {
    const bool holds = format->id == PF_FORMAT_TIFF;
    char message[200];
    if (mapping->drops_rpc && (holds || !mapping->geo)) {
        options->on_notice(options->notice_context,
                           "the camera's rational polynomials are dropped: "
                           "they cannot describe a rotated or sheared picture");
    } else if (wanted_geo(options) && !mapping->geo) {
        options->on_notice(options->notice_context,
                           "the georeference is dropped: the result does not lie on its grid");
    } else if (mapping->geo && !holds) {
        snprintf(message, sizeof message, "%s cannot hold the georeference; TIFF keeps it",
                 format->title);
        options->on_notice(options->notice_context, message);
    }
    /* An array's NaN needs no tag, nor does a value that only the caller knew of. */
    const bool declared = options->source && options->source->info.has_nodata;
    if (mapping->has_nodata && !holds && !format->is_mesh &&
        (!format->any_array || (declared && !isnan(mapping->nodata)))) {
        snprintf(message, sizeof message,
                 "%s cannot mark no-data (%.9g), which becomes an ordinary value; TIFF keeps it",
                 format->title, mapping->nodata);
        options->on_notice(options->notice_context, message);
    }
}
