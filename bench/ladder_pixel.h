/* One RGB8 output pixel from its TAPS x TAPS sources, for the lower rungs of bench/ladder.py. The
 * includer defines FUNCTION, the type `image`, and sample(), which reads a byte of a row. */

/* For one output row or column. */
typedef struct taps {
    int index[TAPS];
    float weight[TAPS];
} taps;

FUNCTION void enlarge_pixel(image source, int pitch, const taps *row, const taps *column,
                            unsigned char *pixel) {
    float sums[3] = {0, 0, 0};
    for (int j = 0; j < TAPS; j++)
        for (int i = 0; i < TAPS; i++) {
            float weight = row->weight[j] * column->weight[i];
            for (int c = 0; c < 3; c++)
                sums[c] += weight * sample(source, pitch, 3 * column->index[i] + c, row->index[j]);
        }
    for (int c = 0; c < 3; c++)
        pixel[c] = (unsigned char)(sums[c] < 0 ? 0 : sums[c] > 255 ? 255 : sums[c] + 0.5f);
}
