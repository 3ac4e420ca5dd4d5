/* The lowest rung of bench/ladder.py: a plain loop on one thread. */
#define FUNCTION static

typedef const unsigned char *image;

static float sample(image source, int pitch, int x, int y) {
    return source[y * pitch + x];
}

#include "ladder_pixel.h"

void enlarge(image source, int pitch, const taps *rows, const taps *columns, unsigned char *output,
             int width, int height) {
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            enlarge_pixel(source, pitch, &rows[y], &columns[x], &output[3 * (y * width + x)]);
}
