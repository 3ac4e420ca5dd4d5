/* NVRTC compiles every family of generated kernel, for each generation of GPU. Needs no GPU. */
#include "gpu/cuda_compiler.h"
#include "graph/ops.h"
#include "support/graph.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int architectures[] = {75, 80, 90};

static pf_cuda_compiler open_compiler(int architecture) {
    pf_cuda_compiler compiler;
    if (pf_cuda_compiler_open(&compiler, INT_MAX, architecture, &last_error) != PF_OK) {
        REQUIRE(!getenv("PIXFUSE_REQUIRE_NVRTC"), "%s", last_error.message);
        print_message("%s\n", last_error.message);
        skip();
    }
    assert_int_equal(compiler.arch, architecture);
    return compiler;
}

/* `result` takes one stage, whose kernel on the last architecture is of `family`. */
static void require_compiles(pf_array *result, const char *family) {
    const pf_plan *plan = plan_of(result);
    const char *source = "";
    for (int i = 0; i < COUNT_OF(architectures); i++) {
        const pf_cuda_compiler compiler = open_compiler(architectures[i]);
        char target_name[16];
        snprintf(target_name, sizeof target_name, "sm_%d", architectures[i]);
        describe_case("%s for %s", family, target_name);
        source = keep_text(pf_plan_emit(plan, target_name, NULL, NULL, &last_error));
        pf_gpu_bytes cubin;
        REQUIRE_OK(pf_cuda_compile(&compiler, source, &cubin, &last_error));
        scratch_adopt(cubin.data, free);
        assert_memory_equal(cubin.data, "\177ELF", 4);
    }
    char entry[64];
    snprintf(entry, sizeof entry, "pixfuse_%s(", family);
    REQUIRE(strstr(source, entry), "the kernel is not %s", family);
}

static pf_array *image(pf_dtype dtype, int64_t channels, unsigned memory) {
    rng random = rng_for(__func__, 0);
    return wrap(&cpu_target, tensor_create(dtype, SHAPE(300, 400, channels), memory, &random));
}

TEST(tensor_core_kernels_compile) {
    const pf_resize_options shrink = {.width = 150};
    const pf_resize_options enlarge = {.width = 900};
    require_compiles(resize(image(PF_UINT8, 3, MEMORY_ALIGNED), shrink), "resample_mma");
    require_compiles(resize(image(PF_UINT8, 4, MEMORY_ODD), enlarge), "resample_mma");
    pf_array *small = resize(image(PF_UINT8, 3, MEMORY_DENSE), (pf_resize_options){.width = 20});
    require_compiles(cast(binary(PF_OP_DIVIDE, small, scalar(255)), PF_FLOAT16), "resample_mma");
    const pf_resize_options matched = {.width = 40, .match = PF_MATCH_PILLOW};
    pf_array *exact = resize(image(PF_UINT8, 3, MEMORY_DENSE), matched);
    require_compiles(exact, "resample_mma_exact");
    require_compiles(binary(PF_OP_DIVIDE, exact, scalar(255)), "resample_mma_exact");
}

TEST(portable_kernels_compile) {
    const pf_resize_options shrink = {.width = 150};
    const pf_resize_options enlarge = {.width = 900};
    const pf_resize_options light = {
        .width = 150, .alpha = PF_ALPHA_STRAIGHT, .linear_light = true};
    const pf_resize_options nearest = {.width = 150, .filter = PF_FILTER_NEAREST};
    require_compiles(resize(image(PF_UINT8, 4, MEMORY_DENSE), light), "resample");
    require_compiles(resize(image(PF_FLOAT16, 3, MEMORY_ODD), enlarge), "resample_window");
    require_compiles(resize(image(PF_FLOAT64, 1, MEMORY_DENSE), shrink), "resample");
    require_compiles(resize(image(PF_INT64, 3, MEMORY_DENSE), nearest), "nearest");
    const pf_resize_options matched = {
        .width = 150, .alpha = PF_ALPHA_STRAIGHT, .match = PF_MATCH_PILLOW};
    require_compiles(resize(image(PF_UINT8, 4, MEMORY_TRANSPOSED), matched), "resample_exact");
}

static pf_array *batch(pf_dtype dtype, int64_t channels, pf_resize_options options) {
    const pf_batch_image only = {
        .buffer = tensor_create(dtype, SHAPE(30, 40, channels), MEMORY_DENSE, NULL).buffer};
    options.struct_size = sizeof options;
    options.width = 20;
    return keep(pf_resize_batch(&only, 1, &options, &last_error));
}

TEST(list_kernels_compile) {
    const pf_resize_options pillow = {.filter = PF_FILTER_CUBIC, .match = PF_MATCH_PILLOW};
    pf_array *plain = batch(PF_UINT8, 3, (pf_resize_options){0});
    require_compiles(cast(binary(PF_OP_DIVIDE, plain, scalar(255)), PF_FLOAT16), "list_mma");
    require_compiles(batch(PF_UINT8, 1, pillow), "list_mma");
    require_compiles(batch(PF_UINT8, 4, (pf_resize_options){.match = PF_MATCH_PILLOW}), "list_mma");
    require_compiles(batch(PF_INT64, 1, (pf_resize_options){.filter = PF_FILTER_NEAREST}), "list");
}

TEST(terrain_kernels_compile) {
    static const pf_terrain_options cases[] = {
        {.width = 400, .height = 300},
        {.width = 400, .height = 300, .faults = 20000},
        {.width = 400, .height = 300, .profile = PF_TERRAIN_SINE},
        {.width = PF_MAX_SIDE, .height = 3, .faults = 300000, .profile = PF_TERRAIN_COSINE},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        require_compiles(cast(keep(pf_terrain(&cases[i], &last_error)), PF_INT16),
                         cases[i].profile ? "terrain_bands" : "terrain_steps");
}

/* No line of the kernel depends on the architecture, so each case takes one. Its last stage has
 * the warp, after those of any pyramid. */
TEST(warp_kernels_compile) {
    static const struct {
        pf_dtype dtype;
        pf_sampler sampler;
        double tilt;
    } cases[] = {{PF_UINT8, PF_SAMPLER_CUBIC, 0},
                 {PF_INT64, PF_SAMPLER_POINT, 1e-4},
                 {PF_UINT8, PF_SAMPLER_ANISOTROPIC, 4e-3}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const double matrix[] = {0.9, 0.1, 0, 0, 0.9, 0, cases[i].tilt, 0, 1};
        const pf_warp_options options = {.struct_size = sizeof options,
                                         .matrix = matrix,
                                         .matrix_count = 9,
                                         .sampler = cases[i].sampler};
        pf_array *warped = pf_warp(image(cases[i].dtype, 3, MEMORY_DENSE), &options, &last_error);
        const char *source =
            keep_text(pf_plan_emit(plan_of(keep(warped)), "sm_75", NULL, NULL, &last_error));
        for (const char *next; (next = strstr(source + 1, "/* stage "));)
            source = next;
        assert_non_null(strstr(source, "pixfuse_warp("));
        const pf_cuda_compiler compiler = open_compiler(architectures[i]);
        pf_gpu_bytes cubin;
        REQUIRE_OK(pf_cuda_compile(&compiler, source, &cubin, &last_error));
        free(cubin.data);
    }
}

TEST(every_cast_compiles) {
    pf_array *values = image(PF_FLOAT32, 3, MEMORY_DENSE);
    FOR_EACH_DTYPE (dtype)
        values = cast(binary(PF_OP_ADD, values, image(dtype, 3, MEMORY_DENSE)), dtype);
    require_compiles(values, "map");
}

static pf_array *apply_ops(pf_op first, pf_op last, pf_dtype dtype) {
    pf_array *other = image(dtype, 3, MEMORY_DENSE), *values = image(dtype, 3, MEMORY_DENSE);
    for (pf_op op = first; op <= last; op++)
        values = cast(pf_ops[op].operand_count == 1 ? unary(op, values) : binary(op, values, other),
                      dtype);
    return values;
}

TEST(every_operation_compiles) {
    pf_array *singles = apply_ops(PF_OP_NEGATE, PF_OP_HYPOT, PF_FLOAT32);
    pf_array *doubles = apply_ops(PF_OP_NEGATE, PF_OP_HYPOT, PF_FLOAT64);
    pf_array *narrow = apply_ops(PF_OP_AND, PF_OP_INVERT, PF_INT16);
    pf_array *wide = apply_ops(PF_OP_AND, PF_OP_INVERT, PF_INT64);
    require_compiles(binary(PF_OP_SUBTRACT, singles, binary(PF_OP_MULTIPLY, narrow, narrow)),
                     "map");
    require_compiles(binary(PF_OP_SUBTRACT, binary(PF_OP_MULTIPLY, wide, wide), doubles), "map");
}

static pf_array *reduced(pf_reduction reduction, pf_dtype dtype, int first, int count) {
    static const int axes[] = {0, 1, 2};
    return keep(pf_reduce(reduction, image(dtype, 3, MEMORY_DENSE), axes + first, count, false,
                          &last_error));
}

TEST(reductions_compile) {
    require_compiles(reduced(PF_REDUCE_SUM, PF_FLOAT32, 0, 3), "reduce");
    require_compiles(reduced(PF_REDUCE_MEAN, PF_UINT8, 0, 2), "reduce");
    require_compiles(reduced(PF_REDUCE_SUM, PF_INT64, 0, 1), "reduce");
    require_compiles(reduced(PF_REDUCE_PROD, PF_FLOAT64, 1, 2), "reduce");
    require_compiles(reduced(PF_REDUCE_MIN, PF_INT32, 1, 1), "reduce");
    require_compiles(reduced(PF_REDUCE_MAX, PF_FLOAT16, 0, 1), "reduce");
}

TEST(a_compilers_error_is_reported) {
    const pf_cuda_compiler compiler = open_compiler(architectures[0]);
    pf_gpu_bytes cubin;
    assert_int_not_equal(
        pf_cuda_compile(&compiler, "__device__ int x = undeclared;", &cubin, &last_error), PF_OK);
    REQUIRE_ERROR(PF_ERROR_DEVICE, "undeclared");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(tensor_core_kernels_compile), ENTRY(portable_kernels_compile),
        ENTRY(list_kernels_compile),        ENTRY(every_cast_compiles),
        ENTRY(every_operation_compiles),    ENTRY(reductions_compile),
        ENTRY(terrain_kernels_compile),     ENTRY(a_compilers_error_is_reported),
        ENTRY(warp_kernels_compile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
