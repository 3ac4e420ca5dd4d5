/* Every regime of the tensor-core kernel is reached, which needs no GPU, and keeps the bounds. */
#include "support/resize_case.h"

#include <stdlib.h>
#include <string.h>

typedef struct regime {
    const char *defines; /* as they follow each other in the kernel's source */
    int channels;
    pf_filter filter;
    int64_t source_width, source_height, width, height;
} regime;

/* 0 stands for a number that is not compiled in. */
#define REGIME(steps, slices) "STEPS " #steps "\n#define SLICES " #slices "\n"

static const regime regimes[] = {
    {REGIME(1, 1), 3, PF_FILTER_LANCZOS3, 97, 61, 411, 301},
    {REGIME(1, 1), 1, PF_FILTER_CUBIC, 400, 100, 801, 215},
    {REGIME(2, 2), 4, PF_FILTER_LANCZOS3, 300, 200, 283, 190},
    {REGIME(2, 3), 3, PF_FILTER_LANCZOS3, 500, 707, 251, 440},
    {REGIME(0, 0), 2, PF_FILTER_MITCHELL, 900, 700, 201, 150},
    {REGIME(0, 0), 3, PF_FILTER_LANCZOS3, 1500, 1000, 79, 50},
    {REGIME(1, 0), 4, PF_FILTER_LANCZOS3, 1700, 20, 57, 70},
    {REGIME(0, 1), 1, PF_FILTER_LANCZOS3, 30, 2100, 90, 35},
    {REGIME(0, 0), 1, PF_FILTER_LANCZOS3, 5000, 300, 50, 35},
    {REGIME(2, 2), 7, PF_FILTER_AREA, 90, 70, 61, 50},
};

static resize_case regime_case(const regime *r, rng *random) {
    resize_case c = {
        .dtype = PF_UINT8,
        .source = {.images = 1,
                   .height = r->source_height,
                   .width = r->source_width,
                   .channels = r->channels},
        .options = {.width = r->width, .height = r->height, .filter = r->filter},
        .content = CONTENT_EXTREMES,
    };
    c.seed = (uint64_t)rng_int(random, 0, INT32_MAX);
    return c;
}

static const char *source_for(const resize_case *c, const char *architecture, unsigned disable) {
    pf_plan *plan = plan_of(resize(wrap(&cpu_target, case_view(c, case_input(c))), c->options));
    const pf_run_options options = {.disable = disable};
    return keep_text(pf_plan_emit(plan, architecture, NULL, &options, &last_error));
}

static bool uses_tensor_cores(const char *source) {
    return strstr(source, "mma.sync") != NULL;
}

TEST(chosen_for_bytes_from_sm_80) {
    rng random = rng_for(__func__, 0);
    for (int i = 0; i < COUNT_OF(regimes); i++) {
        resize_case c = regime_case(&regimes[i], &random);
        REQUIRE(strstr(source_for(&c, "sm_90", 0), regimes[i].defines), "not regime %d", i);
        assert_true(uses_tensor_cores(source_for(&c, "sm_80", 0)));
        assert_false(uses_tensor_cores(source_for(&c, "sm_75", 0)));
        assert_false(uses_tensor_cores(source_for(&c, "sm_90", PF_DISABLE_TENSOR_CORES)));
        c.dtype = PF_UINT16;
        assert_false(uses_tensor_cores(source_for(&c, "sm_90", 0)));
    }
}

/* Store programs that leave bytes as they are. The first becomes a table. */
typedef enum fusion { UNFUSED, BY_LEVEL, BY_COLUMN } fusion;

static const struct {
    unsigned input, output;
    fusion fused;
    bool in_pieces;
} ways[] = {
    {MEMORY_ALIGNED, MEMORY_ALIGNED, UNFUSED, false},
    {MEMORY_ODD | MEMORY_SHIFTED, MEMORY_ODD | MEMORY_SHIFTED, UNFUSED, true},
    {MEMORY_DENSE, MEMORY_DENSE, BY_LEVEL, true},
    {MEMORY_ALIGNED, MEMORY_ALIGNED, BY_COLUMN, true},
    {MEMORY_ALIGNED, MEMORY_PLANAR, UNFUSED, true},
};

static tensor run_way(const target *on, resize_case c, tensor input, int way, rng *random) {
    input = tensor_clone(input, ways[way].input, random);
    pf_array *result = resize(wrap(on, case_view(&c, input)), c.options);
    if (ways[way].fused == BY_LEVEL)
        result = cast(unary(PF_OP_ABS, result), PF_UINT8);
    if (ways[way].fused == BY_COLUMN) {
        const tensor zeros = tensor_create(PF_UINT8, SHAPE(c.options.width, 1), MEMORY_DENSE, NULL);
        tensor_fill(zeros, 0);
        result = cast(binary(PF_OP_ADD, result, wrap(on, zeros)), PF_UINT8);
    }
    c.output_memory = ways[way].output;
    tensor output = case_output(&c);
    if (ways[way].in_pieces)
        run_in_quarters(on, plan_of(result), case_view(&c, output), random);
    else
        run_plan(on, plan_of(result), case_view(&c, output), NULL);
    require_guards(output);
    return output;
}

static bool has_tensor_cores(const target *on) {
    pf_device_info info = {.struct_size = sizeof info};
    return on->device.backend == PF_BACKEND_CUDA &&
           pf_device_describe(on->device, &info, &last_error) == PF_OK &&
           strtol(info.architecture + strlen("sm_"), NULL, 10) >= 80;
}

/* Pitches, layouts and store programs change the strips, which must not change a byte. */
TEST(regimes_keep_the_bounds_and_their_bytes) {
    for (int i = 0; i < COUNT_OF(regimes); i++) {
        const size_t mark = scratch_mark();
        rng random = rng_for(__func__, i);
        const resize_case c = regime_case(&regimes[i], &random);
        tensor input = case_input(&c);
        expectation expected = expect_resize(input, &c.options, false);
        FOR_EACH_TARGET (on) {
            if (on->device.backend == PF_BACKEND_OPENCL || on->disable)
                continue;
            tensor first = run_way(on, c, input, 0, &random);
            require_bounds(first, &expected);
            for (int way = 1; way < COUNT_OF(ways); way++) {
                tensor output = run_way(on, c, input, way, &random);
                if (has_tensor_cores(on) && (!ways[way].fused || c.source.channels <= 4))
                    require_same_bytes(output, first);
                else
                    require_bounds(output, &expected);
            }
        }
        scratch_release(mark);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(chosen_for_bytes_from_sm_80),
        ENTRY(regimes_keep_the_bounds_and_their_bytes),
    };
    return RUN_TESTS(tests);
}
