/* A warp's vector kernels against their plain twins. */
#include "twins.h"

#include <math.h>

enum { ROUNDS = 2400, MOST_PIXELS = 70, MOST_PROBES = 6, ROOM = MOST_PIXELS + PF_SPAN_SLACK };

static double between(rng *random, double low, double high) {
    return low + (high - low) * rng_unit(random);
}

static double value_at(const char *values, int64_t index, pf_dtype dtype) {
    union {
        uint8_t byte;
        uint16_t word;
        float narrow;
        double wide;
    } v;
    memcpy(&v, values + index * pf_dtypes[dtype].size, (size_t)pf_dtypes[dtype].size);
    return dtype == PF_UINT8     ? v.byte
           : dtype == PF_UINT16  ? v.word
           : dtype == PF_FLOAT32 ? v.narrow
                                 : v.wide;
}

/* Floats reach beyond both ends of an integer's range, and a few are extreme. */
static void fill_floats(char *to, int64_t count, pf_dtype dtype, double white, bool has_extremes,
                        rng *random) {
    const double extremes[] = {NAN, 1e30, -1e30};
    for (int64_t i = 0; pf_dtypes[dtype].is_float && i < count; i++) {
        const double wide = has_extremes && rng_one_in(random, 200)
                                ? extremes[rng_int(random, 0, 2)]
                                : white * between(random, -0.3, 1.3);
        const float narrow = (float)wide;
        if (dtype == PF_FLOAT32)
            memcpy(to + i * 4, &narrow, 4);
        else
            memcpy(to + i * 8, &wide, 8);
    }
}

/* Twins may round a sum to different sides, but only rarely and by one level. */
static void require_close(const arenas *memory, int64_t at, int64_t count, pf_dtype dtype,
                          double white, int round) {
    int64_t unequal = 0;
    const bool is_float = pf_dtypes[dtype].is_float;
    const double bound = !is_float ? 1 : white * (dtype == PF_FLOAT32 ? 1e-6 : 1e-14);
    for (int64_t i = 0; i < count; i++) {
        const double plain = value_at(memory->outputs[PLAIN].bytes + at, i, dtype);
        const double vector = value_at(memory->outputs[VECTOR].bytes + at, i, dtype);
        if (!(fabs(plain - vector) <= bound))
            fail_msg("round %d: sample %d is %g, not %g", round, (int)i, vector, plain);
        unequal += !is_float && plain != vector;
    }
    assert_true(unequal <= 2 + count / 16);
}

static void samplers_agree(void **state) {
    enum { SIDE = 7 };
    const arenas *memory = *state;
    const pf_dtype dtypes[] = {PF_UINT8, PF_UINT16, PF_FLOAT32, PF_FLOAT64};
    for (int round = 0; round < case_count(ROUNDS); round++) {
        const pf_kernels *twins[TWINS];
        get_twins(twins, round);
        rng random = rng_for(__func__, round);
        const int taps = round / 2 % 2 ? 4 : 2, type = round / 4 % PF_PATCH_TYPE_COUNT;
        const int depth = round / 16 % (PF_FEW_CHANNELS + 1);
        const int channels = depth < PF_FEW_CHANNELS ? depth + 1 : (int)rng_int(&random, 5, 19);
        const int count = (int)rng_size(&random, MOST_PIXELS);
        const pf_dtype from = dtypes[type];
        const pf_dtype to = from == PF_FLOAT64 ? from : dtypes[rng_int(&random, 0, 2)];
        const double white = pf_dtype_white(pf_dtypes[from].is_float ? to : from);

        const int32_t pixel_bytes = channels * pf_dtypes[from].size, pitch = SIDE * pixel_bytes;
        char *patch = memory->input.bytes +
                      arena_place(memory->input, SIDE * pitch + PF_PATCH_SLACK, 1, &random);
        fill_floats(patch, (int64_t)SIDE * SIDE * channels, from, white, !pf_dtypes[to].is_float,
                    &random);
        int32_t offsets[MOST_PROBES * ROOM];
        float fractions[2][MOST_PROBES * ROOM];
        const bool is_upside_down = rng_one_in(&random, 4);
        const pf_sampling sampling = {.patch = patch + (is_upside_down ? (SIDE - 1) * pitch : 0),
                                      .pitch = is_upside_down ? -pitch : pitch,
                                      .pixel_bytes = pixel_bytes,
                                      .channels = channels,
                                      .offsets = offsets,
                                      .x_fractions = fractions[0],
                                      .y_fractions = fractions[1],
                                      .probes = taps == 2 ? (int)rng_size(&random, MOST_PROBES) : 1,
                                      .stride = (int)rng_int(&random, count, ROOM),
                                      .dtype = to};
        for (int i = 0; i < sampling.probes * ROOM; i++) {
            offsets[i] = (int32_t)(rng_int(&random, 0, SIDE - taps) * sampling.pitch +
                                   rng_int(&random, 0, SIDE - taps) * pixel_bytes);
            for (int axis = 0; axis < 2; axis++)
                fractions[axis][i] = (float)rng_unit(&random);
        }

        const int64_t size = pf_dtypes[to].size, bytes = (count + PF_SPAN_SLACK) * size * channels;
        const int64_t at = arena_place(memory->outputs[PLAIN], bytes, size, &random);
        pf_sample_kernel *kernels[TWINS];
        for (int i = 0; i < TWINS; i++) {
            kernels[i] = (taps == 2 ? twins[i]->warp.bilinear : twins[i]->warp.cubic)[type][depth];
            kernels[i](memory->outputs[i].bytes + at, &sampling, count);
        }
        assert_true(kernels[PLAIN] != kernels[VECTOR]);
        require_close(memory, at, (int64_t)count * channels, to, white, round);
        memcpy(memory->outputs[VECTOR].bytes + at, memory->outputs[PLAIN].bytes + at,
               (size_t)bytes);
        assert_arenas_equal(memory->outputs, "a sampler", round);
    }
}

/* All that the kernels write on the way from output pixels to offsets. Has no padding. */
typedef struct journey {
    double positions[2][ROOM];
    float nearness[ROOM], steps[5][ROOM], mixed[5 * ROOM];
    int32_t kinds[2][ROOM], ranges[2][2], offsets[2][ROOM];
    int32_t indices[3][2][ROOM]; /* of centres, probes and lattices */
    float fractions[4][2][ROOM];
} journey;

static pf_spots spots_of(journey *j, int which, int axis) {
    return (pf_spots){j->indices[which][axis], j->fractions[which][axis]};
}

static void find_spots(const pf_span_kernels *kernels, journey *j, const pf_projection *warp,
                       int axis, int count, rng *random) {
    const pf_place_rule rule = {between(random, 0.1, 1), (double)rng_size(random, 90),
                                rng_one_in(random, 2) ? 0 : 0.5, warp->border};
    const pf_spots centres = spots_of(j, 0, axis), probes = spots_of(j, 1, axis);
    kernels->place(centres, j->positions[axis], &rule, count);
    kernels->stray(probes, centres, j->steps[1 + axis], j->steps[3 + axis], 2.5F, -1, count);
    kernels->confine(probes, &rule, count);
    kernels->bound(j->ranges[axis], probes.indices, count);
}

static void spread_lattices(const pf_span_kernels *kernels, journey *j, int count, rng *random) {
    int32_t steps[2][2 * ROOM];
    pf_lattice lattices[2];
    for (int axis = 0; axis < 2; axis++) {
        for (int i = 0; i < 2 * ROOM; i++)
            steps[axis][i] = (int32_t)rng_int(random, -(1 << 29), 1 << 29);
        lattices[axis] = (pf_lattice){(int32_t)rng_int(random, -999, 999), 12345, steps[axis],
                                      steps[axis] + ROOM};
        kernels->spread(spots_of(j, 2, axis), &lattices[axis], count, ROOM / count);
    }
    kernels->locate_row(j->offsets[1], j->fractions[3][0], j->fractions[3][1], lattices, 5,
                        &(pf_sampling){.pitch = 700, .pixel_bytes = 6}, count);
}

static void travel(const pf_span_kernels *kernels, journey *j, rng random) {
    pf_projection warp = {.source_width = 90, .source_height = 70, .last_level = 5};
    warp.sampler = (pf_sampler)rng_int(&random, 0, PF_SAMPLER_CUBIC);
    warp.border = (pf_border)rng_int(&random, 0, PF_BORDER_MIRROR);
    for (int i = 0; i < 9; i++)
        warp.inverse[i] = between(&random, -1, 1) * (i < 6 ? 3 : 0.02) * (i % 3 == 2 ? 40 : 1);
    const int count = (int)rng_size(&random, MOST_PIXELS), row = (int)rng_int(&random, 0, 30);
    const pf_positions at = {j->positions[0], j->positions[1], j->nearness};
    const pf_footprints footprints = {j->kinds[0], j->steps[0], j->steps[1],
                                      j->steps[2], j->steps[3], j->steps[4]};
    memset(j, 0, sizeof *j);
    for (int i = 0; i < ROOM; i++)
        j->nearness[i] = 1;
    kernels->project[rng_int(&random, 0, 1)](&at, warp.inverse, 3, row, count);
    kernels->measure[warp.sampler % 2](&footprints, &at, &warp, count);
    kernels->hide(j->kinds[1], &footprints, &at, &warp, count);
    for (int axis = 0; axis < 2; axis++)
        find_spots(kernels, j, &warp, axis, count, &random);
    spread_lattices(kernels, j, count, &random);
    kernels->locate(j->offsets[0], j->indices[1][0], j->indices[1][1], j->ranges[0][0],
                    j->ranges[1][0], &(pf_sampling){.pitch = -1000, .pixel_bytes = 3}, count);
    const int channels = (int)rng_int(&random, 1, 5);
    kernels->mix[false](j->mixed, j->fractions, j->steps[0], channels, count);
    kernels->mix[true](j->positions[0], j->positions[1], j->steps[0], channels, 1 + count / 5);
}

static void spans_agree(void **state) {
    (void)state;
    static journey journeys[TWINS];
    for (int round = 0; round < case_count(ROUNDS); round++) {
        const pf_kernels *twins[TWINS];
        get_twins(twins, round);
        for (int i = 0; i < TWINS; i++)
            travel(&twins[i]->warp.spans, &journeys[i], rng_for(__func__, round));
        assert_memory_equal(&journeys[PLAIN], &journeys[VECTOR], sizeof(journey));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TWIN_TEST(samplers_agree), cmocka_unit_test(spans_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
