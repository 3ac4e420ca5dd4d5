/* The middle rungs of bench/ladder.py: one GPU thread a pixel, reading global or texture memory. */
#define FUNCTION __device__

#if TEXTURE
typedef cudaTextureObject_t image;

FUNCTION float sample(image source, int, int x, int y) {
    return tex2D<unsigned char>(source, x, y);
}
#else
typedef const unsigned char *image;

FUNCTION float sample(image source, int pitch, int x, int y) {
    return source[y * pitch + x];
}
#endif

#include "ladder_pixel.h"

extern "C" __global__ void enlarge(image source, int pitch, const taps *rows, const taps *columns,
                                   unsigned char *output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        enlarge_pixel(source, pitch, &rows[y], &columns[x], &output[3 * (y * width + x)]);
}
