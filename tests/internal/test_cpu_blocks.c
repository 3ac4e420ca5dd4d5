/* The block evaluator's vector kernels against their plain twins. */
#include "twins.h"

#include <float.h>
#include <math.h>

enum { ROUNDS = 200 };

typedef struct block {
    _Alignas(PF_CACHE_LINE) float values[2 * PF_BLOCK];
} block;

/* Mixes any bits, ties and limits of every type, and ordinary colours. */
static block random_block(rng *random) {
    static const float special[] = {0,     -0.0F,  1,        0.5F,      -0.5F,   127.5F,
                                    255,   255.5F, -128.5F,  32767.5F,  65520,   65535.5F,
                                    3e9F,  -3e9F,  0.04045F, 0x1p-25F,  FLT_MAX, 0x1.01p0F,
                                    1e-4F, NAN,    INFINITY, -INFINITY, FLT_MIN, 0x1.03p0F};
    block made = {0};
    for (int i = 0; i < PF_BLOCK; i++) {
        const uint32_t bits = (uint32_t)rng_bits(random);
        switch (rng_int(random, 0, 3)) {
        case 0: memcpy(&made.values[i], &bits, sizeof(bits)); break;
        case 1: made.values[i] = special[bits % PF_COUNT(special)]; break;
        case 2:
            made.values[i] = (float)(rng_size(random, 1 << 18) * (bits & 1 ? 0.5 : -0.5));
            break;
        default: made.values[i] = (float)rng_unit(random);
        }
    }
    return made;
}

static void assert_blocks_equal(const block results[TWINS], int count, const char *kernel) {
    for (int i = 0; i < count; i++) {
        const float plain = results[PLAIN].values[i];
        const float vector = results[VECTOR].values[i];
        if (isnan(plain) ? !isnan(vector) : plain != vector || !signbit(plain) != !signbit(vector))
            fail_msg("%s gives %a where its twin gives %a", kernel, vector, plain);
    }
}

static void choices_agree(void **state) {
    (void)state;
    for (int round = 0; round < case_count(ROUNDS); round++) {
        const pf_kernels *twins[TWINS];
        get_twins(twins, round);
        rng random = rng_for("choices", round);
        const block inputs[] = {random_block(&random), random_block(&random),
                                random_block(&random)};
        const void *operands[] = {&inputs[0], &inputs[1], &inputs[2]};
        const int count = (int)rng_int(&random, 1, PF_BLOCK);
        block results[TWINS];
        for (int twin = 0; twin < TWINS; twin++)
            twins[twin]->where32(&results[twin], operands, count);
        assert_blocks_equal(results, count, "where");
    }
}

static void curves_keep_black_and_white(void **state) {
    (void)state;
    const block input = {{0, 1}};
    const void *operands[] = {&input, &input, &input};
    for (unsigned disable = 0; disable <= PF_DISABLE_SIMD; disable++) {
        for (int op = PF_OP_SRGB_TO_LINEAR; op <= PF_OP_LINEAR_TO_SRGB; op++) {
            block result;
            pf_kernels_get(disable)->ops[PF_FLOAT32][op](&result, operands, 2);
            assert_true(result.values[0] == 0 && result.values[1] == 1);
        }
    }
}

static void conversions_agree(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(ROUNDS * PF_FLOAT64); round++) {
        const pf_kernels *twins[TWINS];
        get_twins(twins, round / PF_FLOAT64);
        const pf_dtype dtype = (pf_dtype)(PF_BOOL + round % PF_FLOAT64);
        const pf_dtype_info *info = &pf_dtypes[dtype];
        if (info->held_as != PF_FLOAT32)
            continue;
        rng random = rng_for("conversions", round);
        const int count = (int)rng_int(&random, 1, PF_BLOCK);
        const int64_t place = arena_place(memory->input, count * info->size, 1, &random);

        block results[TWINS];
        for (int twin = 0; twin < TWINS; twin++)
            twins[twin]->unpack[dtype](&results[twin], memory->input.bytes + place, count);
        assert_blocks_equal(results, count, info->name);

        /* The twins may spell NaN differently, so what they packed is compared as values. */
        const block values = random_block(&random);
        for (int twin = 0; twin < TWINS; twin++) {
            char *packed = memory->outputs[twin].bytes + place;
            twins[twin]->pack[dtype](packed, &values, count);
            twins[PLAIN]->unpack[dtype](&results[twin], packed, count);
            if (info->is_float)
                memset(packed, 0, (size_t)count * info->size);
        }
        assert_blocks_equal(results, count, info->name);
        assert_arenas_equal(memory->outputs, info->name, round);
    }
}

static void channels_unpack_alike(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(5 * ROUNDS); round++) {
        const pf_kernels *twins[TWINS];
        get_twins(twins, round);
        rng random = rng_for("channels", round);
        const int stride = (int)rng_int(&random, 2, 4), count = (int)rng_int(&random, 1, PF_BLOCK);
        const char *from =
            memory->input.bytes + arena_place(memory->input, (count - 1) * stride + 1, 1, &random);
        block results[TWINS];
        for (int twin = 0; twin < TWINS; twin++)
            twins[twin]->unpack_channel(&results[twin], (const uint8_t *)from, stride, count);
        assert_blocks_equal(results, count, "unpack_channel");
    }
}

static void gathers_agree(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(20 * ROUNDS); round++) {
        const pf_kernels *twins[TWINS];
        get_twins(twins, round);
        rng random = rng_for("gather", round);
        const int size =
            rng_one_in(&random, 5) ? (int)rng_int(&random, 1, 17) : 1 << rng_int(&random, 0, 3);
        const int64_t stride = size * rng_int(&random, -2, 5) + rng_one_in(&random, 10);
        const int count = (int)rng_int(&random, 1, PF_BLOCK);
        const int64_t reach = pf_abs(stride) * (count - 1);
        const char *from = memory->input.bytes + (stride < 0 ? reach : 0) +
                           arena_place(memory->input, reach + size, 1, &random);
        const int64_t to = arena_place(memory->input, count * size, 1, &random);
        for (int twin = 0; twin < TWINS; twin++)
            twins[twin]->gather(memory->outputs[twin].bytes + to, from, stride, count, size);
        assert_arenas_equal(memory->outputs, "gather", round);
    }
}

static void interleaves_agree(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(5 * ROUNDS); round++) {
        const pf_kernels *twins[TWINS];
        get_twins(twins, round);
        rng random = rng_for("interleave", round);
        const int size = 1 << rng_int(&random, 0, 3);
        const int count = (int)rng_int(&random, 1, PF_BLOCK);
        const void *planes[5];
        const int plane_count = (int)rng_int(&random, 1, PF_COUNT(planes));
        for (int i = 0; i < plane_count; i++)
            planes[i] = memory->input.bytes + arena_place(memory->input, count * size, 1, &random);
        const int64_t to = arena_place(memory->input, plane_count * count * size, 1, &random);
        for (int twin = 0; twin < TWINS; twin++)
            twins[twin]->interleave(memory->outputs[twin].bytes + to, planes, plane_count, count,
                                    size);
        assert_arenas_equal(memory->outputs, "interleave", round);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(choices_agree), cmocka_unit_test(curves_keep_black_and_white),
        TWIN_TEST(conversions_agree),    TWIN_TEST(gathers_agree),
        TWIN_TEST(interleaves_agree),    TWIN_TEST(channels_unpack_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
