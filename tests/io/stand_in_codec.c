/* Stands in for src/io/nvjpeg.c, so that all around it is tested without a GPU. Its device is the
 * CPU. Like nvJPEG it overlooks damage, and takes RGB for YCbCr. It appends what it does to the
 * file "codec.log", and a few widths make it decline or fail. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <jpeglib.h>

#include "io/gpu_codec.h"

enum { ENGINES = 3, DECLINED_WIDTH = 41, FAILING_WIDTH = 43, UNENCODED_WIDTH = 13 };

const pf_backend pf_gpu_codec_backend = PF_BACKEND_CPU;

struct pf_gpu_codec {
    FILE *log;
};

struct pf_gpu_lane {
    FILE *log;
    atomic_bool is_busy;
};

pf_status pf_gpu_codec_open(pf_device device, pf_gpu_codec **opened, int *engines,
                            pf_error *error) {
    (void)device;
    static pf_gpu_codec only;
    if (!(only.log = fopen("codec.log", "a"))) {
        *error = (pf_error){.status = PF_ERROR_DEVICE, .message = "the stand-in has no log"};
        return error->status;
    }
    *opened = &only;
    *engines = ENGINES;
    return PF_OK;
}

pf_gpu_lane *pf_gpu_lane_open(pf_gpu_codec *codec) {
    pf_gpu_lane *lane = calloc(1, sizeof *lane);
    if (lane)
        lane->log = codec->log;
    return lane;
}

void *pf_gpu_lane_stream(const pf_gpu_lane *lane) {
    (void)lane;
    return NULL;
}

bool pf_gpu_lane_takes(pf_gpu_lane *lane, const pf_gpu_picture *picture) {
    (void)lane;
    return picture->width != DECLINED_WIDTH;
}

/* Takes a while, in which other threads can queue up, or be caught in the same lane. */
static void occupy(pf_gpu_lane *lane, long milliseconds) {
    if (atomic_exchange(&lane->is_busy, true))
        abort();
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
    lane->is_busy = false;
}

static void overlook(j_common_ptr common, int level) {
    (void)common, (void)level;
}

static JSAMPROW row_of(const pf_gpu_picture *picture, size_t y) {
    return (JSAMPROW)picture->pixels + y * picture->width * picture->channels;
}

static void decode(const pf_gpu_picture *picture) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct in = {.err = jpeg_std_error(&errors)};
    errors.emit_message = overlook;
    jpeg_create_decompress(&in);
    jpeg_mem_src(&in, picture->coded, picture->coded_size);
    jpeg_read_header(&in, TRUE);
    in.jpeg_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_YCbCr;
    jpeg_start_decompress(&in);
    while (in.output_scanline < in.output_height)
        jpeg_read_scanlines(&in, (JSAMPROW[]){row_of(picture, in.output_scanline)}, 1);
    jpeg_destroy_decompress(&in);
}

bool pf_gpu_lane_decode(pf_gpu_lane *lane, pf_gpu_picture *const *pictures, int count) {
    bool fails = false;
    occupy(lane, 5);
    for (int i = 0; i < count; i++) {
        if (pictures[i]->channels != pictures[0]->channels)
            abort();
        fails |= pictures[i]->width == FAILING_WIDTH;
    }
    for (int i = 0; i < count; i++)
        if (fails)
            memset(pictures[i]->pixels, 0, pf_gpu_picture_bytes(pictures[i]));
        else
            decode(pictures[i]);
    fprintf(lane->log, "%s %d\n", fails ? "failed" : "decoded", count);
    return !fails;
}

unsigned char *pf_gpu_lane_encode(pf_gpu_lane *lane, const pf_gpu_picture *picture, int quality,
                                  bool halves_chroma, size_t *size) {
    occupy(lane, 1);
    if (picture->width == UNENCODED_WIDTH)
        return NULL;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct out = {.err = jpeg_std_error(&errors)};
    unsigned char *coded = NULL;
    unsigned long coded_size = 0;
    jpeg_create_compress(&out);
    jpeg_mem_dest(&out, &coded, &coded_size);
    out.image_width = picture->width;
    out.image_height = picture->height;
    out.input_components = picture->channels;
    out.in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&out);
    jpeg_set_quality(&out, quality, TRUE);
    if (!halves_chroma)
        out.comp_info[0].h_samp_factor = out.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&out, TRUE);
    while (out.next_scanline < out.image_height)
        jpeg_write_scanlines(&out, (JSAMPROW[]){row_of(picture, out.next_scanline)}, 1);
    jpeg_finish_compress(&out);
    jpeg_destroy_compress(&out);
    fprintf(lane->log, "encoded 1\n");
    *size = coded_size;
    return coded;
}
