/* A JPEG codec on a GPU. nvjpeg.c is the one that is built; the tests link a stand-in instead,
 * which runs without a GPU. Whatever it declines or fails at is left to libjpeg, so it gives no
 * reasons. */
#ifndef PF_IO_GPU_CODEC_H
#define PF_IO_GPU_CODEC_H

#include <pixfuse/device.h>

enum { PF_LARGEST_GPU_BATCH = 128 };

/* Dense 8-bit grey or RGB on the device, and its JPEG on the host. */
typedef struct pf_gpu_picture {
    int width, height, channels;
    void *pixels;
    const unsigned char *coded;
    size_t coded_size;
} pf_gpu_picture;

static inline size_t pf_gpu_picture_bytes(const pf_gpu_picture *picture) {
    return (size_t)picture->width * picture->height * picture->channels;
}

/* The codec of one device, and a lane of it: a stream and the states that one thread at a time
 * uses. Both last as long as the process. */
typedef struct pf_gpu_codec pf_gpu_codec;
typedef struct pf_gpu_lane pf_gpu_lane;

extern const pf_backend pf_gpu_codec_backend;

/* For a device that has started; one call at a time. `*engines` is how many pictures of a batch the
 * hardware decodes at once, or 0 if kernels do the work and gain nothing from batches. */
pf_status pf_gpu_codec_open(pf_device device, pf_gpu_codec **opened, int *engines, pf_error *error);

/* NULL on failure. */
pf_gpu_lane *pf_gpu_lane_open(pf_gpu_codec *codec);
void *pf_gpu_lane_stream(const pf_gpu_lane *lane);

/* By the header alone. */
bool pf_gpu_lane_takes(pf_gpu_lane *lane, const pf_gpu_picture *picture);

/* These two follow the work on the lane's stream, and are complete on return. */

/* The pictures have one number of channels. A failure spoils them all, and damage need not be one.
 */
bool pf_gpu_lane_decode(pf_gpu_lane *lane, pf_gpu_picture *const *pictures, int count);

/* A baseline JPEG with libjpeg's tables for that quality, for free(); or NULL. */
unsigned char *pf_gpu_lane_encode(pf_gpu_lane *lane, const pf_gpu_picture *picture, int quality,
                                  bool halves_chroma, size_t *size);

#endif
