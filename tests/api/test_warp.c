/* Warps keep their bounds against the reference, whole and in parts. */
#include "support/rows.h"
#include "support/warp_reference.h"

#include <math.h>
#include <string.h>

typedef struct variant {
    pf_dtype dtype;
    int channels;
    pf_sampler sampler;
    pf_alpha alpha;
    bool linear_light;
    pf_dtype result;
} variant;

typedef struct warp_case {
    tensor image;
    double matrix[9], background[PF_MAX_BACKGROUND];
    pf_warp_options options;
} warp_case;

static double between(rng *random, double low, double high) {
    return low + (high - low) * rng_unit(random);
}

/* Takes the source's centre to about the output's. A strong perspective has a horizon there. */
static void draw_matrix(warp_case *c, bool perspective, rng *random) {
    const double x = (double)c->image.buffer.shape[1] / 2, y = (double)c->image.buffer.shape[0] / 2;
    const double to_x = (double)c->options.width * between(random, 0.2, 0.8);
    const double to_y = (double)c->options.height * between(random, 0.2, 0.8);
    const double angle = between(random, 0, 7), skew = angle + between(random, -0.6, 0.6);
    const double across =
        exp2(rng_one_in(random, 4) ? between(random, -7, 3) : between(random, -2, 1));
    const double down = across * exp2(between(random, -2, 2)) * (rng_one_in(random, 4) ? -1 : 1);
    const double tilt = perspective ? exp2(between(random, -4, 1.5)) / fmax(x, y) : 0;
    const double g = tilt * between(random, -0.5, 0.5), h = tilt * between(random, -0.5, 0.5);
    const double rows[3][3] = {{across * cos(angle) + to_x * g, -down * sin(skew) + to_x * h, to_x},
                               {across * sin(angle) + to_y * g, down * cos(skew) + to_y * h, to_y},
                               {g, h, 1}};
    const double multiple = rng_one_in(random, 2) ? 1 : between(random, -9, 9);
    for (size_t i = 0; i < 3; i++) {
        c->matrix[3 * i] = multiple * rows[i][0];
        c->matrix[3 * i + 1] = multiple * rows[i][1];
        c->matrix[3 * i + 2] = multiple * (rows[i][2] - rows[i][0] * x - rows[i][1] * y);
    }
}

/* A `usual` case has the memory and the kind of map that share a kernel with others. */
static warp_case *draw_case(const variant *v, bool usual, bool perspective, rng *random) {
    warp_case *c = scratch_alloc(1, sizeof *c);
    const double white = dtype_is_float(v->dtype) ? 1 : fmin(dtype_highest(v->dtype), 1e15);
    const int64_t height = rng_one_in(random, 3) ? rng_size(random, 30) : rng_int(random, 30, 110);
    const int64_t width = rng_one_in(random, 3) ? rng_size(random, 30) : rng_int(random, 30, 150);
    c->image = (usual ? tensor_dense_noise : tensor_noise)(
        v->dtype, SHAPE(height + usual, usual ? width / 16 * 16 + 16 : width, v->channels),
        v->alpha ? white / 4 : 0, white, random);
    c->options =
        (pf_warp_options){.struct_size = sizeof c->options,
                          .matrix = c->matrix,
                          .matrix_count = 9,
                          .width = usual ? 16 * rng_int(random, 1, 5) : rng_size(random, 90),
                          .height = usual + rng_size(random, 70),
                          .sampler = v->sampler,
                          .border = (pf_border)rng_int(random, 0, PF_BORDER_MIRROR),
                          .alpha = v->alpha,
                          .linear_light = v->linear_light,
                          .dtype = v->result};
    if (rng_one_in(random, 2)) {
        c->options.background = c->background;
        c->options.background_count = v->channels > PF_MAX_BACKGROUND ? 1 : v->channels;
        for (int i = 0; i < c->options.background_count; i++)
            c->background[i] = between(random, v->alpha ? white / 4 : 0, white);
    }
    draw_matrix(c, perspective, random);
    return c;
}

static pf_array *warp(pf_array *image, const pf_warp_options *options) {
    return keep(pf_warp(image, options, &last_error));
}

static void check_variants(const char *name, const variant *variants, int count, int cases) {
    for (int i = 0; i < count * case_count(cases); i++) {
        const size_t mark = scratch_mark();
        const variant *v = &variants[i % count];
        const bool usual = i / count % 3 != 2;
        rng random = rng_for(name, i);
        const warp_case *c = draw_case(v, usual, i / count % 2 == i % count % 2, &random);
        const unsigned memory = usual ? MEMORY_DENSE : memory_draw(&random);
        describe_case("%s %d: %s, %s, %s", name, i, pf_sampler_name(v->sampler),
                      pf_border_name(c->options.border), tensor_describe(c->image));
        FOR_EACH_TARGET (on) {
            pf_array *result = warp(wrap(on, c->image), &c->options);
            const tensor got =
                tensor_create(pf_array_dtype(result), 3, pf_array_shape(result), memory, &random);
            if (!target_affords(on, plan_of(result), got))
                continue;
            run_plan(on, plan_of(result), got, NULL);
            require_guards(got);
            require_warp(got, c->image, &c->options, NULL);
        }
        scratch_release(mark);
    }
}

TEST(bytes) {
    static const variant variants[] = {
        {PF_UINT8, 3, .sampler = PF_SAMPLER_BILINEAR},
        {PF_UINT8, 3, .sampler = PF_SAMPLER_CUBIC},
        {PF_UINT8, 4, .sampler = PF_SAMPLER_POINT},
        {PF_UINT8, 1, .sampler = PF_SAMPLER_BILINEAR},
        {PF_UINT8, 4, .sampler = PF_SAMPLER_BILINEAR},
        {PF_UINT8, 2, .sampler = PF_SAMPLER_CUBIC, .result = PF_FLOAT32},
        {PF_UINT8, 17, .sampler = PF_SAMPLER_BILINEAR},
    };
    allow_kernels(1, 20);
    check_variants(__func__, variants, COUNT_OF(variants), 12);
}

TEST(other_types) {
    static const variant variants[] = {
        {PF_FLOAT32, 1, .sampler = PF_SAMPLER_CUBIC},
        {PF_FLOAT64, 2, .sampler = PF_SAMPLER_BILINEAR},
        {PF_UINT16, 3, .sampler = PF_SAMPLER_BILINEAR},
        {PF_INT64, 1, .sampler = PF_SAMPLER_POINT},
        {PF_FLOAT16, 4, .sampler = PF_SAMPLER_CUBIC},
        {PF_BFLOAT16, 3, .sampler = PF_SAMPLER_POINT},
        {PF_INT16, 5, .sampler = PF_SAMPLER_CUBIC},
        {PF_BOOL, 1, .sampler = PF_SAMPLER_POINT},
        {PF_INT32, 1, .sampler = PF_SAMPLER_BILINEAR},
        {PF_FLOAT64, 3, .sampler = PF_SAMPLER_POINT},
    };
    allow_kernels(1, 20);
    check_variants(__func__, variants, COUNT_OF(variants), 9);
}

TEST(alpha_and_linear_light) {
    static const variant variants[] = {
        {PF_UINT8, 4, PF_SAMPLER_BILINEAR, PF_ALPHA_STRAIGHT, true, PF_DTYPE_DEFAULT},
        {PF_UINT8, 4, PF_SAMPLER_CUBIC, PF_ALPHA_STRAIGHT, false, PF_DTYPE_DEFAULT},
        {PF_UINT16, 2, PF_SAMPLER_BILINEAR, PF_ALPHA_STRAIGHT, false, PF_DTYPE_DEFAULT},
        {PF_UINT8, 3, PF_SAMPLER_CUBIC, PF_ALPHA_NONE, true, PF_DTYPE_DEFAULT},
        {PF_UINT8, 4, PF_SAMPLER_ANISOTROPIC, PF_ALPHA_STRAIGHT, true, PF_DTYPE_DEFAULT},
    };
    allow_kernels(1, 10);
    check_variants(__func__, variants, COUNT_OF(variants), 9);
}

TEST(samplers_over_a_pyramid) {
    static const variant variants[] = {
        {PF_UINT8, 3, .sampler = PF_SAMPLER_ANISOTROPIC},
        {PF_UINT8, 3, .sampler = PF_SAMPLER_TRILINEAR},
        {PF_FLOAT32, 1, .sampler = PF_SAMPLER_ANISOTROPIC},
        {PF_FLOAT64, 2, .sampler = PF_SAMPLER_TRILINEAR},
    };
    allow_kernels(0, 8);
    check_variants(__func__, variants, COUNT_OF(variants), 12);
}

/* Float32 has no fractions here at all, in the source or in the output. */
TEST(positions_are_precise_far_from_the_origin) {
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_FLOAT32, SHAPE(48, 64, 1), 0, 1, &random);
    const double matrices[][9] = {{0.9925, -0.1219, 0.3, 0.1219, 0.9925, -7.7, 0, 0, 1},
                                  {0.91, -0.13, 0.3, 0.11, 1.02, -7.7, 3e-9, -1e-9, 1},
                                  {0.0011, -0.0003, 0.3, 0.0002, 0.0009, -7.7, 0, 0, 1}};
    const int64_t origins[][3] = {{2100, 3760, 0}, {30000001, 50000016, 0}};
    for (int i = 0; i < COUNT_OF(matrices) * COUNT_OF(origins); i++) {
        const pf_warp_options options = {.struct_size = sizeof options,
                                         .matrix = matrices[i / 2],
                                         .matrix_count = 9,
                                         .width = 1 << 26,
                                         .height = 1 << 26,
                                         .sampler = PF_SAMPLER_CUBIC,
                                         .border = i % 2 ? PF_BORDER_REPEAT : PF_BORDER_MIRROR};
        describe_case("case %d", i);
        FOR_EACH_TARGET (on) {
            const tensor got = tensor_create(PF_FLOAT32, SHAPE(40, 80, 1), MEMORY_DENSE, NULL);
            const pf_plan *plan = plan_of(warp(wrap(on, image), &options));
            run_plan(on, plan, got, &(pf_run_options){.origin = origins[i % 2]});
            require_warp(got, image, &options, origins[i % 2]);
        }
    }
}

TEST(positions_are_precise_at_the_far_end_of_a_long_source) {
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_FLOAT32, SHAPE(3, 1 << 16, 1), 0, 1, &random);
    const double matrix[] = {0.9913, -0.3, -64890.7, 0.001, 7.1, -63.3, 0, 1e-3, 1};
    const pf_warp_options options = {.struct_size = sizeof options,
                                     .matrix = matrix,
                                     .matrix_count = 9,
                                     .width = 96,
                                     .height = 30,
                                     .sampler = PF_SAMPLER_CUBIC};
    FOR_EACH_TARGET (on)
        require_warp(evaluate(on, warp(wrap(on, image), &options)), image, &options, NULL);
}

/* Only a large output gets a GPU's largest tiles. The reference takes some windows of it. */
TEST(a_large_output_keeps_the_bounds) {
    static const pf_sampler samplers[] = {PF_SAMPLER_BILINEAR, PF_SAMPLER_ANISOTROPIC,
                                          PF_SAMPLER_POINT, PF_SAMPLER_TRILINEAR, PF_SAMPLER_CUBIC};
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_UINT8, SHAPE(192, 256, 3), 0, 255, &random);
    const double matrix[] = {0.79, -0.1, 30.3, 0.1, 0.81, -7.7, 1e-4, 5e-5, 1};
    for (int i = 0; i < COUNT_OF(samplers); i++) {
        FOR_EACH_TARGET (on) {
            if (i > 0 && on->device.backend != PF_BACKEND_CUDA)
                continue;
            const int64_t side = on->device.backend == PF_BACKEND_CUDA ? 3000 : 400;
            const pf_warp_options options = {.struct_size = sizeof options,
                                             .matrix = matrix,
                                             .matrix_count = 9,
                                             .width = side + 1,
                                             .height = side,
                                             .sampler = samplers[i],
                                             .border = PF_BORDER_REPEAT};
            describe_case("%s", pf_sampler_name(samplers[i]));
            const tensor got = evaluate(on, warp(wrap(on, image), &options));
            for (int64_t at = 0; at <= side - 70; at += (side - 70) / 2) {
                const pf_region window = {{at, at, 0}, {at + 70, at + 71, 3}};
                require_warp(tensor_window(got, &window), image, &options, window.start);
            }
        }
    }
}

/* A batch of planar images, with a program before the warp and one after it. */
TEST(programs_fuse_on_both_sides) {
    for (int i = 0; i < case_count(5); i++) {
        rng random = rng_for(__func__, i);
        const variant v = {PF_FLOAT32, 3, .sampler = (pf_sampler)(PF_SAMPLER_CUBIC - i % 5)};
        warp_case *c = draw_case(&v, true, i % 2, &random);
        const int64_t height = c->image.buffer.shape[0], width = c->image.buffer.shape[1];
        const tensor batch =
            tensor_dense_noise(PF_UINT8, SHAPE(2, 3, height, width), 0, 255, &random);
        pf_warp_options planar = c->options;
        planar.layout = PF_LAYOUT_NCHW;
        describe_case("case %d: %s", i, pf_sampler_name(v.sampler));
        const char *before = "float32(a[:, :, ::-1]) / 256";
        const tensor source =
            evaluate(&cpu_target, calculate(before, wrap(&cpu_target, batch), NULL));
        allow_kernels(0, 1);
        FOR_EACH_TARGET (on) {
            pf_array *warped = warp(calculate(before, wrap(on, batch), NULL), &planar);
            pf_array *result = calculate("-a", warped, NULL);
            const tensor got = tensor_create(PF_FLOAT32, 4, pf_array_shape(result), 0, NULL);
            if (i > 0 && !target_affords(on, plan_of(result), got))
                continue;
            if (v.sampler >= PF_SAMPLER_POINT)
                require_stages(result, 1);
            run_plan(on, plan_of(result), got, NULL);
            const tensor undone =
                evaluate(&cpu_target, calculate("-a", wrap(&cpu_target, got), NULL));
            const int axes[] = {2, 3, 1};
            for (int64_t k = 0; k < 2; k++)
                require_warp(tensor_select(tensor_slice(undone, 0, k, k + 1), 3, axes),
                             tensor_select(tensor_slice(source, 0, k, k + 1), 3, axes), &c->options,
                             NULL);
        }
    }
}

/* Every position lies on a tie, or on a centre. */
TEST(the_sampler_point_picks_the_same_pixels_on_every_device) {
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_UINT8, SHAPE(70, 112, 3), 0, 255, &random);
    const double matrices[][6] = {{0.5, 0, 3, 0, 0.5, -2},
                                  {0.25, 0, 0, 0, 0.25, 0},
                                  {0, -1, 75, 1, 0, 3},
                                  {-1, 0, 50, 0, 1, 9}};
    for (int i = 0; i < 2 * COUNT_OF(matrices); i++) {
        const pf_warp_options options = {.struct_size = sizeof options,
                                         .matrix = matrices[i / 2],
                                         .matrix_count = 6,
                                         .sampler = i < 4 ? PF_SAMPLER_POINT : PF_SAMPLER_CUBIC,
                                         .border = i % 2 ? PF_BORDER_CLAMP : PF_BORDER_BACKGROUND};
        describe_case("case %d", i);
        const tensor expected = evaluate(&cpu_target, warp(wrap(&cpu_target, image), &options));
        FOR_EACH_TARGET (on)
            require_same_bytes(evaluate(on, warp(wrap(on, image), &options)), expected);
    }
}

/* The input is bound to a copy of just what the plan asks for, so a sanitizer sees any other read.
 */
static void run_on_its_needs(pf_array *input, const pf_plan *plan, tensor image, tensor got,
                             const pf_region *part) {
    pf_region needs;
    REQUIRE_OK(pf_plan_needs(plan, part, input, &needs, &last_error));
    pf_binding binding = {.input = input};
    binding.buffer = tensor_clone(tensor_window(image, &needs), MEMORY_DENSE, NULL).buffer;
    memcpy(binding.origin, needs.start, sizeof binding.origin);
    run_plan(&cpu_target, plan, tensor_window(got, part),
             &(pf_run_options){.origin = part->start, .bindings = &binding, .binding_count = 1});
}

TEST(on_the_cpu_parts_give_the_bytes_of_the_whole) {
    for (int i = 0; i < case_count(60); i++) {
        const size_t mark = scratch_mark();
        rng random = rng_for(__func__, i);
        const variant v = {i % 2 ? PF_UINT8 : PF_FLOAT32, 4, (pf_sampler)(i % 5),
                           .alpha = i % 3 == 0 ? PF_ALPHA_STRAIGHT : PF_ALPHA_NONE};
        const warp_case *c = draw_case(&v, i % 7, i % 4 < 2, &random);
        describe_case("case %d: %s, %s", i, pf_sampler_name(v.sampler),
                      pf_border_name(c->options.border));
        pf_array *input = wrap(&cpu_target, c->image), *result = warp(input, &c->options);
        const tensor whole = evaluate(&cpu_target, result), got = tensor_clone(whole, 0, NULL);
        const int64_t height = c->options.height, width = c->options.width;
        tensor_fill(got, 1);
        for (int64_t y = 0; y < height; y += 13)
            for (int64_t x = 0; x < width; x += 17)
                run_on_its_needs(input, plan_of(result), c->image, got,
                                 &(pf_region){{y, x, 0},
                                              {y + 13 < height ? y + 13 : height,
                                               x + 17 < width ? x + 17 : width, 4}});
        require_same_bytes(got, whole);

        const pf_row_source manner = {.order = i % 3 ? PF_ROWS_TOP_TO_BOTTOM : PF_ROWS_RANDOM};
        tensor_fill(got, 1);
        run_tightly(&cpu_target, plan_of(warp(feed_of(c->image, manner)->array, &c->options)), got,
                    true, 1, (pf_run_options){.max_memory = i % 2 ? 0 : 1 << 20});
        require_same_bytes(got, whole);
        scratch_release(mark);
    }
}

/* The CPU places an affine map's pixels from the corners of cells, which these outputs cross. */
TEST(on_the_cpu_wide_outputs_keep_the_bounds_in_any_part_and_memory) {
    const pf_dtype dtypes[] = {PF_UINT8, PF_FLOAT32, PF_UINT16};
    for (int i = 0; i < case_count(30); i++) {
        const size_t mark = scratch_mark();
        rng random = rng_for(__func__, i);
        const variant v = {dtypes[i % 3], (int)rng_int(&random, 1, 5),
                           .sampler = (pf_sampler)(i % 5)};
        warp_case *c = draw_case(&v, i % 2, false, &random);
        const int64_t width = c->options.width = rng_int(&random, 140, 270);
        const int64_t height = c->options.height = rng_int(&random, 34, 44);
        draw_matrix(c, i % 7 == 6, &random);
        describe_case("case %d: %s, %s", i, pf_sampler_name(v.sampler),
                      pf_border_name(c->options.border));
        pf_array *input = wrap(&cpu_target, c->image), *result = warp(input, &c->options);
        const tensor whole = evaluate(&cpu_target, result);
        require_warp(whole, c->image, &c->options, NULL);

        const tensor got = tensor_clone(whole, memory_draw(&random), &random);
        tensor_fill(got, 1);
        const int64_t xs[] = {0, rng_int(&random, 1, width - 1), width};
        const int64_t ys[] = {0, rng_int(&random, 1, height - 1), height};
        for (int k = 0; k < 4; k++)
            run_on_its_needs(input, plan_of(result), c->image, got,
                             &(pf_region){{ys[k / 2], xs[k % 2], 0},
                                          {ys[k / 2 + 1], xs[k % 2 + 1], v.channels}});
        require_guards(got);
        require_same_bytes(got, whole);
        scratch_release(mark);
    }
}

/* Such a pixel's probes lie at opposite ends of the source. */
TEST(a_footprint_may_cross_the_seam_of_a_repeated_image) {
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_UINT8, SHAPE(24, 4000, 3), 0, 255, &random);
    const double matrix[] = {0.05, 0.05, 3.3, -0.6, 0.6, 7.7, 0, 0, 1};
    const pf_warp_options options = {.struct_size = sizeof options,
                                     .matrix = matrix,
                                     .matrix_count = 9,
                                     .width = 32,
                                     .height = 16,
                                     .border = PF_BORDER_REPEAT};
    FOR_EACH_TARGET (on)
        require_warp(evaluate(on, warp(wrap(on, image), &options)), image, &options, NULL);
}

TEST(pieces_keep_the_bounds_on_every_device) {
    const variant v = {PF_UINT8, 3, .sampler = PF_SAMPLER_BILINEAR};
    for (int i = 0; i < case_count(8); i++) {
        rng random = rng_for(__func__, i);
        const warp_case *c = draw_case(&v, true, true, &random);
        describe_case("case %d: %s", i, pf_border_name(c->options.border));
        FOR_EACH_TARGET (on) {
            pf_array *result = warp(feed_of(c->image, (pf_row_source){0})->array, &c->options);
            const tensor got = tensor_create(PF_UINT8, 3, pf_array_shape(result), 0, NULL);
            run_tightly(on, plan_of(result), got, true, 1, (pf_run_options){0});
            require_warp(got, c->image, &c->options, NULL);
            tensor_fill(got, 1);
            run_in_quarters(on, plan_of(warp(wrap(on, c->image), &c->options)), got, &random);
            require_warp(got, c->image, &c->options, NULL);
        }
    }
}

/* Tiles of each kind have their own short cut: sky, beside the source, shrunk, and enlarged. */
TEST(a_floor_keeps_the_bounds_from_the_horizon_to_the_foreground) {
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_UINT8, SHAPE(128, 128, 3), 0, 255, &random);
    const double matrix[] = {40, -144, 16592.5, 0, -40.3, 7000, 0, -1, 133}, background = 99;
    for (int i = 0; i < 2; i++) {
        const pf_warp_options options = {.struct_size = sizeof options,
                                         .matrix = matrix,
                                         .matrix_count = 9,
                                         .width = 288,
                                         .height = 224,
                                         .sampler =
                                             i ? PF_SAMPLER_TRILINEAR : PF_SAMPLER_ANISOTROPIC,
                                         .background = &background,
                                         .background_count = 1};
        describe_case("%s", pf_sampler_name(options.sampler));
        FOR_EACH_TARGET (on)
            require_warp(evaluate(on, warp(wrap(on, image), &options)), image, &options, NULL);
    }
}

/* The root mean square difference from the mean of 8 x 8 points in each pixel. */
static double error_on_the_ground(const target *on, tensor board, pf_sampler sampler) {
    enum { WIDTH = 96, HEIGHT = 64, HORIZON = 12, POINTS = 8 };
    /* Row v of the board is 5000 / (612 - v) below the horizon. */
    const double matrix[] = {
        -50, WIDTH / 2.0, 50 * 256 - 306 * WIDTH, 0, HORIZON, -5000 - 612 * HORIZON, 0, 1, -612};
    const pf_warp_options options = {.struct_size = sizeof options,
                                     .matrix = matrix,
                                     .matrix_count = 9,
                                     .width = WIDTH,
                                     .height = HEIGHT,
                                     .sampler = sampler};
    const double *got = tensor_read(evaluate(on, warp(wrap(on, board), &options)));
    double total = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        double mean = 0;
        for (int k = 0; k < POINTS * POINTS; k++) {
            const int row = i / WIDTH * POINTS + k / POINTS,
                      column = i % WIDTH * POINTS + k % POINTS;
            const double depth = 5000 / ((row + 0.5) / POINTS - HORIZON), v = 612 - depth;
            const double u = 256 + ((column + 0.5) / POINTS - WIDTH / 2.0) * depth / 50;
            if (u >= 0 && u < 512 && v >= 0 && v < 512)
                mean += 255.0 * (((int)u / 32 + (int)v / 32) % 2) / (POINTS * POINTS);
        }
        REQUIRE(i >= WIDTH * HORIZON || got[3L * i] == 0, "the sky has %g", got[3L * i]);
        total += (got[3L * i] - mean) * (got[3L * i] - mean);
    }
    return sqrt(total / (WIDTH * HEIGHT));
}

TEST(on_a_receding_checkerboard_each_sampler_improves_on_the_last) {
    const tensor board = tensor_create(PF_UINT8, SHAPE(512, 512, 3), MEMORY_DENSE, NULL);
    for (int i = 0; i < 512 * 512 * 3; i++)
        ((uint8_t *)board.buffer.data)[i] = (i / 3 / 512 / 32 + i / 3 % 512 / 32) % 2 * 255;
    FOR_EACH_TARGET (on) {
        const double bilinear = error_on_the_ground(on, board, PF_SAMPLER_BILINEAR);
        const double trilinear = error_on_the_ground(on, board, PF_SAMPLER_TRILINEAR);
        const double anisotropic = error_on_the_ground(on, board, PF_SAMPLER_ANISOTROPIC);
        REQUIRE(trilinear < bilinear && anisotropic <= trilinear / 2,
                "the errors are %g, %g and %g", bilinear, trilinear, anisotropic);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(bytes),
        ENTRY(other_types),
        ENTRY(alpha_and_linear_light),
        ENTRY(samplers_over_a_pyramid),
        ENTRY(positions_are_precise_far_from_the_origin),
        ENTRY(positions_are_precise_at_the_far_end_of_a_long_source),
        ENTRY(a_large_output_keeps_the_bounds),
        ENTRY(programs_fuse_on_both_sides),
        ENTRY(the_sampler_point_picks_the_same_pixels_on_every_device),
        ENTRY(on_the_cpu_parts_give_the_bytes_of_the_whole),
        ENTRY(on_the_cpu_wide_outputs_keep_the_bounds_in_any_part_and_memory),
        ENTRY(a_footprint_may_cross_the_seam_of_a_repeated_image),
        ENTRY(pieces_keep_the_bounds_on_every_device),
        ENTRY(a_floor_keeps_the_bounds_from_the_horizon_to_the_foreground),
        ENTRY(on_a_receding_checkerboard_each_sampler_improves_on_the_last),
    };
    return RUN_TESTS(tests);
}
