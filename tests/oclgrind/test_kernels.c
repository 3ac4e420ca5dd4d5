/* Each portable kernel, in each of its manners, on a simulated device with small limits. The
 * simulator refuses a launch that passes one, and CMakeLists.txt fails the test on any report. */
#include "gpu/context.h"
#include "plan/device.h"
#include "support/graph.h"
#include "support/resize_case.h"
#include "support/warp_reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const target simulator = {"Oclgrind", {PF_BACKEND_OPENCL, 0}, 0, false};
static pf_gpu_context *context;
static pf_gpu_runtime runtime;
static pf_gpu_target usual;

/* Each test may narrow the device further. */
static int reset_device(void **state) {
    (void)state;
    pf_engine engine;
    REQUIRE_OK(pf_engine_open(simulator.device, &engine, &last_error));
    if (!context)
        usual = ((pf_gpu_context *)engine.context)->device->target;
    context = engine.context;
    REQUIRE(strstr(context->device->info.name, "Oclgrind"), "the device is not the simulator");
    context->device->target = usual;
    runtime = pf_opencl_runtime;
    context->runtime = &runtime;
    for (int i = 0; i < PF_GPU_CLASSES; i++)
        context->winners.classes[i] = 0;
    return 0;
}

static pf_array *noise(pf_dtype dtype, int ndim, const int64_t *shape) {
    rng random = rng_for(__func__, 0);
    const tensor t = tensor_create(dtype, ndim, shape, MEMORY_DENSE, NULL);
    tensor_write(t, tensor_read(tensor_dense_noise(PF_UINT8, ndim, shape, 0, 255, &random)));
    return wrap(&cpu_target, t);
}

static void require_kernel(pf_array *result, const char *words) {
    const pf_run_options options = target_options(&simulator, NULL);
    const char *text = keep_text(pf_plan_explain(plan_of(result), NULL, &options, &last_error));
    REQUIRE(strstr(text, words), "no '%s' in %s", words, text);
}

static void require_as_on_cpu(pf_array *result) {
    require_same_bytes(evaluate(&simulator, result), evaluate(&cpu_target, result));
}

static void require_resize(resize_case c, const char *words) {
    const tensor input = case_input(&c);
    require_kernel(resize(wrap(&cpu_target, case_view(&c, input)), c.options), words);
    const expectation expected = expect_resize(input, &c.options, false);
    require_bounds(case_run(&simulator, &c, input, NULL), &expected);
}

static resize_case sized(pf_dtype dtype, int64_t channels, int64_t width, int64_t height,
                         int64_t new_width, int64_t new_height) {
    return (resize_case){
        .dtype = dtype,
        .source = {.images = 1, .height = height, .width = width, .channels = channels},
        .options = {.width = new_width, .height = new_height},
        .seed = 1};
}

TEST(resamplers) {
    require_resize(sized(PF_UINT8, 3, 101, 40, 47, 18), "open=6");
    require_resize(sized(PF_UINT8, 3, 19, 9, 45, 20), "resample_window");
    require_resize(sized(PF_UINT8, 3, 45, 9, 19, 20), "open=0");
    require_resize(sized(PF_UINT16, 1, 300, 70, 20, 5), "in_parts=1");
    require_resize(sized(PF_FLOAT32, 1, 700, 9, 3, 11), "chunked=1");
    require_as_on_cpu(resize(noise(PF_UINT8, SHAPE(9, 21, 3)),
                             (pf_resize_options){.width = 50, .filter = PF_FILTER_NEAREST}));
}

/* In either order, and with too little room for a whole filter along either axis. */
TEST(exact_resampler) {
    const pf_resize_options options = {.width = 9, .height = 10, .match = PF_MATCH_PILLOW};
    pf_array *image = noise(PF_UINT8, SHAPE(52, 44, 2));
    require_kernel(resize(image, options), "resample_exact");
    require_as_on_cpu(resize(image, options));
    context->device->target.shared_per_block = 1024;
    require_as_on_cpu(resize(image, options));
    require_as_on_cpu(resize(orient(image, 6), options));
}

/* The first image takes several chunks and steps, and the second is padded and flipped. */
static void require_list(pf_filter filter, const char *words) {
    rng random = rng_for(__func__, 0);
    const pf_batch_image images[] = {
        {.buffer = tensor_dense_noise(PF_UINT8, SHAPE(30, 130, 3), 0, 255, &random).buffer},
        {tensor_dense_noise(PF_UINT8, SHAPE(9, 7, 3), 0, 255, &random).buffer, {1, 2, 6, 8}, true},
    };
    const pf_resize_options options = {.struct_size = sizeof options,
                                       .filter = filter,
                                       .match = PF_MATCH_PILLOW,
                                       .shorter = 9,
                                       .crop_width = 35,
                                       .crop_height = 9};
    pf_array *batch = keep(pf_resize_batch(images, 2, &options, &last_error));
    require_kernel(batch, words);
    require_as_on_cpu(batch);
}

TEST(lists) {
    require_list(PF_FILTER_CUBIC, "host_weights=0");
    require_list(PF_FILTER_NEAREST, "nearest=1");
    context->device->target.has_float64 = false;
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_FLOAT32, SHAPE(20, 30, 1), 0, 1, &random);
    const pf_resize_options options = {.struct_size = sizeof options, .width = 11, .height = 25};
    pf_array *batch =
        keep(pf_resize_batch(&(pf_batch_image){.buffer = image.buffer}, 1, &options, &last_error));
    require_kernel(batch, "host_weights=1");
    const expectation expected = expect_resize(image, &options, false);
    require_bounds(evaluate(&simulator, batch), &expected);
}

/* Each shape, on a class in turn. With more cases, the shapes come round to the other classes. */
TEST(tuned_shapes) {
    resize_case cases[] = {sized(PF_UINT8, 4, 90, 45, 25, 11), sized(PF_UINT8, 3, 130, 30, 60, 14),
                           sized(PF_FLOAT32, 1, 40, 9, 70, 20)};
    static const char *const classes[] = {"tuned for '8-bit with alpha, shrunk under 8x'",
                                          "tuned for '8-bit, shrunk under 3x'",
                                          "tuned for 'float32, enlarged'"};
    cases[0].options.alpha = PF_ALPHA_STRAIGHT;
    for (int n = 0; n < case_count(7); n++) {
        for (int i = 0; i < PF_GPU_CLASSES; i++)
            context->winners.classes[i] =
                (unsigned char)(PF_GPU_VARIATIONS - n % PF_GPU_VARIATIONS);
        require_resize(cases[n % COUNT_OF(cases)], classes[n % COUNT_OF(cases)]);
    }
}

TEST(reductions) {
    pf_array *all = reduce(PF_REDUCE_SUM, noise(PF_FLOAT32, SHAPE(5003)), ALL_AXES);
    require_kernel(all, " more,");
    require_as_on_cpu(all);
    context->device->target.shared_per_block = 1024;
    pf_array *columns = reduce(PF_REDUCE_SUM, noise(PF_UINT8, SHAPE(150, 12)), 1);
    require_kernel(columns, "with 1024 shared bytes");
    require_as_on_cpu(columns);
}

TEST(arguments_past_the_limit_are_spilled) {
    pf_array *sum = scalar(0);
    for (int i = 0; i < 24; i++) {
        pf_array *term = i % 2 ? noise(PF_FLOAT32, SHAPE(5, 1, 7)) : noise(PF_UINT8, SHAPE(6, 1));
        sum = binary(PF_OP_ADD, sum, binary(PF_OP_MULTIPLY, term, scalar(i + 2)));
    }
    const char *source = keep_text(pf_plan_emit(plan_of(sum), "opencl", NULL, NULL, &last_error));
    assert_non_null(strstr(source, "(spilled + "));
    require_as_on_cpu(sum);
}

static int widest_launch;

static pf_status load_narrow(pf_gpu_device *device, const pf_gpu_code *code,
                             const pf_gpu_bytes *binary, pf_gpu_function *function,
                             pf_error *error) {
    const pf_status status = pf_opencl_runtime.load(device, code, binary, function, error);
    function->max_threads = 24;
    return status;
}

static pf_status launch_noted(pf_gpu_device *device, void *function, const pf_gpu_launch *launch,
                              pf_error *error) {
    widest_launch = launch->threads > widest_launch ? launch->threads : widest_launch;
    return pf_opencl_runtime.launch(device, function, launch, error);
}

TEST(a_kernel_may_allow_fewer_threads_than_its_device) {
    runtime.load = load_narrow;
    runtime.launch = launch_noted;
    require_as_on_cpu(reduce(PF_REDUCE_MAX, noise(PF_INT16, SHAPE(3, 1001)), 2));
    assert_int_equal(widest_launch, 24);
}

static pf_status compile_without_float64(pf_gpu_device *device, const pf_gpu_code *code,
                                         pf_gpu_bytes *binary, pf_error *error) {
    char *source;
    assert_true(asprintf(&source, "#undef cl_khr_fp64\n#define double missing\n%s", code->source) >
                0);
    pf_gpu_code changed = *code;
    changed.source = scratch_adopt(source, free);
    return pf_opencl_runtime.compile(device, &changed, binary, error);
}

TEST(only_float64_needs_float64) {
    context->device->target.has_float64 = false;
    runtime.compile = compile_without_float64;
    pf_array *image = noise(PF_FLOAT32, SHAPE(8, 8));
    pf_array *centred = binary(PF_OP_SUBTRACT, image, reduce(PF_REDUCE_MEAN, image, ALL_AXES));
    require_close(evaluate(&simulator, unary(PF_OP_TANH, centred)),
                  tensor_read(evaluate(&cpu_target, unary(PF_OP_TANH, centred))), 1e-5);
    resize_case c = sized(PF_UINT16, 2, 20, 12, 9, 7);
    c.options.linear_light = true;
    require_resize(c, "resample");

    const pf_run_options options = target_options(&simulator, NULL);
    const tensor output = tensor_create(PF_FLOAT64, SHAPE(8, 8), MEMORY_DENSE, NULL);
    assert_int_equal(pf_eval(cast(image, PF_FLOAT64), &output.buffer, &options, &last_error),
                     PF_ERROR_UNSUPPORTED);
    REQUIRE_ERROR(PF_ERROR_UNSUPPORTED, "float64, which Oclgrind Simulator lacks");
}

static void require_terrain(pf_terrain_options options, const char *words) {
    pf_array *heights = keep(pf_terrain(&options, &last_error));
    require_kernel(heights, words);
    require_as_on_cpu(heights);
}

TEST(terrains) {
    context->device->target.has_float64 = false;
    runtime.compile = compile_without_float64;
    require_terrain((pf_terrain_options){0, 1501, 2, .faults = 100}, "batched=0");
    require_terrain((pf_terrain_options){0, 9, 1, .faults = 17000}, "batched=1");
    require_terrain((pf_terrain_options){0, 900, 900, 270, .profile = PF_TERRAIN_SINE,
                                         .transition = 2, .region = {400, 400, 37, 9}},
                    "ridge=0");
    /* A window that few bands touch, under so many that threads form teams. */
    require_terrain((pf_terrain_options){0, 90000, 90000, 8200, .profile = PF_TERRAIN_COSINE,
                                         .transition = 900, .region = {40000, 40000, 3, 3}},
                    "across=1 down=1");
}

static void require_warped(tensor image, pf_warp_options options, const int64_t *origin) {
    options.struct_size = sizeof options;
    options.matrix_count = 9;
    options.width = origin[1] + 37;
    options.height = origin[0] + 21;
    const tensor got =
        tensor_create(image.buffer.dtype, SHAPE(21, 37, image.buffer.shape[2]), MEMORY_DENSE, NULL);
    run_plan(&simulator, plan_of(keep(pf_warp(wrap(&cpu_target, image), &options, &last_error))),
             got, &(pf_run_options){.origin = origin});
    require_warp(got, image, &options, origin);
}

/* From patches, and directly; far from the origin; and up to a horizon, over a pyramid. */
TEST(warps) {
    context->device->target.has_float64 = false;
    runtime.compile = compile_without_float64;
    rng random = rng_for(__func__, 0);
    const tensor bytes = tensor_dense_noise(PF_UINT8, SHAPE(17, 31, 3), 0, 255, &random);
    const int64_t near[3] = {0}, far[3] = {3000001, 5000016};
    const double *turn = VALUES(0.99, -0.12, 3.3, 0.12, 0.99, -1.7, 0, 0, 1);
    pf_warp_options options = {.matrix = turn, .sampler = PF_SAMPLER_CUBIC};
    require_warped(bytes, options, near);
    options.border = PF_BORDER_MIRROR;
    require_warped(bytes, options, far);
    options.matrix = VALUES(0.1, 0.02, 9, 0, 0.1, 9, 0, 0, 1);
    require_warped(bytes, options, near);

    options.matrix = VALUES(4, 9, 2, 0, 1.3, 19, 0, 0.4, 1);
    options.sampler = PF_SAMPLER_ANISOTROPIC;
    options.border = PF_BORDER_CLAMP;
    require_warped(tensor_dense_noise(PF_FLOAT32, SHAPE(8, 8, 1), 0, 1, &random), options, near);
}

#define ON_FRESH_DEVICE(name) cmocka_unit_test_setup_teardown(name, reset_device, finish_test)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FRESH_DEVICE(resamplers),
        ON_FRESH_DEVICE(lists),
        ON_FRESH_DEVICE(exact_resampler),
        ON_FRESH_DEVICE(tuned_shapes),
        ON_FRESH_DEVICE(reductions),
        ON_FRESH_DEVICE(terrains),
        ON_FRESH_DEVICE(warps),
        ON_FRESH_DEVICE(arguments_past_the_limit_are_spilled),
        ON_FRESH_DEVICE(a_kernel_may_allow_fewer_threads_than_its_device),
        ON_FRESH_DEVICE(only_float64_needs_float64),
    };
    return RUN_TESTS(tests);
}
