#include "warp_reference.h"

#include "bounds.h"

#include <math.h>
#include <string.h>

enum { MOST_CHANNELS = 20, MOST_LEVELS = 32, MOST_ALONG = 16, MOST_ACROSS = 3 };
#define SLACK (1.0 / 256)

typedef struct level {
    const double *pixels;
    int64_t width, height;
} level;

typedef struct scene {
    const pf_warp_options *options;
    pf_resize_options colour;
    level levels[MOST_LEVELS];
    int top;
    int64_t channels;
    double inverse[9], background[MOST_CHANNELS];
} scene;

static int64_t fold(double index, int64_t size, pf_border border) {
    const double n = (double)size, period = border == PF_BORDER_MIRROR ? 2 * n : n;
    if (border == PF_BORDER_BACKGROUND)
        return index >= 0 && index < n ? (int64_t)index : -1;
    if (border != PF_BORDER_CLAMP) {
        index = fmod(fmod(index, period) + period, period);
        index = fmin(index, 2 * n - 1 - index);
    }
    return (int64_t)fmin(fmax(index, 0), n - 1);
}

static void add_tap(const scene *s, const level *from, double x, double y, double weight,
                    double *sum) {
    const int64_t column = fold(x, from->width, s->options->border);
    const int64_t row = fold(y, from->height, s->options->border);
    const double *pixel = column < 0 || row < 0
                              ? s->background
                              : from->pixels + (row * from->width + column) * s->channels;
    for (int64_t c = 0; c < s->channels; c++)
        sum[c] += weight * pixel[c];
}

static double curve(double x, int reach) {
    x = fabs(x);
    return reach == 1 ? 1 - x
           : x < 1    ? 1.5 * x * x * x - 2.5 * x * x + 1
                      : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
}

static void add_probe(const scene *s, int number, double u, double v, double weight, double *sum) {
    const level *from = &s->levels[number];
    const int reach = s->options->sampler == PF_SAMPLER_CUBIC ? 2 : 1;
    u = u * ((double)from->width / (double)s->levels[0].width) - 0.5;
    v = v * ((double)from->height / (double)s->levels[0].height) - 0.5;
    for (int j = 1 - reach; j <= reach; j++)
        for (int i = 1 - reach; i <= reach; i++)
            add_tap(s, from, floor(u) + i, floor(v) + j,
                    weight * curve(floor(u) + i - u, reach) * curve(floor(v) + j - v, reach), sum);
}

/* `d` has the slopes of u along x and y, and then those of v. */
static void add_trilinear(const scene *s, double u, double v, const double *d, double *sum) {
    const double detail = fmin(fmax(log2(fmax(hypot(d[0], d[2]), hypot(d[1], d[3]))), 0), s->top);
    const int number = (int)detail;
    add_probe(s, number, u, v, 1 - (detail - number), sum);
    if (detail > number)
        add_probe(s, number + 1, u, v, detail - number, sum);
}

static void add_anisotropic(const scene *s, double u, double v, const double *d, double *sum) {
    const double a = d[0] * d[0] + d[1] * d[1], b = d[0] * d[2] + d[1] * d[3];
    const double c = d[2] * d[2] + d[3] * d[3], major = sqrt((a + c) / 2 + hypot((a - c) / 2, b));
    const double minor = fabs(d[0] * d[3] - d[1] * d[2]) / major;
    const double angle = atan2(b, (a - c) / 2 + (a + c) / 1024) / 2;
    const double need = fmax(major / (MOST_ALONG + SLACK), minor / (MOST_ACROSS + SLACK));
    const int number = (int)fmin(fmax(ceil(log2(need)), 0), s->top);
    const double texel = ldexp(1, number);
    const int n = (int)fmin(fmax(ceil(major / texel - SLACK), 1), MOST_ALONG);
    const int m = (int)fmin(fmax(ceil(minor / texel - SLACK), 1), MOST_ACROSS);
    const double along = (fmin(major, MOST_ALONG * texel) - texel) / fmax(n - 1, 1);
    const double across = (fmin(minor, MOST_ACROSS * texel) - texel) / fmax(m - 1, 1);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            const double p = (i - (n - 1) / 2.0) * along, q = (j - (m - 1) / 2.0) * across;
            add_probe(s, number, u + p * cos(angle) - q * sin(angle),
                      v + p * sin(angle) + q * cos(angle), 1.0 / (n * m), sum);
        }
}

/* `nudge` moves u and v, and stretches the footprint, whose counts of probes change by steps. */
static void sample(const scene *s, double x, double y, const double nudge[3], double *pixel) {
    const double *m = s->inverse, w = m[6] * x + m[7] * y + m[8];
    memset(pixel, 0, (size_t)s->channels * sizeof *pixel);
    if (w <= 0) {
        memcpy(pixel, s->background, (size_t)s->channels * sizeof *pixel);
        return;
    }
    double u = (m[0] * x + m[1] * y + m[2]) / w, v = (m[3] * x + m[4] * y + m[5]) / w;
    const double factor = (1 + nudge[2]) / w;
    const double slopes[] = {(m[0] - u * m[6]) * factor, (m[1] - u * m[7]) * factor,
                             (m[3] - v * m[6]) * factor, (m[4] - v * m[7]) * factor};
    u += nudge[0];
    v += nudge[1];
    switch (s->options->sampler) {
    case PF_SAMPLER_POINT: add_tap(s, s->levels, floor(u), floor(v), 1, pixel); break;
    case PF_SAMPLER_TRILINEAR: add_trilinear(s, u, v, slopes, pixel); break;
    case PF_SAMPLER_ANISOTROPIC: add_anisotropic(s, u, v, slopes, pixel); break;
    default: add_probe(s, 0, u, v, 1, pixel);
    }
}

static void invert(scene *s) {
    const double *m = s->options->matrix;
    const long double a = m[0], b = m[1], c = m[2], d = m[3], e = m[4], f = m[5], g = m[6],
                      h = m[7];
    const long double i = m[8];
    const long double cofactors[] = {e * i - f * h, c * h - b * i, b * f - c * e,
                                     f * g - d * i, a * i - c * g, c * d - a * f,
                                     d * h - e * g, b * g - a * h, a * e - b * d};
    const long double centre = g * s->levels[0].width / 2 + h * s->levels[0].height / 2 + i;
    const long double determinant = a * cofactors[0] + b * cofactors[3] + c * cofactors[6];
    for (int k = 0; k < 9; k++)
        s->inverse[k] = (double)(cofactors[k] / determinant * centre);
}

static void build_pyramid(scene *s) {
    for (level *last = s->levels; last->width > 1 || last->height > 1; last++, s->top++) {
        const pf_resize_options halving = {.width = (last->width + 1) / 2,
                                           .height = (last->height + 1) / 2,
                                           .filter = PF_FILTER_AREA};
        const tensor pixels =
            tensor_of(PF_FLOAT64, SHAPE(last->height, last->width, s->channels), last->pixels);
        last[1] = (level){reference_resize(pixels, &halving), halving.width, halving.height};
    }
}

/* Moves `pixel` to the nearest values that some nudge allows. */
static void settle_pixel(const scene *s, pf_dtype dtype, double x, double y, double *pixel) {
    const bool copies = s->options->sampler == PF_SAMPLER_POINT;
    const bool has_footprints = s->options->sampler <= PF_SAMPLER_TRILINEAR;
    double low[MOST_CHANNELS] = {0}, high[MOST_CHANNELS] = {0}, seen[MOST_CHANNELS] = {0};
    for (int k = 0; k < (has_footprints ? 10 : 5); k++) {
        static const double corners[5][2] = {{0, 0}, {-1, -1}, {-1, 1}, {1, -1}, {1, 1}};
        const double nudge[] = {0x1p-12 * corners[k % 5][0], 0x1p-12 * corners[k % 5][1],
                                k < 5 ? 0x1p-14 : -0x1p-14};
        sample(s, x, y, nudge, seen);
        if (!copies)
            reference_encode_pixel(seen, s->channels, dtype_white(dtype), &s->colour);
        for (int64_t c = 0; c < s->channels; c++) {
            seen[c] = fmin(fmax(seen[c], dtype_lowest(dtype)), dtype_highest(dtype));
            low[c] = k ? fmin(low[c], seen[c]) : seen[c];
            high[c] = k ? fmax(high[c], seen[c]) : seen[c];
        }
    }
    for (int64_t c = 0; c < s->channels; c++)
        pixel[c] = fmin(fmax(pixel[c], low[c]), high[c]);
}

void require_warp(tensor got, tensor image, const pf_warp_options *options, const int64_t *origin) {
    const size_t mark = scratch_mark();
    const image_extents in = extents_of(image), out = extents_of(got);
    const pf_dtype dtype = image.buffer.dtype;
    const bool copies = options->sampler == PF_SAMPLER_POINT;
    double *pixels = tensor_read(image), *exact = tensor_read(got);
    scene s = {.options = options,
               .colour = {.alpha = options->alpha, .linear_light = options->linear_light},
               .levels = {{pixels, in.width, in.height}},
               .channels = in.channels};
    expectation expected = {.exact = exact,
                            .extents = out,
                            .opaque = options->alpha && !copies ? dtype_white(dtype) : 0,
                            .noise = tensor_count(got) >= 2500};
    for (int64_t i = 0, count = tensor_count(image); i < count; i++)
        expected.largest_input = fmax(expected.largest_input, fabs(pixels[i]));
    for (int64_t c = 0; c < in.channels && options->background; c++) {
        s.background[c] = sample_cast(dtype, options->background[c % options->background_count]);
        expected.largest_input = fmax(expected.largest_input, fabs(s.background[c]));
    }
    for (int64_t i = -1; i < in.width * in.height && !copies; i++)
        reference_decode_pixel(i < 0 ? s.background : pixels + i * in.channels, in.channels,
                               dtype_white(dtype), &s.colour);
    invert(&s);
    if (options->sampler <= PF_SAMPLER_TRILINEAR)
        build_pyramid(&s);
    for (int64_t y = 0; y < out.height; y++)
        for (int64_t x = 0; x < out.width; x++)
            settle_pixel(&s, dtype, (double)(x + (origin ? origin[1] : 0)) + 0.5,
                         (double)(y + (origin ? origin[0] : 0)) + 0.5,
                         exact + (y * out.width + x) * in.channels);
    if (copies && got.buffer.dtype == dtype)
        require_values(got, exact);
    else
        require_bounds(got, &expected);
    scratch_release(mark);
}
