#include "io/carry.h"

#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "io/convert.h"
#include "io/exif.h"
#include "io/file.h"
#include "io/xmp.h"

/* Notes a loss, in the words of a notice. */
#define LOSE(carried, ...)                                                                         \
    pf_set_error((carried)->loss_count < (int)PF_COUNT((carried)->losses)                          \
                     ? &(carried)->losses[(carried)->loss_count++]                                 \
                     : NULL,                                                                       \
                 PF_OK, __VA_ARGS__)

/* Colour. */

static bool must_convert(const pf_carried *c, const pf_write_options *options) {
    const pf_file_format *format = c->format;
    if (options->strip || options->srgb)
        return true;
    if (format->any_array)
        return false;
    return (pf_colour_space_is_hdr(&c->space) && !format->has_code_points) ||
           (c->space.grey && format->only_rgb);
}

static pf_status check_samples(const pf_array *image, const pf_file_format *format,
                               pf_error *error) {
    const pf_raster raster = pf_raster_of(image);
    const pf_dtype dtype = pf_dtype_in_format(format, raster.dtype);
    const bool is_float = dtype == PF_FLOAT16 || dtype == PF_FLOAT32 || dtype == PF_FLOAT64;
    if ((raster.ndim == 2 || raster.ndim == 3) && pf_raster_channels(&raster) <= 4 &&
        (is_float || dtype == PF_UINT8 || dtype == PF_UINT16))
        return PF_OK;
    return pf_fail(error, PF_ERROR_UNSUPPORTED,
                   "only grey and RGB pictures of uint8, uint16 or a float type can be");
}

static pf_status decide_conversion(pf_carried *c, const pf_array *image,
                                   const pf_write_options *options, pf_error *error) {
    pf_error why;
    bool differs = false;
    pf_status status = pf_colour_space_differs(&c->space, &differs, &why);
    if (status == PF_OK && differs)
        status = check_samples(image, c->format, &why);
    if (status == PF_ERROR_FORMAT) {
        c->keeps_colour = false;
        LOSE(c, "the description of the colours is dropped: it is damaged");
    } else if (status != PF_OK && options->srgb) {
        return pf_fail(error, status, "the colours cannot be converted to sRGB: %s", why.message);
    } else if (status != PF_OK) {
        LOSE(c, "the colours are not converted to sRGB: %s", why.message);
    } else {
        c->converts = differs;
        c->keeps_colour = !differs && !options->strip && !(c->space.grey && c->format->only_rgb);
    }
    return PF_OK;
}

pf_status pf_carry_colour(pf_carried *c, const pf_array *image, const pf_file_format *format,
                          pf_write_options *options, pf_error *error) {
    c->format = format;
    if (!options->source)
        return PF_OK;
    c->source = &options->source->reader;
    const pf_metadata *original = &c->source->metadata;
    const bool had_profile = c->source->had_profile && !original->profile_applied;
    const bool is_missed = had_profile && !format->any_array;
    if (options->drop_profile) {
        if (is_missed && !options->strip)
            LOSE(c, "the ICC profile is dropped: it does not describe the result");
        return PF_OK;
    }
    c->space = pf_colour_space_of(original, pf_is_stored_grey(image, format, options));
    c->keeps_colour = true;
    const bool hdr = pf_colour_space_is_hdr(&c->space);
    if (is_missed && !PF_HAVE_LCMS && pf_metadata_profile_is_for(original, "CMYK"))
        LOSE(c, "the CMYK profile is ignored: this build of pixfuse lacked Little CMS");
    else if (is_missed && !c->space.profile && !hdr)
        LOSE(c, "the ICC profile is dropped: it is damaged, or made for other channels");
    if (must_convert(c, options))
        PF_TRY(decide_conversion(c, image, options, error));

    if (hdr && c->converts)
        LOSE(c, "the picture is HDR: tone-mapped to sRGB, which compresses its highlights");
    else if (hdr && format->has_code_points && format != options->source->format)
        LOSE(c, "the picture stays HDR, which many viewers show too dull (see --srgb)");
    /* Alpha is flattened before the conversion, and the background is in sRGB. */
    if (c->converts && options->background) {
        memcpy(c->background, options->background, sizeof c->background);
        pf_colour_from_srgb(&c->space, c->background);
        options->background = c->background;
    }
    return PF_OK;
}

/* Numbers that the format has no field for become a profile. */
static pf_status describe_colour(pf_carried *c, bool same_format, pf_error *error) {
    const pf_file_format *format = c->format;
    pf_metadata *metadata = &c->metadata;
    const bool has_codes = pf_metadata_colour_chunk(metadata, "cICP") != NULL;
    if (format->any_array || pf_colour_space_is_plain(&c->space))
        return PF_OK;
    if (!format->has_metadata) {
        bool differs = true;
        pf_colour_space_differs(&c->space, &differs, NULL);
        if (differs)
            LOSE(c, "%s cannot describe colours, so they may look different (see --srgb)",
                 format->title);
        return PF_OK;
    }
    if (c->space.profile)
        return pf_metadata_read_profile(metadata, c->space.profile, c->space.profile_size, error);
    /* Few readers of PNG know code points, so those from another format get a profile as well. */
    if (same_format || pf_colour_space_is_hdr(&c->space) ||
        (has_codes && format->has_code_points && !format->has_colour_chunks))
        return PF_OK;
    pf_error why;
    if (pf_colour_space_profile(&c->space, &metadata->icc_profile, &metadata->icc_profile_size,
                                &why) != PF_OK)
        LOSE(c, "the source's gamma or primaries are lost, so colours may look different: %s",
             why.message);
    return PF_OK;
}

/* EXIF and XMP. */

static pf_status replace_number(pf_exif *exif, pf_exif_directory directory, int tag, int type,
                                double number, pf_error *error) {
    return pf_exif_find(exif, directory, tag)
               ? pf_exif_set_number(exif, directory, tag, type, number, error)
               : PF_OK;
}

static pf_status update_resolution(const pf_carried *c, pf_exif *exif, pf_error *error) {
    enum { NO_UNIT = 1, INCH };
    const pf_resolution *resolution = &c->metadata.resolution;
    pf_exif_entry *x = pf_exif_find(exif, PF_EXIF_MAIN, PF_TAG_X_RESOLUTION);
    pf_exif_entry *y = pf_exif_find(exif, PF_EXIF_MAIN, PF_TAG_Y_RESOLUTION);
    const bool says_something = resolution->has_unit || resolution->x != resolution->y;
    if (says_something && (!c->format->has_resolution || (exif->count > 0 && !x))) {
        PF_TRY(pf_exif_set_number(exif, PF_EXIF_MAIN, PF_TAG_X_RESOLUTION, PF_EXIF_RATIONAL,
                                  resolution->x, error));
        PF_TRY(pf_exif_set_number(exif, PF_EXIF_MAIN, PF_TAG_Y_RESOLUTION, PF_EXIF_RATIONAL,
                                  resolution->y, error));
        return pf_exif_set_number(exif, PF_EXIF_MAIN, PF_TAG_RESOLUTION_UNIT, PF_EXIF_SHORT,
                                  resolution->has_unit ? INCH : NO_UNIT, error);
    }
    if (c->turned && x && y) {
        x->tag = PF_TAG_Y_RESOLUTION;
        y->tag = PF_TAG_X_RESOLUTION;
    }
    return PF_OK;
}

static bool changes_colour_space(const pf_carried *c) {
    return c->converts || c->source->metadata.profile_applied;
}

static pf_status update_exif(const pf_carried *c, pf_exif *exif, const pf_write_options *options,
                             const pf_raster *raster, pf_error *error) {
    enum { SRGB = 1 };
    pf_exif_remove(exif, PF_EXIF_MAIN, PF_TAG_ORIENTATION);
    PF_TRY(replace_number(exif, PF_EXIF_PHOTO, PF_TAG_WIDTH, PF_EXIF_LONG, (double)raster->shape[1],
                          error));
    PF_TRY(replace_number(exif, PF_EXIF_PHOTO, PF_TAG_HEIGHT, PF_EXIF_LONG,
                          (double)raster->shape[0], error));
    pf_exif_remove(exif, PF_EXIF_INTEROP, PF_TAG_RELATED_WIDTH);
    pf_exif_remove(exif, PF_EXIF_INTEROP, PF_TAG_RELATED_HEIGHT);
    const pf_raster *stored = &c->source->raster;
    if (c->source->metadata.orientation != 1 || raster->shape[0] != stored->shape[0] ||
        raster->shape[1] != stored->shape[1]) {
        pf_exif_remove(exif, PF_EXIF_PHOTO, PF_TAG_SUBJECT_AREA);
        pf_exif_remove(exif, PF_EXIF_PHOTO, PF_TAG_SUBJECT_LOCATION);
    }
    if (changes_colour_space(c)) {
        static const int tags[] = {PF_TAG_WHITE_POINT, PF_TAG_PRIMARIES};
        for (size_t i = 0; i < PF_COUNT(tags); i++)
            pf_exif_remove(exif, PF_EXIF_MAIN, tags[i]);
        pf_exif_remove(exif, PF_EXIF_PHOTO, PF_TAG_GAMMA);
        pf_exif_remove(exif, PF_EXIF_INTEROP, PF_TAG_INTEROP_INDEX);
        PF_TRY(
            replace_number(exif, PF_EXIF_PHOTO, PF_TAG_COLOUR_SPACE, PF_EXIF_SHORT, SRGB, error));
    }
    if (options->strip_location) {
        pf_exif_remove(exif, PF_EXIF_GPS, PF_TAG_ANY);
        /* Bytes that nothing accounts for may be a location that another program unlinked. */
        pf_exif_entry *note = pf_exif_find(exif, PF_EXIF_PHOTO, PF_TAG_MAKER_NOTE);
        if (note)
            note->overhang = 0;
    }
    return update_resolution(c, exif, error);
}

static pf_status carry_exif(pf_carried *c, const pf_write_options *options, const pf_raster *raster,
                            pf_error *error) {
    const pf_metadata *original = &c->source->metadata;
    pf_exif exif = {0};
    pf_exif_block block = {0};
    pf_status status = pf_exif_parse(&exif, original->exif, original->exif_size, error);
    if (status == PF_OK)
        status = update_exif(c, &exif, options, raster, error);
    if (status == PF_OK)
        status =
            pf_exif_write(&exif, (pf_exif_layout){.big_endian = exif.big_endian}, &block, error);
    pf_exif_free(&exif);
    c->metadata.exif = block.bytes;
    c->metadata.exif_size = block.size;
    return status;
}

static pf_status carry_xmp(pf_carried *c, const pf_write_options *options, pf_error *error) {
    const pf_metadata *original = &c->source->metadata;
    const pf_xmp_changes changes = {.drop_location = options->strip_location,
                                    .drop_colour = changes_colour_space(c)};
    pf_error why;
    const pf_status status = pf_xmp_rewrite(original->xmp, original->xmp_size, changes,
                                            &c->metadata.xmp, &c->metadata.xmp_size, &why);
    if (status == PF_ERROR_MEMORY)
        return pf_out_of_memory(error);
    if (status != PF_OK)
        LOSE(c, "the XMP is dropped: %s", why.message);
    return PF_OK;
}

static pf_status carry_blocks(pf_carried *c, const pf_write_options *options,
                              const pf_raster *raster, pf_error *error) {
    const pf_metadata *original = &c->source->metadata;
    const pf_resolution *given = &original->resolution;
    c->metadata.resolution =
        c->turned ? (pf_resolution){given->y, given->x, given->has_unit} : *given;
    if (!c->format->has_metadata) {
        if (original->exif || original->xmp)
            LOSE(c, "%s cannot hold EXIF or XMP, which are dropped", c->format->title);
        return PF_OK;
    }
    PF_TRY(carry_exif(c, options, raster, error));
    return original->xmp ? carry_xmp(c, options, error) : PF_OK;
}

/* Pixels are missed even where no metadata is wanted. */
static void note_what_is_left(pf_carried *c, bool wants_metadata) {
    static const struct {
        pf_left_behind flag;
        bool is_pixels;
        const char *name;
    } parts[] = {
        {PF_LEFT_MASK, true, "the transparency mask"},
        {PF_LEFT_CHANNELS, true, "every spot colour or extra channel"},
        {PF_LEFT_COLOUR_TABLE, false, "the colour table"},
        {PF_LEFT_IPTC, false, "the IPTC block"},
        {PF_LEFT_EXTENDED_XMP, false, "the XMP's extension"},
        {PF_LEFT_COMMENT, false, "the JPEG's comment"},
        {PF_LEFT_TEXT, false, "the PNG's text"},
    };
    for (size_t i = 0; i < PF_COUNT(parts); i++)
        if ((c->source->metadata.left_behind & parts[i].flag) &&
            (parts[i].is_pixels || wants_metadata))
            LOSE(c, "%s is dropped", parts[i].name);
}

pf_status pf_carry_metadata(pf_carried *c, const pf_write_options *options, pf_writer *writer,
                            pf_error *error) {
    if (!c->source)
        return PF_OK;
    c->turned = (c->source->metadata.orientation >= 5) != options->turned;
    pf_metadata *metadata = &c->metadata;
    if (c->keeps_colour) {
        const pf_metadata *original = &c->source->metadata;
        memcpy(metadata->colour_chunks, original->colour_chunks, sizeof metadata->colour_chunks);
        metadata->colour_chunk_count = original->colour_chunk_count;
        PF_TRY(describe_colour(c, c->format == options->source->format, error));
    }
    const bool wants_metadata = !options->strip && !c->format->any_array;
    note_what_is_left(c, wants_metadata);
    if (wants_metadata)
        PF_TRY(carry_blocks(c, options, &writer->raster, error));
    writer->metadata = *metadata;
    writer->from_space = c->converts ? &c->space : NULL;
    return PF_OK;
}

void pf_carry_report(pf_carried *c, const pf_writer *writer, const pf_write_options *options) {
    const pf_metadata *offered = &c->metadata, *written = &writer->metadata;
    if (offered->icc_profile && !written->icc_profile)
        LOSE(c, "the ICC profile is dropped: it is damaged, or too large for %s", c->format->title);
    if (offered->exif && !written->exif)
        LOSE(c, "the EXIF is dropped: it is too large for %s", c->format->title);
    if (offered->xmp && !written->xmp)
        LOSE(c, "the XMP is dropped: it is too large for %s", c->format->title);
    for (int i = 0; i < c->loss_count; i++)
        options->on_notice(options->notice_context, c->losses[i].message);
}

void pf_carry_free(pf_carried *c) {
    pf_metadata_free(&c->metadata);
}
