/* Image files: JPEG, PNG, TIFF, WebP, HEIC, AVIF, PNM, NumPy's .npy, and heightmaps. A library of
 * its own, because it needs the codecs; link pixfuse-io (pkg-config) or pixfuse::io (CMake).
 *
 * The rules in pixfuse.h hold, except that one thread at a time uses a pf_file. Messages do not
 * repeat the file's name, so that a long one cannot crowd out the cause. */
#ifndef PIXFUSE_IO_H
#define PIXFUSE_IO_H

#include <stdio.h>

#include "resize.h"
#include "terrain.h"

typedef enum pf_format {
    PF_FORMAT_AUTO = 0, /* by the extension of the path that is written */
    PF_FORMAT_JPEG,
    PF_FORMAT_PNG,
    PF_FORMAT_NPY,
    PF_FORMAT_TIFF,
    PF_FORMAT_WEBP,
    PF_FORMAT_HEIC, /* read only */
    PF_FORMAT_AVIF,
    PF_FORMAT_PNM, /* read: any of the next three; written: PGM or PPM, as the channels call for */
    PF_FORMAT_PBM,
    PF_FORMAT_PGM,
    PF_FORMAT_PPM,
    PF_FORMAT_PAM,
    PF_FORMAT_PFM,
    /* The rest are for heightmaps, of one channel, and are only written. */
    PF_FORMAT_R16, /* little-endian uint16, without a header */
    /* Triangle meshes. A pixel is the vertex (column, value, row), never rescaled; no-data, NaN and
     * infinities leave holes. */
    PF_FORMAT_OBJ,
    PF_FORMAT_GLB,
} pf_format;

/* "jpeg", "png" and so on, or NULL for a value that is no format. Formats are numbered from 1. */
PF_API const char *pf_format_name(pf_format format);

/* False also where the build lacked the format's codec. */
PF_API bool pf_format_can_read(pf_format format);
PF_API bool pf_format_can_write(pf_format format);

/* The optional libraries that the build lacked, from index 0, each with what it is for; then NULL.
 */
PF_API const char *pf_missing_library(int index);

/* Reads an extension such as "jpg", in any letter case, with or without its dot. */
PF_API pf_status pf_format_parse(const char *extension, pf_format *format, pf_error *error);

/* The type in which a format stores samples of `dtype`, or 0 for a value that is no format. An
 * array of that type is written without rescaling. */
PF_API pf_dtype pf_format_dtype(pf_format format, pf_dtype dtype);

typedef struct pf_file pf_file;

typedef struct pf_open_options {
    size_t struct_size;
    FILE *stream;       /* read instead of the path; need not be seekable, and is left open */
    int64_t max_pixels; /* 0 is 2^34 */
    size_t max_memory;  /* in bytes; 0 is half of what the process may use */
    int threads;        /* the most that a decoder uses; 0 as in pf_run_options */
    bool full_decode;   /* pf_file_resize() never decodes at a reduced size */
    /* A pipe is first copied to a temporary file, so that it can be streamed more than once. */
    bool several_passes;
    const void *bytes; /* unless NULL, a whole file, which is copied and read instead of the path */
    size_t byte_count;
    /* With a CUDA device, nvJPEG decodes a JPEG there if it can, whole and at full size, when its
     * pixels are first asked for. Those differ from libjpeg-turbo's by a few levels. Runs on them
     * are then on that device, and a JPEG with this file as its source is encoded there. Threads
     * that decode at once share a batch. Damaged files, pipes, and all else go as without this. */
    pf_device device;
} pf_open_options;

typedef struct pf_control_point {
    double column, row, x, y, z;
} pf_control_point;

/* Where the upright picture lies on the earth. Pixel i covers [i, i + 1), also in a file that
 * counts from the centres. The file owns this, and later releases may add fields at its end. */
typedef struct pf_georeference {
    /* x = t[0] + t[1] * column + t[2] * row;  y = t[3] + t[4] * column + t[5] * row */
    bool has_transform;
    double transform[6];
    const pf_control_point *points; /* in place of a transform */
    size_t point_count;
    bool has_rpc;        /* a satellite camera's rational polynomials */
    bool pixel_is_point; /* a sample was measured at its pixel's centre, not over its area */
    int epsg;            /* the coordinate system's code, or 0 */
} pf_georeference;

/* The file owns this, and later releases may add fields at its end. */
typedef struct pf_file_info {
    pf_format format;
    pf_dtype dtype; /* palettes are expanded, and depths under 8 bits scaled to 8 */
    /* Upright: (H, W) for grey, else (H, W, C). A .npy file has any shape. */
    int ndim;
    int64_t shape[PF_MAX_DIMS];
    pf_alpha alpha;
    int orientation;         /* EXIF's, 1 to 8, which the file's arrays apply */
    const void *icc_profile; /* or NULL */
    size_t icc_profile_size;
    int bits; /* of samples that do not fill their unsigned type, such as 12 in uint16; else 0 */
    bool has_nodata;
    double nodata;                       /* for pf_mask_nodata(); pf_file_read() masks nothing */
    const pf_georeference *georeference; /* or NULL */
    pf_device device;                    /* the GPU that has decoded it, if one has; else zero */
} pf_file_info;

/* Recognises the format by content and reads the header. Returns NULL on failure. */
PF_API pf_file *pf_file_open(const char *path, const pf_open_options *options, pf_error *error);

/* Frees the pixels too: arrays built on them can no longer be evaluated, and on a GPU the runs
 * on any stream but the default one must have ended. NULL is ignored. */
PF_API void pf_file_close(pf_file *file);

/* Valid until the file is closed. */
PF_API const pf_file_info *pf_file_describe(const pf_file *file);

/* These three give a reference to the upright pixels. They return NULL on failure, and for a NULL
 * file, which leaves the error as it is. */

/* Decodes the whole file into memory, once, for any number of evaluations on any threads. */
PF_API pf_array *pf_file_read(pf_file *file, pf_error *error);

/* Decodes nothing yet. Each evaluation, one at a time, decodes the rows as it needs them and holds
 * few, as stream.h describes; it fails if the file is damaged, even below the rows that it needs.
 * After pf_file_read() this is that array. */
PF_API pf_array *pf_file_stream(pf_file *file, pf_error *error);

/* pf_resize() of that, marked with pf_mark_grid() if the file is georeferenced. A JPEG is decoded
 * at 1/2, 1/4 or 1/8 size where that leaves the filter at least 2x to shrink on both sides. Size
 * and position stay the same, but a sample may move by several levels. That is not done with
 * `full_decode`, `match`, linear light, `no_antialias`, no-data, the filters nearest and area, or
 * if `output`, the format that the result is meant for, is PF_FORMAT_NPY. With `match` or
 * no-data, no GPU decodes it. */
PF_API pf_array *pf_file_resize(pf_file *file, const pf_resize_options *options, pf_format output,
                                pf_error *error);

#define PF_MAX_OUTPUTS 32

/* `count` resizes that share one decoding, for pf_file_write_many(). Each is as pf_file_resize()
 * gives it, except that the one that shrinks least decides the decoded size for all. Fills
 * `results` with references, or with NULL on failure. A file takes this call once. */
PF_API pf_status pf_file_resize_many(pf_file *file, const pf_resize_options *const *options,
                                     int count, pf_format output, pf_array **results,
                                     pf_error *error);

/* The options' `device` for a job on these JPEG files, which are no pipes, with runs like `run`;
 * or zero. That is the run's device if it is a CUDA one, and a failure then says why nvJPEG does
 * not start there, so that the job can go on without. For auto with `may_start_gpu` it is the first
 * GPU if, to judge by a few headers, the job is large enough to repay its start. `resize` is the
 * largest that pf_file_resize() will make of each file, or NULL if all its pixels are needed.
 * The run's `threads` is how many files are under way at once, sharing its `max_memory`. */
PF_API pf_status pf_file_choose_device(const char *const *paths, size_t count,
                                       const pf_resize_options *resize, const pf_run_options *run,
                                       pf_device *device, pf_error *error);

typedef struct pf_file_input {
    const char *path;
    const void *bytes; /* unless NULL, a whole file, which is read instead of the path */
    size_t byte_count;
} pf_file_input;

typedef struct pf_picture {
    pf_buffer pixels; /* dense, from pf_memory_borrow(); the caller frees them */
    pf_alpha alpha;   /* these two as in pf_file_info */
    int bits;
} pf_picture;

/* Decodes files of any format into the memory of the options' `device`, which is the host or a CUDA
 * one, side by side and JPEGs in batches. The pictures are `upright`, or else as they are stored,
 * and complete on return. The options' `threads` hold for all, and their limits for each file.
 *
 * After a failure there are no pictures, and `*failed`, unless NULL, is the index of the first file
 * that failed, or SIZE_MAX if the call did. */
PF_API pf_status pf_file_read_many(const pf_file_input *inputs, size_t count,
                                   const pf_open_options *options, bool upright,
                                   pf_picture *pictures, size_t *failed, pf_error *error);

/* Why decoding failed, or NULL if it has not: tells which file made an evaluation fail. */
PF_API const pf_error *pf_file_failure(const pf_file *file);

/* Fails, and says how they differ, if both files are georeferenced but not on one grid. */
PF_API pf_status pf_file_check_grid(const pf_file *a, const pf_file *b, pf_error *error);

/* Is told, in one line, of something that a file lost although the call succeeded. */
typedef void pf_notice_handler(void *context, const char *message);

typedef struct pf_write_options {
    size_t struct_size;
    FILE *stream; /* written instead of the path; flushed, and left open */
    /* The file that the pixels came from. The description of its colours, its EXIF, XMP and
     * resolution are carried over, less what is stale, and pixels that it holds count as memory. */
    const pf_file *source;
    pf_format format;
    int quality; /* of a JPEG, WebP or AVIF, 1 to 100; 0 is 85. WebP at 100 is lossless. */
    /* With straight alpha, a format that has none gets the image laid over `background`: red, green
     * and blue from 0 to 1, or NULL for white. */
    pf_alpha alpha;
    const double *background;
    int64_t max_pixels; /* as in pf_open_options */
    size_t max_memory;  /* unless 0, stands for the run's */
    pf_notice_handler *on_notice;
    void *notice_context;
    bool drop_profile;   /* the source's profile and colour chunks do not describe these pixels */
    int bits;            /* as in pf_file_info: white is 2^bits - 1 */
    bool srgb;           /* convert the pixels from the source's colour space */
    bool strip;          /* likewise, and carry no profile, EXIF, XMP or resolution */
    bool strip_location; /* carry no GPS data */
    /* The file on whose grid lie the arrays that were given to pf_mark_grid(). Its georeference is
     * moved to the image's pixels, or dropped with a notice. */
    const pf_file *georeference;
    bool same_bands; /* the source's band names, units, scales and offsets describe the image */
    bool has_nodata; /* the image marks no-data with `nodata`; see pf_cast_with_nodata() */
    double nodata;
    bool turned; /* the image is the source on its side, so their two resolutions trade places */
} pf_write_options;

/* Evaluates `image` and writes it, a few rows at a time. A type that the format lacks is mapped
 * white to white, with a notice. The path gets the whole file or stays as it was; a stream may get
 * part of one. Given a NULL image, returns the status of the failure that `error` holds. */
PF_API pf_status pf_file_write(pf_array *image, const char *path, const pf_write_options *options,
                               const pf_run_options *run, pf_error *error);

/* pf_file_write() of all the results of pf_file_resize_many() at once, from one pass over the file,
 * which still streams. Each list has an entry for each result, in their order: `images[i]` is
 * result i, an array built on it and on no other, or NULL to leave it out. `options` and `runs` may
 * be NULL. Without that call the lists have one entry, for any array.
 *
 * The `threads` and `max_memory` of the first that is written hold for all together. No path gets
 * its file before all are whole, and a notice that several share is given once. `*failed`, unless
 * NULL, is the index of the output that failed, or -1 if the source or the whole job did, or
 * nothing. */
PF_API pf_status pf_file_write_many(pf_file *file, pf_array *const *images,
                                    const char *const *paths,
                                    const pf_write_options *const *options,
                                    const pf_run_options *const *runs, int *failed,
                                    pf_error *error);

/* The plan that pf_file_write() would run, conversions included, for pf_plan_explain() and
 * pf_plan_emit(). Touches no file and gives no notice. */
PF_API pf_plan *pf_file_write_plan(pf_array *image, const char *path,
                                   const pf_write_options *options, pf_error *error);

/* Writes the world's faults as CSV, under the header x0,y0,x1,y1,amount, with exact amounts. As
 * above, a `stream` that is not NULL is written instead of the path. */
PF_API pf_status pf_file_write_faults(const pf_terrain_options *terrain, const char *path,
                                      FILE *stream, pf_error *error);

#endif
