/* The shape of a warp's tiles, and the room that their patches get. The kernel is right with any.
 */
#ifndef PF_GPU_WARP_TILES_H
#define PF_GPU_WARP_TILES_H

#include "gpu/kernel.h"

enum { PF_GPU_LONGEST_PATCH = 512 };

/* How a patch holds pixels. */
typedef struct pf_gpu_patch_format {
    int first_bytes, later_bytes; /* of a pixel of the first level, and of the others */
    int run;                      /* rows begin and end at multiples of this */
} pf_gpu_patch_format;

typedef struct pf_gpu_warp_tiles {
    int width, height; /* powers of two; no wider than a block has threads */
    /* A patch's pitch is `pitch_rest` more than a multiple of `pitch_unit`, a power of two. */
    int pitch_unit, pitch_rest;
    int64_t room_bytes;
} pf_gpu_warp_tiles;

/* The kernel's threads are set. Patches may have `most_bytes`. */
pf_gpu_warp_tiles pf_gpu_choose_warp_tiles(const pf_gpu_kernel *kernel, pf_gpu_patch_format format,
                                           int64_t most_bytes);

#endif
