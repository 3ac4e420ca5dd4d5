/* What a warp's options mean, and what the planner makes of it. No kernel matters here. */
#include "support/graph.h"

#include <math.h>
#include <string.h>

#define OPTIONS(...) (&(pf_warp_options){.struct_size = sizeof(pf_warp_options), __VA_ARGS__})
#define MATRIX(...) .matrix = VALUES(__VA_ARGS__), .matrix_count = COUNT_OF(VALUES(__VA_ARGS__))
#define BACKGROUND(...)                                                                            \
    .background = VALUES(__VA_ARGS__), .background_count = COUNT_OF(VALUES(__VA_ARGS__))
#define TRY_WARP(image, ...) pf_warp(image, OPTIONS(__VA_ARGS__), &last_error)
#define WARP(image, ...) keep(TRY_WARP(image, __VA_ARGS__))

static const target *const cpu = &cpu_target;

static pf_array *noise(pf_dtype dtype, int ndim, const int64_t *shape) {
    rng random = rng_for(__func__, 0);
    return wrap(cpu, tensor_dense_noise(dtype, ndim, shape, 0, 255, &random));
}

static void require_same(pf_array *got, pf_array *expected) {
    require_shape(got, pf_array_ndim(expected), pf_array_shape(expected));
    require_same_bytes(evaluate(cpu, got), evaluate(cpu, expected));
}

static bool explains(pf_array *result, const char *words) {
    const pf_run_options options = target_options(cpu, NULL);
    return strstr(keep_text(pf_plan_explain(plan_of(result), NULL, &options, &last_error)), words);
}

TEST(quarter_turns_and_flips_are_views) {
    pf_array *image = noise(PF_UINT8, SHAPE(5, 8, 2));
    for (pf_sampler sampler = 0; pf_sampler_name(sampler); sampler++) {
        static const struct {
            double degrees;
            int orientation;
        } turns[] = {{0, 1}, {90, 6}, {180, 3}, {270, 8}, {-90, 8}, {450, 6}, {-720, 1}};
        for (int i = 0; i < COUNT_OF(turns); i++) {
            pf_array *turned = WARP(image, .rotate = turns[i].degrees, .sampler = sampler,
                                    .alpha = PF_ALPHA_STRAIGHT, .linear_light = true);
            require_same(turned, orient(image, turns[i].orientation));
            REQUIRE(!explains(turned, "warp"), "a quarter turn has a warp");
        }
        require_same(WARP(image, MATRIX(-1, 0, 8, 0, 1, 0), .sampler = sampler), flip(image, 1));
    }
    require_same(WARP(image, MATRIX(cos(M_PI), -sin(M_PI), 8, sin(M_PI), cos(M_PI), 5)),
                 orient(image, 3));
    require_same(WARP(image, .corners = VALUES(1, 4, 1, 2, 6, 2, 6, 4)),
                 orient(slice(image, INDICES(RANGE(2, 4, 1), RANGE(1, 6, 1))), 6));
}

TEST(a_quarter_turn_stays_exact_when_cropped_or_padded_by_an_odd_count) {
    pf_array *image = noise(PF_UINT8, SHAPE(8, 8));
    const int orientations[] = {1, 6, 3, 8};
    for (int i = 0; i < COUNT_OF(orientations); i++) {
        pf_array *turned = orient(image, orientations[i]);
        require_same(WARP(image, .rotate = 90 * i, .width = 5, .height = 7),
                     slice(turned, INDICES(RANGE(1, 8, 1), RANGE(2, 7, 1))));
        pf_array *padded = WARP(image, .rotate = 90 * i, .width = 11, .height = 9);
        require_same(slice(padded, INDICES(RANGE(0, 8, 1), RANGE(1, 9, 1))), turned);
    }
}

TEST(a_shift_by_whole_pixels_copies) {
    pf_array *image = wrap(cpu, tensor_of(PF_FLOAT32, SHAPE(1, 3), VALUES(1, NAN, 3)));
    const double expected[][7] = {{9, 9, 1, NAN, 3, 9, 9},
                                  {1, 1, 1, NAN, 3, 3, 3},
                                  {NAN, 3, 1, NAN, 3, 1, NAN},
                                  {NAN, 1, 1, NAN, 3, 3, NAN}};
    for (pf_border border = 0; pf_border_name(border); border++)
        require_values(evaluate(cpu, WARP(image, MATRIX(1, 0, 2, 0, 1, 0), .width = 7,
                                          .border = border, BACKGROUND(9))),
                       expected[border]);
}

TEST(a_rotation_is_clockwise_and_grows_the_canvas) {
    pf_array *image = noise(PF_UINT8, SHAPE(20, 40));
    int64_t size[2];
    double m[9];
    REQUIRE_OK(pf_warp_resolve(image, OPTIONS(.rotate = 30), size, m, &last_error));
    require_values(tensor_of(PF_FLOAT64, SHAPE(2), VALUES((double)size[0], (double)size[1])),
                   VALUES(45, 38));
    const double c = sqrt(0.75);
    require_close(tensor_of(PF_FLOAT64, SHAPE(9), m),
                  VALUES(c, -0.5, 27.5 - 20 * c, 0.5, c, 9 - 10 * c, 0, 0, 1), 1e-12);
    require_shape(WARP(image, .rotate = 30, .width = 11), SHAPE(38, 11));
}

TEST(corners_go_to_those_of_the_output) {
    const double corners[] = {10, 8, 50, 5, 70, 40, 2, 33};
    pf_array *image = noise(PF_UINT8, SHAPE(50, 80));
    int64_t size[2];
    double m[9];
    REQUIRE_OK(pf_warp_resolve(image, OPTIONS(.corners = corners), size, m, &last_error));
    require_shape(WARP(image, .corners = corners), SHAPE(40, 68));
    require_shape(WARP(image, .corners = corners, .width = 137), SHAPE(81, 137));
    for (size_t i = 0; i < 4; i++) {
        const double x = corners[2 * i], y = corners[2 * i + 1], w = m[6] * x + m[7] * y + m[8];
        REQUIRE(fabs((m[0] * x + m[1] * y + m[2]) / w - (i % 3 ? 68 : 0)) < 1e-9 &&
                    fabs((m[3] * x + m[4] * y + m[5]) / w - (i / 2 ? 40 : 0)) < 1e-9,
                "corner %zu is elsewhere", i);
    }
}

/* The ground of this photograph begins below its centre, and is all that lands. */
TEST(the_front_is_the_side_that_lands) {
    const tensor photograph = tensor_create(PF_UINT8, SHAPE(100, 100), MEMORY_DENSE, NULL);
    tensor_fill(photograph, 200);
    pf_array *image = wrap(cpu, photograph);
    const pf_warp_options *options = OPTIONS(.corners = VALUES(45, 70, 55, 70, 80, 95, 20, 95));
    require_flat(evaluate(cpu, keep(pf_warp(image, options, &last_error))), 200);
}

TEST(nothing_is_built_that_the_map_does_not_need) {
    pf_array *image = noise(PF_UINT8, SHAPE(64, 64, 4));
    pf_array *turned = WARP(image, .rotate = 7, .alpha = PF_ALPHA_STRAIGHT, .linear_light = true);
    require_stages(cast(calculate("a / 255", turned, NULL), PF_FLOAT16), 1);
    require_same(WARP(image, .rotate = 7),
                 WARP(image, .rotate = 7, .sampler = PF_SAMPLER_BILINEAR));
    require_stages(WARP(image, .rotate = 7, .sampler = PF_SAMPLER_TRILINEAR), 1);
    require_stages(WARP(image, .corners = VALUES(20, 10, 40, 10, 60, 60, 5, 60)), 1);
    require_stages(WARP(image, MATRIX(0.34, 0, 0, 0, 0.1, 0)), 1);
    REQUIRE(explains(WARP(image, MATRIX(0.1, 0, 0, 0, 0.1, 0)), "mip levels 2 to 2"), "no levels");
    require_stages(binary(PF_OP_ADD, WARP(image, .rotate = 7), WARP(image, .rotate = 7)), 1);
    require_stages(binary(PF_OP_ADD, WARP(image, .rotate = 7), WARP(image, .rotate = -7)), 2);
}

TEST(fusion_and_layout_change_nothing) {
    pf_array *batch = noise(PF_UINT8, SHAPE(2, 30, 41, 3));
    for (pf_sampler sampler = 0; pf_sampler_name(sampler); sampler++) {
        pf_warp_options options =
            *OPTIONS(MATRIX(0.3, 0.1, 2, -0.1, 0.4, 9, 0.01, 0.03, 1), .sampler = sampler);
        const double colour[] = {10, 20, 30};
        options.background = colour;
        options.background_count = sampler % 2 ? 3 : 1;
        pf_array *second = slice(batch, INDICES(AT(1)));
        pf_array *alone = wrap(cpu, evaluate(cpu, keep(pf_warp(second, &options, &last_error))));
        require_same(calculate("a[::-1] * 2", keep(pf_warp(second, &options, &last_error)), NULL),
                     calculate("a[::-1] * 2", alone, NULL));
        options.layout = PF_LAYOUT_NCHW;
        pf_array *planes = wrap(cpu, evaluate(cpu, transpose(batch, (const int[]){0, 3, 1, 2})));
        planes = slice(keep(pf_warp(planes, &options, &last_error)), INDICES(AT(1)));
        require_same(transpose(planes, (const int[]){1, 2, 0}), alone);
    }
}

TEST(a_background_without_alpha_is_opaque) {
    pf_array *image = noise(PF_UINT8, SHAPE(4, 4, 4));
    pf_array *moved =
        WARP(image, MATRIX(1, 0, 9.5, 0, 1, 0), .width = 1, .height = 1, BACKGROUND(10, 20, 30),
             .alpha = PF_ALPHA_STRAIGHT, .linear_light = true);
    require_values(evaluate(cpu, moved), VALUES(10, 20, 30, 255));
}

TEST(nodata_has_no_weight_and_lies_outside) {
    pf_array *image = wrap(cpu, tensor_of(PF_INT16, SHAPE(1, 4), VALUES(100, 200, -9, 400)));
    const double nodata = -9, other = -1;
#define SHIFTED MATRIX(1, 0, 1.25, 0, 1, 0), .width = 6
    require_values(evaluate(cpu, WARP(image, SHIFTED, .nodata = &nodata)),
                   VALUES(-9, 100, 175, -9, 400, -9));
    require_values(evaluate(cpu, WARP(image, SHIFTED, .nodata = &nodata, BACKGROUND(-9))),
                   VALUES(-9, 100, 175, -9, 400, -9));
    require_values(evaluate(cpu, WARP(image, SHIFTED, .nodata = &nodata, BACKGROUND(20))),
                   VALUES(20, 80, 175, -9, 400, 115));
    require_values(evaluate(cpu, WARP(image, SHIFTED, .out_nodata = &other)),
                   VALUES(-1, 100, 175, 43, 298, -1));
    require_values(evaluate(cpu, WARP(image, SHIFTED, .sampler = PF_SAMPLER_POINT,
                                      .nodata = &nodata, .out_nodata = &other)),
                   VALUES(-1, 100, 200, -1, 400, -1));
    pf_array *masked = keep(pf_mask_nodata(image, nodata, &last_error));
    require_values(
        evaluate(cpu, WARP(masked, SHIFTED, .sampler = PF_SAMPLER_POINT, .out_nodata = &other)),
        VALUES(-1, 100, 200, -1, 400, -1));

    const tensor holed = tensor_create(PF_FLOAT32, SHAPE(64, 64, 9), MEMORY_DENSE, NULL);
    tensor_fill(holed, 5);
    tensor_fill(tensor_slice(holed, 0, 20, 21), nodata);
    require_close(
        evaluate(cpu, slice(WARP(wrap(cpu, holed), MATRIX(0.1, 0, 0, 0, 0.1, 0), .nodata = &nodata),
                            INDICES(RANGE(1, 3, 1), RANGE(5, 8, 2), AT(8)))),
        VALUES(5, -9, 5, -9), 1e-5);
}

static void require_place(pf_array *result, const double *expected) {
    double map[6];
    REQUIRE(pf_array_grid_map(result, map), "the place is lost");
    for (int i = 0; i < 6; i++)
        REQUIRE(fabs(map[i] - expected[i]) < 1e-9, "term %d is %g, not %g", i, map[i], expected[i]);
}

TEST(an_affine_warp_keeps_its_place_on_the_grid) {
    pf_array *image = keep(pf_mark_grid(noise(PF_FLOAT32, SHAPE(60, 70)), &last_error));
    /* The inverse is 8, 6, -30; -6, 8, 10, which takes a pyramid. */
#define TURNED MATRIX(0.08, -0.06, 3, 0.06, 0.08, 1), .width = 10, .height = 12
    pf_array *turned = WARP(image, TURNED);
    const double nodata = 0;
    require_place(turned, VALUES(-30, 8, 6, 10, -6, 8));
    require_place(WARP(image, TURNED, .nodata = &nodata), VALUES(-30, 8, 6, 10, -6, 8));
    require_place(calculate("(a - mean(a))[2:, 1:] * 2", turned, NULL),
                  VALUES(-10, 8, 6, 20, -6, 8));
    require_place(transpose(turned, NULL), VALUES(-30, 6, 8, 10, 8, -6));
    require_place(resize(turned, (pf_resize_options){.width = 5, .height = 3}),
                  VALUES(-30, 16, 24, 10, -12, 32));
    require_place(WARP(turned, MATRIX(0.8, 0.6, 0, -0.6, 0.8, 0)), VALUES(-30, 10, 0, 10, 0, 10));
    require_place(WARP(image, .rotate = 90), VALUES(0, 0, 1, 60, -1, 0));
    double map[6];
    REQUIRE(!pf_array_grid_map(WARP(image, MATRIX(1, 0, 0, 0, 1, 0, 0.001, 0, 1)), map) &&
                !pf_array_grid_map(binary(PF_OP_ADD, turned, flip(turned, 0)), map) &&
                !pf_array_grid_map(
                    binary(PF_OP_ADD, image, WARP(image, MATRIX(1, 0.1, 0, 0, 1, 0))), map),
            "a place was made up");
}

TEST(one_buffer_is_warped_into_another) {
    const tensor image = tensor_of(PF_UINT8, SHAPE(2, 3), VALUES(1, 2, 3, 4, 5, 6));
    const tensor output = tensor_create(PF_FLOAT32, SHAPE(3, 4), MEMORY_DENSE, NULL);
    REQUIRE_OK(pf_warp_buffer(&image.buffer, &output.buffer, OPTIONS(.rotate = 90),
                              &(pf_run_options){.device = cpu->device}, &last_error));
    require_values(output, VALUES(0, 4, 1, 0, 0, 5, 2, 0, 0, 6, 3, 0));
}

TEST(bad_options_are_refused) {
    pf_array *image = noise(PF_UINT8, SHAPE(4, 4, 3));
    REQUIRE_NULL(TRY_WARP(image, MATRIX(0, 0, 0, 0, 0, 0)), "singular");
    REQUIRE_NULL(TRY_WARP(image, MATRIX(0.1, 0.2, 5, 0.3, 0.6, 7)), "singular");
    REQUIRE_NULL(TRY_WARP(image, MATRIX(1, 2, 3, 4, 5, 6, 7, 8, 9)), "singular");
    REQUIRE_NULL(TRY_WARP(image, MATRIX(1e-30, 0, 0, 0, 1, 0)), "singular");
    REQUIRE_NULL(TRY_WARP(image, MATRIX(1, 0, NAN, 0, 1, 0)), "not finite");
    REQUIRE_NULL(TRY_WARP(image, MATRIX(1, 0, 0, 0, 1, 0, 0, 0, INFINITY)), "not finite");
    REQUIRE_NULL(TRY_WARP(image, MATRIX(1, 0, 0, 1)), "6 or 9");
    REQUIRE_NULL(TRY_WARP(image, .rotate = NAN), "finite");
    REQUIRE_NULL(TRY_WARP(image, .rotate = 1, MATRIX(1, 0, 0, 0, 1, 0)), "just one");
    REQUIRE_NULL(TRY_WARP(image, .corners = VALUES(0, 0, 4, 0, 0, 4, 4, 4)), "convex");
    REQUIRE_NULL(TRY_WARP(image, .corners = VALUES(0, 0, 4, 0, 4, NAN, 0, 4)), "finite");
    REQUIRE_NULL(TRY_WARP(image, .width = -1), "at least 1");
    REQUIRE_NULL(TRY_WARP(image, BACKGROUND(1, 2)), "3 channels");
    REQUIRE_NULL(TRY_WARP(image, BACKGROUND(256)), "cannot hold");
    REQUIRE_NULL(TRY_WARP(image, .sampler = (pf_sampler)9), "unknown sampler");
    REQUIRE_NULL(TRY_WARP(image, .dtype = PF_INT16), "a warp of uint8");
    REQUIRE_NULL(TRY_WARP(cast(image, PF_BOOL), .rotate = 5), "point");
    REQUIRE(!TRY_WARP(image, .width = PF_MAX_SIDE + 1), "a side past the limit was taken");
    REQUIRE_ERROR(PF_ERROR_LIMIT, "limit");
    require_same(WARP(image, MATRIX(-1e200, 0, 0, 0, -1e200, 0, 0, 0, -1e200)), image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(quarter_turns_and_flips_are_views),
        ENTRY(a_quarter_turn_stays_exact_when_cropped_or_padded_by_an_odd_count),
        ENTRY(a_shift_by_whole_pixels_copies),
        ENTRY(a_rotation_is_clockwise_and_grows_the_canvas),
        ENTRY(corners_go_to_those_of_the_output),
        ENTRY(the_front_is_the_side_that_lands),
        ENTRY(nothing_is_built_that_the_map_does_not_need),
        ENTRY(fusion_and_layout_change_nothing),
        ENTRY(a_background_without_alpha_is_opaque),
        ENTRY(nodata_has_no_weight_and_lies_outside),
        ENTRY(an_affine_warp_keeps_its_place_on_the_grid),
        ENTRY(one_buffer_is_warped_into_another),
        ENTRY(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
