/* Each way in which the GPU kernels share out a reduction, a map or a resize is chosen where it
 * should be, and gives the right result. Reductions and maps take whole numbers, so that every
 * order of adding is exact. */
#include "support/resize_case.h"

#include <math.h>
#include <string.h>

static pf_array *reduce_axes(pf_reduction reduction, pf_array *a, unsigned mask) {
    int axes[PF_MAX_DIMS], count = 0;
    for (int axis = 0; axis < PF_MAX_DIMS; axis++)
        if (mask >> axis & 1)
            axes[count++] = axis;
    return keep(pf_reduce(reduction, a, axes, count, false, &last_error));
}

static tensor whole_noise(pf_dtype dtype, int ndim, const int64_t *shape, unsigned memory) {
    rng random = rng_for(__func__, 0);
    const tensor t = tensor_create(dtype, ndim, shape, memory, &random);
    const double low = dtype == PF_UINT8 ? 0 : -100;
    tensor_write(t, tensor_read(tensor_dense_noise(PF_INT16, ndim, shape, low, 120, &random)));
    return t;
}

static void require_tiling(const target *on, pf_array *result, const char *tiling) {
    const pf_run_options options = target_options(on, NULL);
    const char *text = keep_text(pf_plan_explain(plan_of(result), NULL, &options, &last_error));
    REQUIRE(strstr(text, tiling), "no '%s' in %s", tiling, text);
}

static const struct {
    pf_reduction reduction;
    pf_dtype dtype;
    int64_t shape[3];
    unsigned memory, axes;
    const char *tiling;
} reductions[] = {
    {PF_REDUCE_SUM, PF_FLOAT32, {1, 301, 499}, MEMORY_DENSE, 7, "kept=0 run_axis=0 run=4"},
    {PF_REDUCE_MAX, PF_FLOAT32, {1, 2999, 37}, MEMORY_DENSE, 4, "kept=1 run_axis=1 run=1"},
    {PF_REDUCE_MAX, PF_FLOAT32, {1, 3, 40001}, MEMORY_DENSE, 4, "kept=1 run_axis=1 run=1"},
    {PF_REDUCE_SUM, PF_FLOAT32, {2001, 134, 1}, MEMORY_ALIGNED, 1, "kept=1 run_axis=0 run=4"},
    {PF_REDUCE_MIN, PF_UINT8, {9001, 22, 1}, MEMORY_DENSE, 1, "kept=1 run_axis=0 run=4"},
    {PF_REDUCE_SUM, PF_UINT8, {301, 401, 3}, MEMORY_DENSE, 3, "run=16 runs=1 channels=3 outputs=3"},
    {PF_REDUCE_SUM, PF_INT32, {50, 7, 33}, MEMORY_TRANSPOSED | MEMORY_ODD, 5, "kept=1"},
    {PF_REDUCE_MIN, PF_INT16, {90, 101, 3}, MEMORY_SPARSE, 7, "channels=3 outputs=1"},
};

TEST(reductions_suit_their_shapes) {
    for (int i = 0; i < COUNT_OF(reductions); i++) {
        describe_case("reduction %d", i);
        const tensor t =
            whole_noise(reductions[i].dtype, 3, reductions[i].shape, reductions[i].memory);
        const tensor expected =
            evaluate(&cpu_target, reduce_axes(reductions[i].reduction, wrap(&cpu_target, t),
                                              reductions[i].axes));
        FOR_EACH_TARGET (on) {
            if (target_is_cpu(on))
                continue;
            pf_array *result =
                reduce_axes(reductions[i].reduction, wrap(on, t), reductions[i].axes);
            /* Host memory loses its gaps on the way to the device. */
            if (on->resident || reductions[i].memory == MEMORY_DENSE)
                require_tiling(on, result, reductions[i].tiling);
            for (int repeat = 0; repeat < 2; repeat++) /* the second meets used scratch memory */
                require_same_bytes(evaluate(on, result), expected);
        }
    }
}

/* Added one at a time in float32, the small terms would all be lost. */
TEST(a_sum_keeps_what_rounding_drops) {
    enum { COUNT = 1 << 20 };
    const tensor t = tensor_create(PF_FLOAT32, SHAPE(COUNT), MEMORY_DENSE, NULL);
    tensor_fill(t, 0x1p-29);
    tensor_fill(tensor_slice(t, 0, 0, 1), 1);
    const tensor infinite = tensor_clone(t, MEMORY_DENSE, NULL);
    tensor_fill(tensor_slice(infinite, 0, 5, 6), INFINITY);
    FOR_EACH_TARGET (on) {
        require_close(evaluate(on, reduce_axes(PF_REDUCE_SUM, wrap(on, t), 1)),
                      VALUES(1 + (COUNT - 1) * 0x1p-29), 1e-6);
        require_flat(evaluate(on, reduce_axes(PF_REDUCE_SUM, wrap(on, infinite), 1)), INFINITY);
    }
}

static pf_array *shifted(pf_array *image, int64_t y, int64_t x) {
    const int64_t *shape = pf_array_shape(image);
    const pf_index indices[] = {{PF_INDEX_RANGE, true, true, 1 + y, shape[0] - 1 + y, 1},
                                {PF_INDEX_RANGE, true, true, 1 + x, shape[1] - 1 + x, 1}};
    return keep(pf_slice(image, indices, 2, &last_error));
}

static pf_array *stencil(pf_array *image) {
    static const int taps[][2] = {{-1, 0}, {1, 1}, {0, -1}, {0, 1}};
    pf_array *sum = shifted(image, 0, 0);
    for (int i = 0; i < COUNT_OF(taps); i++)
        sum = binary(PF_OP_SUBTRACT, shifted(image, taps[i][0], taps[i][1]),
                     binary(PF_OP_MULTIPLY, sum, scalar(2)));
    return sum;
}

TEST(a_stencil_takes_rows_together) {
    const tensor images[] = {whole_noise(PF_FLOAT32, SHAPE(45, 140), MEMORY_DENSE),
                             whole_noise(PF_UINT8, SHAPE(37, 151), MEMORY_DENSE)};
    for (int i = 0; i < COUNT_OF(images); i++) {
        describe_case("image %d", i);
        const tensor expected = evaluate(&cpu_target, stencil(wrap(&cpu_target, images[i])));
        FOR_EACH_TARGET (on) {
            if (target_is_cpu(on))
                continue;
            pf_array *result = stencil(wrap(on, images[i]));
            require_tiling(on, result, "runs=8 stacked=1");
            require_same_bytes(evaluate(on, result), expected);
        }
    }
}

enum { ALPHA = 1, LINEAR = 2 };

static const struct {
    pf_dtype dtype;
    int channels, colour;
    unsigned memory;
    int64_t width, height, new_width, new_height;
    const char *tiling;
} resizes[] = {
    {PF_UINT16, 3, 0, MEMORY_ODD, 301, 70, 750, 190, "resample_window"},
    {PF_UINT8, 4, ALPHA | LINEAR, MEMORY_DENSE, 420, 90, 430, 87, "resample_window"},
    {PF_UINT8, 4, ALPHA | LINEAR, MEMORY_DENSE, 900, 200, 290, 67, "open=6"},
    {PF_FLOAT32, 3, 0, MEMORY_ODD, 700, 190, 333, 90, "open=8"},
    {PF_UINT16, 1, 0, MEMORY_ODD, 2500, 330, 85, 11, "in_parts=1"},
    {PF_UINT8, 3, LINEAR, MEMORY_DENSE, 1100, 400, 30, 13, "compensated=0 in_parts=1"},
    {PF_FLOAT32, 2, 0, MEMORY_DENSE, 900, 30, 200, 75, "open=0"},
};

/* Each takes several blocks along both axes. */
TEST(resizes_suit_their_ratios) {
    for (int i = 0; i < COUNT_OF(resizes); i++) {
        const resize_case c = {
            .dtype = resizes[i].dtype,
            .source = {1, resizes[i].height, resizes[i].width, resizes[i].channels},
            .options = {.width = resizes[i].new_width,
                        .height = resizes[i].new_height,
                        .alpha = resizes[i].colour & ALPHA ? PF_ALPHA_STRAIGHT : PF_ALPHA_NONE,
                        .linear_light = resizes[i].colour & LINEAR},
            .input_memory = resizes[i].memory,
            .output_memory = resizes[i].memory,
            .seed = 1};
        const tensor input = case_input(&c);
        const expectation expected = expect_resize(input, &c.options, true);
        FOR_EACH_TARGET (on) {
            if (target_is_cpu(on))
                continue;
            require_tiling(on, resize(wrap(on, case_view(&c, input)), c.options),
                           resizes[i].tiling);
            require_bounds(case_run(on, &c, input, NULL), &expected);
        }
    }
}

/* The first output lies on a source pixel, so it has one tap, and the next ends three pixels later.
 * The strip is then wider than its ratio suggests. */
TEST(a_window_holds_the_sources_of_its_strip) {
    const resize_case c = {.dtype = PF_FLOAT32,
                           .source = {1, 12, 40, 4},
                           .options = {.width = 32,
                                       .height = 15,
                                       .box = {8.125, 0, 32.125, 12},
                                       .alpha = PF_ALPHA_STRAIGHT},
                           .seed = 1};
    const tensor input = case_input(&c);
    const expectation expected = expect_resize(input, &c.options, true);
    FOR_EACH_TARGET (on)
        require_bounds(case_run(on, &c, input, NULL), &expected);
}

/* The image is one row over and over. Twice the number of its last does not fit an int. */
TEST(parts_reach_the_end_of_the_longest_side) {
    const tensor row = whole_noise(PF_FLOAT32, SHAPE(1, 600, 1), MEMORY_DENSE);
    const pf_buffer tall = {.ndim = 3, .shape = {PF_MAX_SIDE, 600, 1}};
    const pf_resize_options options = {
        .width = 20, .height = 10, .box = {0, PF_MAX_SIDE - 300, 600, PF_MAX_SIDE}};
    const tensor short_image = tensor_broadcast(row, &(pf_buffer){.ndim = 3, .shape = {9, 600, 1}});
    const expectation expected =
        expect_resize(short_image, &(pf_resize_options){.width = 20, .height = 10}, false);
    FOR_EACH_TARGET (on) {
        if (target_is_cpu(on))
            continue;
        pf_array *result = resize(wrap(on, tensor_broadcast(row, &tall)), options);
        require_tiling(on, result, "in_parts=1");
        require_bounds(evaluate(on, result), &expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(reductions_suit_their_shapes),
        ENTRY(a_sum_keeps_what_rounding_drops),
        ENTRY(a_stencil_takes_rows_together),
        ENTRY(resizes_suit_their_ratios),
        ENTRY(a_window_holds_the_sources_of_its_strip),
        ENTRY(parts_reach_the_end_of_the_longest_side),
    };
    return RUN_TESTS(tests);
}
