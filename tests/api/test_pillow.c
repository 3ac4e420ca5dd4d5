/* PF_MATCH_PILLOW gives the reference's very bytes on every device, whichever kernel it takes. */
#include "support/pillow.h"
#include "support/resize_case.h"

#include <string.h>

static const pf_filter filters[] = {PF_FILTER_LANCZOS3, PF_FILTER_CUBIC, PF_FILTER_LINEAR,
                                    PF_FILTER_AREA, PF_FILTER_NEAREST};

static resize_case sized(int channels, int64_t source_width, int64_t source_height, int64_t width,
                         int64_t height) {
    return (resize_case){
        .dtype = PF_UINT8,
        .source = {1, source_height, source_width, channels},
        .options = {.struct_size = sizeof(pf_resize_options),
                    .width = width,
                    .height = height,
                    .match = PF_MATCH_PILLOW},
        .content = CONTENT_EXTREMES,
        .seed = (uint64_t)(source_width * height),
    };
}

/* On the targets that afford it, or on all. */
static void check(const resize_case *c, bool everywhere) {
    const size_t mark = scratch_mark();
    const tensor input = case_input(c);
    const double *expected = pillow_resize(input, &c->options);
    FOR_EACH_TARGET (on)
        if (everywhere || case_runs_on(on, c, input, 0, 1))
            require_values(case_run(on, c, input, NULL), expected);
    scratch_release(mark);
}

TEST(any_size_box_filter_and_layout) {
    static const resize_variant variants[] = {
        {.dtype = PF_UINT8, .channels = 1},
        {.dtype = PF_UINT8, .channels = 2, .alpha = PF_ALPHA_STRAIGHT},
        {.dtype = PF_UINT8, .channels = 3},
        {.dtype = PF_UINT8, .channels = 4, .alpha = PF_ALPHA_STRAIGHT},
        {.dtype = PF_UINT8, .channels = 4, .result_dtype = PF_FLOAT32},
        {.dtype = PF_UINT8, .channels = 18},
    };
    for (int v = 0; v < COUNT_OF(variants); v++) {
        rng random = rng_for(__func__, v);
        allow_kernels(1, 2);
        resize_case c;
        for (int i = 0; i < case_count(30); i++) {
            if (i == 0 || (i >= 6 && i % 2 == 0)) {
                c = case_draw(&random, variants[v], variants[v].channels > 4 ? 40 : 150);
                case_draw_layout(&random, &c);
            } else {
                case_draw_sibling(&random, &c);
            }
            c.options.match = PF_MATCH_PILLOW;
            c.options.no_antialias = false;
            c.options.filter = filters[i % COUNT_OF(filters)];
            check(&c, false);
        }
    }
}

/* Either order of passes, under filters longer than any tile. A source that lies in columns turns
 * the stage, and so the order. */
TEST(tall_images_and_long_filters) {
    const resize_case cases[] = {
        sized(3, 3, 300, 7, 40),   sized(3, 3, 301, 7, 40),  sized(3, 3, 301, 7, 302),
        sized(3, 9001, 18, 2, 5),  sized(3, 2, 9001, 5, 3),  sized(3, 30, 2999, 37, 2),
        sized(3, 2500, 40, 37, 9), sized(3, 9, 5, 300, 290),
    };
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        resize_case c = cases[i / 2];
        c.input_memory = c.output_memory = MEMORY_ALIGNED | (i % 2 ? MEMORY_TRANSPOSED : 0);
        check(&c, true);
    }
}

TEST(a_box_that_is_empty_in_float32) {
    for (int i = 0; filters[i] != PF_FILTER_NEAREST; i++) {
        resize_case c = sized(3, 9, 7, 5, 4);
        c.input_memory = c.output_memory = MEMORY_ALIGNED;
        c.options.filter = filters[i];
        memcpy(c.options.box, VALUES(9 - 1e-9, 3, 9, 3 + 1e-9), sizeof c.options.box);
        check(&c, true);
    }
}

/* Every colour under every alpha, through a crop, which Pillow weights too. */
TEST(alpha_is_weighted_in_bytes) {
    const tensor input = tensor_create(PF_UINT8, SHAPE(257, 256, 2), MEMORY_DENSE, NULL);
    double *values = tensor_read(input);
    for (int64_t i = 0; i < tensor_count(input); i++)
        values[i] = (double)((i % 2 ? i / 512 : i / 2) % 256);
    tensor_write(input, values);
    pf_resize_options options = {.width = 256,
                                 .height = 256,
                                 .box = {0, 0, 256, 256},
                                 .alpha = PF_ALPHA_STRAIGHT,
                                 .match = PF_MATCH_PILLOW};
    const double *expected = pillow_resize(input, &options);
    assert_true(expected[2 * (3 * 256 + 200)] == 170);
    FOR_EACH_TARGET (on) {
        options.box[3] = (double)(options.height = 256);
        require_values(evaluate(on, resize(wrap(on, input), options)), expected);
        options.box[3] = (double)(options.height = 257);
        require_values(evaluate(on, resize(wrap(on, input), options)), values);
    }
}

/* Rectangles that start and end inside tiles, into the matching part of the output. */
static void check_in_pieces(const resize_case *c, const char *store, rng *random) {
    const size_t mark = scratch_mark();
    const tensor input = case_input(c);
    const double *expected = pillow_resize(input, &c->options);
    FOR_EACH_TARGET (on) {
        pf_array *resized = resize(wrap(on, case_view(c, input)), c->options);
        pf_array *result = calculate(store, resized, NULL);
        require_stages(result, 1);
        const tensor output = case_output(c);
        run_in_quarters(on, plan_of(result), case_view(c, output), random);
        require_guards(output);
        require_values(output, expected);
    }
    scratch_release(mark);
}

TEST(any_rectangle_and_a_fused_store) {
    rng random = rng_for(__func__, 0);
    resize_case c = sized(3, 211, 130, 90, 171);
    c.input_memory = c.output_memory = MEMORY_ALIGNED;
    check_in_pieces(&c, "a", &random);
    c.input_memory = c.output_memory = MEMORY_ALIGNED | MEMORY_TRANSPOSED;
    check_in_pieces(&c, "uint8(abs(a))", &random);
}

/* As in test_tensor_cores.c. */
TEST(every_regime_of_the_tensor_cores) {
#define REGIME(split, history) "SPLIT " #split "\n#define HISTORY " #history "\n"
    const struct {
        const char *defines;
        resize_case c;
    } regimes[] = {
        {REGIME(1, 2), sized(3, 97, 61, 411, 301)},   {REGIME(1, 3), sized(4, 300, 200, 283, 190)},
        {REGIME(1, 0), sized(3, 500, 307, 251, 140)}, {REGIME(1, 0), sized(1, 900, 300, 201, 50)},
        {REGIME(2, 0), sized(3, 700, 300, 67, 35)},   {REGIME(4, 2), sized(4, 1100, 20, 57, 70)},
        {REGIME(8, 0), sized(1, 3000, 200, 37, 35)},
    };
    for (int i = 0; i < COUNT_OF(regimes); i++) {
        rng random = rng_for(__func__, i);
        resize_case c = regimes[i].c;
        pf_plan *plan =
            plan_of(resize(wrap(&cpu_target, case_view(&c, case_input(&c))), c.options));
        const char *source = keep_text(pf_plan_emit(plan, "sm_90", NULL, NULL, &last_error));
        REQUIRE(strstr(source, regimes[i].defines), "not regime %d", i);
        c.input_memory = c.output_memory = MEMORY_ALIGNED;
        check_in_pieces(&c, "a", &random);
        if (c.source.channels != 3)
            continue;
        c.input_memory = c.output_memory = MEMORY_ODD | MEMORY_SHIFTED;
        check_in_pieces(&c, "uint8(abs(a))", &random);
    }
}

TEST(a_match_is_not_shared_with_the_ordinary_resize) {
    resize_case c = sized(1, 40, 30, 61, 47);
    pf_array *image = wrap(&cpu_target, case_view(&c, case_input(&c)));
    pf_array *matched = resize(image, c.options);
    c.options.match = PF_MATCH_NONE;
    pf_array *apart = calculate("max(abs(a - b))", matched, resize(image, c.options));
    assert_true(tensor_read(evaluate(&cpu_target, apart))[0] > 1);
}

static void require_refusal(pf_array *image, pf_resize_options options, const char *cause) {
    options.struct_size = sizeof options;
    options.width = 5;
    options.match = options.match ? options.match : PF_MATCH_PILLOW;
    REQUIRE_NULL(pf_resize(image, &options, &last_error), cause);
}

TEST(what_pillow_lacks_is_refused) {
    pf_array *image = wrap(&cpu_target, tensor_create(PF_UINT8, SHAPE(4, 9, 3), 0, NULL));
    const double zero = 0;
    require_refusal(image, (pf_resize_options){.filter = PF_FILTER_LANCZOS2}, "no filter lanczos2");
    require_refusal(image, (pf_resize_options){.filter = PF_FILTER_MITCHELL}, "no filter mitchell");
    require_refusal(image, (pf_resize_options){.filter = PF_FILTER_BSPLINE}, "no filter bspline");
    require_refusal(image, (pf_resize_options){.linear_light = true}, "rules out linear light");
    require_refusal(image, (pf_resize_options){.no_antialias = true}, "without antialiasing");
    require_refusal(image, (pf_resize_options){.nodata = &zero}, "rules out no-data");
    require_refusal(image, (pf_resize_options){.alpha = PF_ALPHA_STRAIGHT}, "2 or 4 channels");
    require_refusal(image, (pf_resize_options){.match = (pf_match)2}, "unknown match 2");
    require_refusal(cast(image, PF_UINT16), (pf_resize_options){0}, "uint8 image, not uint16");
    require_refusal(
        image,
        (pf_resize_options){.filter = PF_FILTER_NEAREST, .height = 2, .box = {9 - 1e-9, 0, 9, 4}},
        "so narrow");
    const pf_resize_options wide = {
        .struct_size = sizeof wide, .width = (1 << 24) + 1, .height = 1, .match = PF_MATCH_PILLOW};
    assert_null(pf_resize(image, &wide, &last_error));
    REQUIRE_ERROR(PF_ERROR_LIMIT, "16777216");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(any_size_box_filter_and_layout),
        ENTRY(tall_images_and_long_filters),
        ENTRY(a_box_that_is_empty_in_float32),
        ENTRY(alpha_is_weighted_in_bytes),
        ENTRY(any_rectangle_and_a_fused_store),
        ENTRY(every_regime_of_the_tensor_cores),
        ENTRY(a_match_is_not_shared_with_the_ordinary_resize),
        ENTRY(what_pillow_lacks_is_refused),
    };
    return RUN_TESTS(tests);
}
