/* What the CPU back end chooses, which results alone would not show. */
#include "core/status.h"
#include "cpu/kernels.h"
#include "cpu/schedule.h"

#include <pixfuse/pixfuse.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

typedef struct choice {
    pf_dtype dtype;
    int64_t width, height;
    pf_resize_options resize;
    pf_run_options run;
    const char *expected;
} choice;

static void assert_explains(const choice *wanted, const char *expected) {
    static char never_read;
    pf_error error;
    pf_run_options run = wanted->run;
    run.device.backend = PF_BACKEND_CPU;
    const pf_buffer buffer =
        pf_buffer_image(&never_read, wanted->dtype, wanted->width, wanted->height, 4, 0);
    pf_array *image = pf_wrap(&buffer, &error);
    pf_array *resized = pf_resize(image, &wanted->resize, &error);
    pf_plan *plan = pf_plan_create(resized, &error);
    assert_non_null(plan);
    char *text = pf_plan_explain(plan, NULL, &run, &error);
    assert_non_null(text);
    if (!strstr(text, expected))
        fail_msg("no \"%s\" in:\n%s", expected, text);
    pf_text_free(text);
    pf_plan_release(plan);
    pf_array_release(resized);
    pf_array_release(image);
}

static void resizes_get_their_kernels(void **state) {
    (void)state;
    const choice choices[] = {
        {PF_UINT8, 900, 700, {.width = 301}, {0}, "vertical first, direct load, direct store"},
        {PF_UINT8, 90, 70, {.width = 301}, {0}, "horizontal first, direct load, direct store"},
        {PF_UINT8, 5000, 3000, {.width = 210}, {0}, "filter_fixed"},
        {PF_UINT8, 90, 70, {.width = 31}, {.disable = PF_DISABLE_SIMD}, "filter_fixed_c,"},
        {PF_UINT8, 3000, 3000, {.width = 20}, {0}, "filter_fixed"},
        {PF_UINT8, 3000, 3000, {.width = 20}, {0}, "vertical first, direct load"},
        /* With this many taps, 16-bit weights could be a level off. */
        {PF_UINT8, 7000, 7000, {.width = 6}, {0}, "filter_float64"},
        {PF_UINT8, 90, 70, {.width = 31, .dtype = PF_FLOAT32}, {0}, "filter_float32"},
        {PF_UINT8, 90, 70, {.width = 31, .linear_light = true}, {0}, "fused load, fused store"},
        {PF_UINT16, 90, 70, {.width = 31}, {0}, "filter_float32"},
        {PF_UINT16, 100000, 1, {.width = 1}, {0}, "filter_float64"},
        {PF_FLOAT32, 90, 70, {.width = 31}, {0}, "direct load, direct store"},
        {PF_FLOAT64, 90, 70, {.width = 31}, {0}, "filter_float64"},
        {PF_UINT8, 90, 70, {.width = 31, .filter = PF_FILTER_NEAREST}, {0}, "nearest"},
        {PF_UINT8, 90, 70, {.width = 31}, {.threads = 4}, "on 1 thread"},
        {PF_UINT8, 3000, 2000, {.width = 999}, {.threads = 4}, "on 4 threads"},
    };
    for (size_t i = 0; i < PF_COUNT(choices); i++)
        assert_explains(&choices[i], choices[i].expected);
}

static void vectors_are_used_where_present(void **state) {
    (void)state;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        choice wanted = {PF_UINT8, 90, 70, .resize.width = 31};
        assert_explains(&wanted, __builtin_cpu_supports("avx512bw") ? "filter_fixed_avx512"
                                                                    : "filter_fixed_avx2");
        wanted.run.disable = PF_DISABLE_AVX512;
        assert_explains(&wanted, "filter_fixed_avx2");
        wanted.dtype = PF_FLOAT32;
        assert_explains(&wanted, "filter_float32_avx2");
        wanted.dtype = PF_FLOAT64;
        assert_explains(&wanted, "filter_float64_avx2");
        return;
    }
#endif
    skip();
}

static void every_operation_and_type_has_a_kernel(void **state) {
    (void)state;
    const pf_kernels *kernels = pf_kernels_get(PF_DISABLE_SIMD);
    for (int op = 0; op < PF_OP_INVERT; op++) {
        assert_true(kernels->ops[pf_ops[op].on_integers ? PF_INT64 : PF_FLOAT64][op]);
        assert_true(kernels->ops[PF_FLOAT32][op] || op == PF_OP_SHIFT_LEFT);
    }
    for (int dtype = PF_BOOL; dtype < PF_DTYPE_COUNT; dtype++)
        assert_true(kernels->unpack[dtype] && kernels->pack[dtype]);
}

static pf_instruction operation(pf_op op, int a, int b) {
    return (pf_instruction){PF_CODE_OP, PF_FLOAT32, op, {a, b, -1}, 0};
}

static pf_instruction leaf(pf_code code, pf_dtype dtype) {
    return (pf_instruction){code, dtype, 0, {-1, -1, -1}, 0};
}

static pf_schedule schedule_of(const pf_instruction *instructions, int count) {
    const pf_program program = {.instructions = instructions,
                                .instruction_count = count,
                                .result_count = 1,
                                .results = {count - 1}};
    pf_schedule schedule;
    pf_schedule_build(&schedule, &program);
    schedule.program = NULL;
    return schedule;
}

static void a_chain_reuses_registers_and_hoists_uniforms(void **state) {
    (void)state;
    pf_instruction chain[100] = {leaf(PF_CODE_SCALAR, PF_FLOAT32), operation(PF_OP_NEGATE, 0, -1),
                                 leaf(PF_CODE_LOAD, PF_FLOAT32)};
    for (int i = 3; i < (int)PF_COUNT(chain); i++)
        chain[i] = operation(PF_OP_ADD, i - 1, 1);
    const pf_schedule schedule = schedule_of(chain, PF_COUNT(chain));
    assert_int_equal(schedule.setup_count, 2);
    assert_int_equal(schedule.register_count, 4);
}

static void a_curve_of_a_byte_is_looked_up(void **state) {
    (void)state;
    pf_instruction curve[] = {leaf(PF_CODE_LOAD, PF_UINT8), leaf(PF_CODE_CONSTANT, PF_FLOAT32),
                              operation(PF_OP_MULTIPLY, 0, 1),
                              operation(PF_OP_SRGB_TO_LINEAR, 2, -1)};
    pf_schedule schedule = schedule_of(curve, PF_COUNT(curve));
    assert_int_equal(schedule.step_count - schedule.setup_count, 1);
    assert_int_equal(schedule.steps[schedule.setup_count].kind, PF_STEP_LOOK_UP);

    curve[0].dtype = PF_UINT16;
    schedule = schedule_of(curve, PF_COUNT(curve));
    assert_int_equal(schedule.step_count - schedule.setup_count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resizes_get_their_kernels),
        cmocka_unit_test(vectors_are_used_where_present),
        cmocka_unit_test(every_operation_and_type_has_a_kernel),
        cmocka_unit_test(a_chain_reuses_registers_and_hoists_uniforms),
        cmocka_unit_test(a_curve_of_a_byte_is_looked_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
