/* JPEG, through libjpeg-turbo. */
#include "io/jpeg.h"

#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "core/status.h"
#include "io/colour.h"
#include "io/escape.h"
#include "io/jpeg_metadata.h"
#include "io/jpeg_scan.h"
#include "io/sink.h"

enum {
    /* Halved chroma would be the largest error left at this quality and above. */
    FULL_CHROMA_QUALITY = 90,
    ROWS_PER_CALL = 16, /* the tallest common block row */
};

/* One state serves both directions, and is every callback's client_data. */
typedef struct jpeg_codec {
    union {
        struct jpeg_common_struct common;
        struct jpeg_decompress_struct in;
        struct jpeg_compress_struct out;
    };
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr input;
    struct jpeg_destination_mgr output;
    pf_escape escape;
    pf_source *source;
    size_t bytes_read;
    FILE *stream;
    pf_inks inks;
    JSAMPARRAY ink_row;
    JOCTET buffer[1 << 16];
} jpeg_codec;

static pf_status describe_failure(jpeg_codec *codec, pf_error *error) {
    char text[JMSG_LENGTH_MAX];
    codec->errors.format_message(&codec->common, text);
    switch (codec->errors.msg_code) {
    case JERR_OUT_OF_MEMORY: return pf_out_of_memory(error);
    case JERR_BAD_PRECISION:
        return pf_fail(error, PF_ERROR_UNSUPPORTED, "%d-bit JPEG is not supported",
                       codec->errors.msg_parm.i[0]);
    case JERR_SOF_UNSUPPORTED:
        return pf_fail(error, PF_ERROR_UNSUPPORTED,
                       "lossless and hierarchical JPEG are not supported");
    case JWRN_HIT_MARKER:
        return pf_fail(error, PF_ERROR_FORMAT, "the JPEG is truncated or damaged: %s", text);
    default:
        return codec->common.is_decompressor
                   ? pf_fail(error, PF_ERROR_FORMAT, "the JPEG is damaged: %s", text)
                   : pf_fail(error, PF_ERROR_IO, "cannot encode JPEG: %s", text);
    }
}

static void on_error(j_common_ptr common) {
    jpeg_codec *codec = common->client_data;
    pf_throw(&codec->escape, describe_failure(codec, codec->escape.error));
}

/* After these four warnings libjpeg invents pixels. The others, such as stray bytes between
 * markers, come from ordinary cameras and change nothing. */
static void on_message(j_common_ptr common, int level) {
    const int code = common->err->msg_code;
    bool pixels_lost =
        code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC;
#ifdef D_ARITH_CODING_SUPPORTED
    pixels_lost |= code == JWRN_ARITH_BAD_CODE;
#endif
    if (level < 0 && pixels_lost)
        on_error(common);
}

static void install_handlers(jpeg_codec *codec) {
    codec->common.err = jpeg_std_error(&codec->errors);
    codec->common.client_data = codec;
    codec->errors.error_exit = on_error;
    codec->errors.emit_message = on_message;
}

/* Points `lines` at up to ROWS_PER_CALL of `count` rows, and returns how many. */
static JDIMENSION point_at_rows(JSAMPROW *lines, unsigned char *rows, size_t row_bytes,
                                int64_t count) {
    const JDIMENSION used = pf_min(count, ROWS_PER_CALL);
    for (JDIMENSION i = 0; i < used; i++)
        lines[i] = rows + i * row_bytes;
    return used;
}

/* Reading. */

static void ignore_input_event(j_decompress_ptr in) {
    (void)in;
}

static boolean fill_input(j_decompress_ptr in) {
    jpeg_codec *codec = in->client_data;
    pf_throw_if_failed(&codec->escape,
                       pf_source_read_some(codec->source, codec->buffer, sizeof codec->buffer,
                                           &codec->input.bytes_in_buffer, codec->escape.error));
    codec->input.next_input_byte = codec->buffer;
    codec->bytes_read += codec->input.bytes_in_buffer;
    return TRUE;
}

static void skip_input(j_decompress_ptr in, long count) {
    while (count > 0) {
        if (in->src->bytes_in_buffer == 0)
            fill_input(in);
        const long step = pf_min(count, in->src->bytes_in_buffer);
        in->src->next_input_byte += step;
        in->src->bytes_in_buffer -= step;
        count -= step;
    }
}

static pf_status check_samples(j_decompress_ptr in, pf_error *error) {
    /* libjpeg-turbo 3 accepts the header of a deep file, where 2 fails on it. */
    if (in->data_precision != 8)
        return pf_fail(error, PF_ERROR_UNSUPPORTED, "%d-bit JPEG is not supported",
                       in->data_precision);
    if (in->out_color_space != JCS_GRAYSCALE && in->out_color_space != JCS_RGB &&
        in->out_color_space != JCS_CMYK)
        return pf_fail(error, PF_ERROR_UNSUPPORTED, "JPEG of %d components is not supported",
                       in->num_components);
    return PF_OK;
}

/* A file of several scans is held whole, as coefficients, before its first row comes out. */
static double coefficient_bytes(j_decompress_ptr in) {
    double blocks = 0;
    for (int i = 0; jpeg_has_multiple_scans(in) && i < in->num_components; i++)
        blocks += (double)in->comp_info[i].width_in_blocks * in->comp_info[i].height_in_blocks;
    return blocks * sizeof(JBLOCK);
}

static pf_status read_header(pf_reader *reader, pf_error *error) {
    jpeg_codec *codec = reader->codec;
    PF_CATCH(&codec->escape, error);
    j_decompress_ptr in = &codec->in;
    install_handlers(codec);
    jpeg_create_decompress(in);
    codec->source = &reader->source;
    codec->input = (struct jpeg_source_mgr){
        .init_source = ignore_input_event,
        .fill_input_buffer = fill_input,
        .skip_input_data = skip_input,
        .resync_to_restart = jpeg_resync_to_restart,
        .term_source = ignore_input_event,
    };
    in->src = &codec->input;
    pf_jpeg_save_markers(in);
    jpeg_read_header(in, TRUE);

    PF_TRY(check_samples(in, error));
    reader->raster =
        pf_raster_image(PF_UINT8, in->image_width, in->image_height, pf_min(in->num_components, 3));
    reader->codec_bytes = coefficient_bytes(in);
    reader->most_halvings = 3;
    PF_TRY(pf_jpeg_read_metadata(reader, in, error));
    codec->inks = (pf_inks){PF_UINT8, .inverted = in->saw_Adobe_marker};
    return in->out_color_space == JCS_CMYK ? pf_inks_prepare(&codec->inks, &reader->metadata, error)
                                           : PF_OK;
}

static JDIMENSION decode_inks(j_decompress_ptr in, unsigned char *row) {
    jpeg_codec *codec = in->client_data;
    if (!codec->ink_row)
        codec->ink_row =
            in->mem->alloc_sarray(&codec->common, JPOOL_PERMANENT, 4 * in->image_width, 1);
    const JDIMENSION count = jpeg_read_scanlines(in, codec->ink_row, 1);
    pf_inks_to_rgb(&codec->inks, codec->ink_row[0], row, in->output_width);
    return count;
}

static void decode_rows(j_decompress_ptr in, unsigned char *rows, size_t row_bytes, int64_t count) {
    if (in->output_scanline == 0)
        jpeg_start_decompress(in);
    for (int64_t y = 0; y < count;) {
        JSAMPROW lines[ROWS_PER_CALL];
        y += in->out_color_space == JCS_CMYK
                 ? decode_inks(in, rows + y * row_bytes)
                 : jpeg_read_scanlines(
                       in, lines, point_at_rows(lines, rows + y * row_bytes, row_bytes, count - y));
    }
}

static pf_status read_rows(pf_reader *reader, unsigned char *rows, int64_t count, pf_error *error) {
    jpeg_codec *codec = reader->codec;
    PF_CATCH(&codec->escape, error);
    const pf_raster raster = pf_raster_reduced(&reader->raster, reader->reduction);
    codec->in.scale_denom = reader->reduction;
    decode_rows(&codec->in, rows, pf_raster_row_bytes(&raster), count);
    return PF_OK;
}

static pf_status finish_reading(pf_reader *reader, pf_error *error) {
    jpeg_codec *codec = reader->codec;
    PF_CATCH(&codec->escape, error);
    jpeg_finish_decompress(&codec->in);
    return PF_OK;
}

static void destroy_reader(pf_reader *reader) {
    pf_colour_transform_free(((jpeg_codec *)reader->codec)->inks.transform);
    jpeg_destroy(&((jpeg_codec *)reader->codec)->common);
}

const pf_decoder pf_jpeg_decoder = {sizeof(jpeg_codec), read_header, read_rows, finish_reading,
                                    destroy_reader};

bool pf_jpeg_suits_gpu(const pf_reader *reader) {
    const jpeg_codec *codec = reader->codec;
    return codec && codec->in.output_scanline == 0 && pf_jpeg_is_plain(&codec->in);
}

size_t pf_jpeg_checked_size(const pf_reader *reader, const unsigned char *bytes, size_t size) {
    const jpeg_codec *codec = reader->codec;
    const size_t header = codec->bytes_read - codec->input.bytes_in_buffer;
    const size_t scan =
        header < size ? pf_jpeg_scan_size(&codec->in, bytes + header, size - header) : 0;
    return scan ? header + scan : 0;
}

/* Writing. */

bool pf_jpeg_halves_chroma(int quality) {
    return quality < FULL_CHROMA_QUALITY;
}

static void reset_output(j_compress_ptr out) {
    jpeg_codec *codec = out->client_data;
    codec->output.next_output_byte = codec->buffer;
    codec->output.free_in_buffer = sizeof codec->buffer;
}

static void write_buffer(j_compress_ptr out, size_t unused_bytes) {
    jpeg_codec *codec = out->client_data;
    pf_throw_if_failed(&codec->escape,
                       pf_write_bytes(codec->stream, codec->buffer,
                                      sizeof codec->buffer - unused_bytes, codec->escape.error));
    reset_output(out);
}

static boolean write_full_buffer(j_compress_ptr out) {
    write_buffer(out, 0);
    return TRUE;
}

static void write_last_buffer(j_compress_ptr out) {
    write_buffer(out, out->dest->free_in_buffer);
}

static void set_parameters(j_compress_ptr out, const pf_writer *writer) {
    const int channels = (int)pf_raster_channels(&writer->raster);
    out->image_height = writer->raster.shape[0];
    out->image_width = writer->raster.shape[1];
    out->input_components = channels;
    out->in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_EXT_RGBX;
    jpeg_set_defaults(out);
    jpeg_set_quality(out, writer->quality, TRUE);
    if (!pf_jpeg_halves_chroma(writer->quality))
        out->comp_info[0].h_samp_factor = out->comp_info[0].v_samp_factor = 1;
}

static pf_status write_header(pf_writer *writer, pf_error *error) {
    jpeg_codec *codec = writer->codec;
    PF_CATCH(&codec->escape, error);
    j_compress_ptr out = &codec->out;
    install_handlers(codec);
    jpeg_create_compress(out);
    codec->stream = writer->stream;
    codec->output = (struct jpeg_destination_mgr){
        .init_destination = reset_output,
        .empty_output_buffer = write_full_buffer,
        .term_destination = write_last_buffer,
    };
    out->dest = &codec->output;
    set_parameters(out, writer);
    pf_jpeg_start_with_metadata(writer, out);
    return PF_OK;
}

static void encode_rows(j_compress_ptr out, unsigned char *rows, size_t row_bytes, int64_t count) {
    for (int64_t y = 0; y < count;) {
        JSAMPROW lines[ROWS_PER_CALL];
        y += jpeg_write_scanlines(out, lines,
                                  point_at_rows(lines, rows + y * row_bytes, row_bytes, count - y));
    }
}

static pf_status write_rows(pf_writer *writer, unsigned char *rows, int64_t count,
                            pf_error *error) {
    jpeg_codec *codec = writer->codec;
    PF_CATCH(&codec->escape, error);
    encode_rows(&codec->out, rows, pf_raster_row_bytes(&writer->raster), count);
    return PF_OK;
}

static pf_status finish_writing(pf_writer *writer, pf_error *error) {
    jpeg_codec *codec = writer->codec;
    PF_CATCH(&codec->escape, error);
    jpeg_finish_compress(&codec->out);
    return PF_OK;
}

/* Past the start marker and the application segments, which write_header() has given. */
static size_t find_tables(const unsigned char *coded, size_t size) {
    size_t at = 2;
    while (at + 4 <= size && (coded[at + 1] & 0xf0) == JPEG_APP0)
        at += 2 + 256 * (size_t)coded[at + 2] + coded[at + 3];
    return at < size ? at : size;
}

/* libjpeg writes no tables before it has rows. */
pf_status pf_jpeg_write_coded(pf_writer *writer, const unsigned char *coded, size_t size,
                              pf_error *error) {
    const jpeg_codec *codec = writer->codec;
    const size_t start = find_tables(coded, size);
    PF_TRY(write_header(writer, error));
    PF_TRY(pf_write_bytes(writer->stream, codec->buffer,
                          sizeof codec->buffer - codec->output.free_in_buffer, error));
    return pf_write_bytes(writer->stream, coded + start, size - start, error);
}

static void destroy_writer(pf_writer *writer) {
    jpeg_destroy(&((jpeg_codec *)writer->codec)->common);
}

const pf_encoder pf_jpeg_encoder = {
    .codec_size = sizeof(jpeg_codec),
    .write_header = write_header,
    .write_rows = write_rows,
    .finish = finish_writing,
    .destroy = destroy_writer,
};
