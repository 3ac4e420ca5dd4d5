/* The resampler's vector kernels against their plain twins. */
#include "twins.h"

#include <math.h>

enum { ROUNDS = 4800, MOST_TAPS = 80, MOST_OUTPUTS = 8, FRACTION_BITS = 14, EXACT_BITS = 22 };

/* One round: the rounds take every precision, in both orders. */
typedef struct trial {
    int round;
    rng random;
    const pf_kernels *twins[TWINS];
    const pf_pass_kernels *passes[TWINS];
    bool fixed, exact, vertical_first; /* exact passes count as fixed too */
    bool even_taps;
    int64_t sample_size, intermediate_size, column_size, result_size;
} trial;

static trial start_trial(const char *name, int round) {
    const pf_kernels *twins[TWINS];
    get_twins(twins, round / (2 * PF_PRECISION_COUNT));
    const pf_precision precision = (pf_precision)(round / 2 % PF_PRECISION_COUNT);
    const pf_order order = round & 1 ? PF_HORIZONTAL_FIRST : PF_VERTICAL_FIRST;
    const bool fixed = pf_is_integer(precision), exact = precision == PF_PRECISION_EXACT;
    return (trial){
        .round = round,
        .random = rng_for(name, round),
        .twins = {twins[PLAIN], twins[VECTOR]},
        .passes = {&twins[PLAIN]->passes[precision][order],
                   &twins[VECTOR]->passes[precision][order]},
        .fixed = fixed,
        .exact = exact,
        .even_taps = fixed,
        .vertical_first = order == PF_VERTICAL_FIRST,
        .sample_size = fixed ? 1 : pf_weight_size(precision),
        .intermediate_size = exact ? 1 : pf_weight_size(precision),
        .column_size = fixed ? 2 : pf_weight_size(precision),
        .result_size = fixed ? 4 : pf_weight_size(precision),
    };
}

/* Floats are from 0 to 1. Words are from -2^13 to 2^13, or little more than bytes under exact
 * weights, so that no sum overflows. */
static void fill_samples(trial *self, char *to, int64_t count, int64_t size) {
    for (int64_t i = 0; size > 1 && i < count; i++) {
        const double wide = rng_unit(&self->random);
        const float real = (float)wide;
        const int16_t word = (int16_t)(self->exact ? rng_int(&self->random, -5, 260)
                                                   : rng_int(&self->random, -(1 << 13), 1 << 13));
        if (size == sizeof(word))
            memcpy(to + i * size, &word, sizeof(word));
        else if (size == sizeof(real))
            memcpy(to + i * size, &real, sizeof(real));
        else
            memcpy(to + i * size, &wide, sizeof(wide));
    }
}

typedef union weight_rows {
    int16_t fixed[MOST_OUTPUTS * MOST_TAPS];
    pf_split_pair split[MOST_OUTPUTS * MOST_TAPS / 2];
    float real[MOST_OUTPUTS * MOST_TAPS];
    double wide[MOST_OUTPUTS * MOST_TAPS];
} weight_rows;

/* Fills a row whose magnitudes sum to less than 2. */
static void fill_weights(trial *self, weight_rows *weights, int first, int count) {
    for (int k = 0; k < count; k++) {
        const double weight = (2.4 * rng_unit(&self->random) - 0.5) / count;
        if (self->exact)
            pf_split_weight(weights->split, first + k, (int32_t)ldexp(weight, EXACT_BITS));
        else if (self->fixed)
            weights->fixed[first + k] = (int16_t)ldexp(weight, FRACTION_BITS);
        else if (self->sample_size == sizeof(float))
            weights->real[first + k] = (float)weight;
        else
            weights->wide[first + k] = weight;
    }
}

static int random_taps(trial *self, int most) {
    return (int)pf_round_up(rng_size(&self->random, most), self->even_taps ? 2 : 1);
}

/* Of one row, or of two that share some of their sources. */
static pf_row_blend random_blend(trial *self, weight_rows weights[2], bool two, int most_taps) {
    const int taps = random_taps(self, most_taps), odd = self->even_taps;
    pf_row_blend blend = {.weights = {weights, weights + 1}, .taps = taps};
    blend.first_stop = two ? (int)pf_round_up(rng_int(&self->random, 1, taps), odd + 1) : taps;
    blend.second_start =
        two ? (int)rng_int(&self->random, 0, pf_min(blend.first_stop, taps - 1)) & ~odd : taps;
    fill_weights(self, weights, 0, taps);
    fill_weights(self, weights + 1, 0, taps);
    return blend;
}

static pf_fetcher random_upcoming(trial *self, int64_t results) {
    pf_row_stream rows = pf_row_stream_open(NULL, 400, 4000, 0, 100);
    return pf_row_stream_take(&rows, 0, rng_int(&self->random, 0, 8), results);
}

/* Floats differ by the roundings that FMA leaves out; all else must be the same. */
static void compare(const trial *self, const arenas *memory, int64_t offset, int64_t count,
                    const char *kernel) {
    const int64_t size = self->sample_size;
    for (int64_t i = 0; !self->fixed && i < count; i++) {
        double values[TWINS];
        for (int twin = 0; twin < TWINS; twin++) {
            char *sample = memory->outputs[twin].bytes + offset + size * i;
            union {
                float real;
                double wide;
            } value;
            memcpy(&value, sample, size);
            values[twin] = size == sizeof(float) ? value.real : value.wide;
            memset(sample, 0x7f, size);
        }
        if (!(fabs(values[PLAIN] - values[VECTOR]) < (size == sizeof(float) ? 1e-6 : 2e-15)))
            fail_msg("%s is off in round %d", kernel, self->round);
    }
    assert_arenas_equal(memory->outputs, kernel, self->round);
}

/* Points `rows` at overlapping places in one filled run of the input. Those of bytes may crowd a
 * few sets of L1 or spread over all, which different loops serve. */
static void place_rows(trial *self, const arenas *memory, const void **rows, int row_count,
                       int64_t count, int64_t size) {
    const int64_t slack = size == 1 && rng_one_in(&self->random, 2) ? 4096 : 100;
    char *run = memory->input.bytes + arena_place(memory->input, (count + slack) * size,
                                                  size == 2 ? 2 : 1, &self->random);
    fill_samples(self, run, count + slack, size);
    for (int k = 0; k < row_count; k++)
        rows[k] = run + pf_min(pf_max(rng_int(&self->random, -20, slack + 20), 0), slack) * size;
}

/* Runs both twins on rows of `count` samples of those sizes. */
static void compare_rows(trial *self, const arenas *memory, pf_rows_kernel *const kernels[TWINS],
                         pf_row_blend blend, int64_t count, int64_t in_size, int64_t out_size) {
    enum { MOST_ROWS = 400 };
    const void *rows[MOST_ROWS];
    const int outputs = blend.second_start < blend.taps ? 2 : 1;
    place_rows(self, memory, rows, blend.taps, count, in_size);
    blend.rows = rows;
    blend.upcoming = random_upcoming(self, count);
    const int64_t out = arena_place(memory->input, outputs * count * out_size,
                                    out_size == 2 ? 2 : 1, &self->random);
    for (int twin = 0; twin < TWINS; twin++) {
        for (int row = 0; row < outputs; row++)
            blend.out[row] = memory->outputs[twin].bytes + out + row * count * out_size;
        kernels[twin](&blend, count);
    }
    compare(self, memory, out, outputs * count, "blend_rows");
}

static void vertical_passes_agree(void **state) {
    for (int round = 0; round < case_count(ROUNDS); round++) {
        trial self = start_trial("vertical", round);
        const bool two = !self.exact && rng_one_in(&self.random, 2);
        weight_rows weights[2];
        pf_row_blend blend =
            random_blend(&self, weights, two, two && !self.fixed ? PF_TAPS_PER_SUM : MOST_TAPS);
        blend.shift = self.exact            ? EXACT_BITS
                      : self.vertical_first ? FRACTION_BITS - 6
                                            : FRACTION_BITS + 3;
        pf_rows_kernel *const kernels[] = {self.passes[PLAIN]->blend_rows,
                                           self.passes[VECTOR]->blend_rows};
        compare_rows(&self, *state, kernels, blend, rng_size(&self.random, 1000),
                     self.vertical_first ? self.sample_size : self.intermediate_size,
                     self.vertical_first ? self.intermediate_size : self.sample_size);
    }
}

static void short_sums_agree(void **state) {
    for (int round = 0; round < case_count(ROUNDS); round++) {
        trial self = start_trial("short", round);
        if (!self.fixed || self.exact)
            continue;
        weight_rows weights[2];
        self.even_taps = false;
        pf_row_blend blend = random_blend(&self, weights, rng_one_in(&self.random, 2), 9);
        blend.shift = (int)rng_int(&self.random, 3, 6);
        pf_rows_kernel *const kernels[] = {self.twins[PLAIN]->blend_short_rows,
                                           self.twins[VECTOR]->blend_short_rows};
        compare_rows(&self, *state, kernels, blend, rng_size(&self.random, 1000), 2, 1);
    }
}

static void long_vertical_passes_agree(void **state) {
    enum { MOST = 400 };
    for (int round = 0; round < case_count(ROUNDS / 12); round++) {
        trial self = start_trial("long", round);
        if (!self.fixed || self.exact || !self.vertical_first)
            continue;
        int16_t weights[MOST + 1];
        pf_row_blend blend = {.weights = {weights, weights + 1}, .shift = FRACTION_BITS - 2};
        blend.taps = 2 * (int)rng_int(&self.random, MOST / 8, MOST / 2);
        blend.second_start = blend.first_stop = blend.taps;
        if (rng_one_in(&self.random, 2)) {
            blend.second_start = 2 * (int)rng_int(&self.random, 0, 20);
            blend.first_stop -= 2 * (int)rng_int(&self.random, 0, 20);
        }
        for (int k = 0; k <= blend.taps; k++)
            weights[k] = (int16_t)rng_int(&self.random, -200, 400);
        const int64_t count = rng_int(&self.random, 0, 2) * 4096 + rng_size(&self.random, 300);
        pf_rows_kernel *const kernels[] = {self.passes[PLAIN]->blend_rows,
                                           self.passes[VECTOR]->blend_rows};
        compare_rows(&self, *state, kernels, blend, count, 1, 2);
    }
}

/* Results must not depend on tiles, although a row's length decides which loop computes it. */
static void a_sample_rounds_alike_in_any_row(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(ROUNDS / 4); round++) {
        enum { LONGEST = 300 };
        trial self = start_trial("lengths", round);
        if (self.fixed)
            continue;
        weight_rows weights[2];
        const void *rows[MOST_TAPS];
        pf_row_blend blend = random_blend(&self, weights, false, MOST_TAPS);
        blend.rows = rows;
        place_rows(&self, memory, rows, blend.taps, LONGEST, self.sample_size);
        const int64_t count = rng_size(&self.random, LONGEST);
        double whole[LONGEST];
        double part[LONGEST];
        blend.out[0] = whole;
        self.passes[VECTOR]->blend_rows(&blend, LONGEST);
        blend.out[0] = part;
        self.passes[VECTOR]->blend_rows(&blend, count);
        assert_memory_equal(whole, part, count * self.sample_size);
    }
}

static void clear_some_high_halves(trial *self, pf_taps *taps) {
    const int64_t pairs = taps->stride / 2;
    taps->high_pairs = rng_int(&self->random, 1, pairs);
    for (int x = 0; x < MOST_OUTPUTS; x++) {
        const int64_t first = rng_int(&self->random, 0, pairs - taps->high_pairs);
        pf_split_pair *row = (pf_split_pair *)taps->weights + x * pairs;
        taps->first_high_pair[x] = (int32_t)first;
        for (int64_t k = 0; k < pairs; k++)
            if (k < first || k >= first + taps->high_pairs)
                row[k].high[0] = row[k].high[1] = 0;
    }
}

/* Puts a NaN in one source, and makes all its weights 0. */
static void hide_a_nan(trial *self, const pf_column_blend *blend, char *columns, int64_t source) {
    const pf_taps *taps = blend->taps;
    const int64_t size = self->column_size, samples = blend->channels * PF_BAND;
    memset(columns + (source * samples + rng_int(&self->random, 0, samples - 1)) * size, 0xff,
           size);
    for (int x = 0; x < MOST_OUTPUTS; x++) {
        const int64_t k = blend->origin + source - taps->sources[x];
        if (k >= 0 && k < taps->stride)
            memset((char *)taps->weights + (x * taps->stride + k) * size, 0, size);
    }
}

static void horizontal_passes_agree(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(ROUNDS); round++) {
        trial self = start_trial("horizontal", round);
        const int64_t channels = rng_int(&self.random, 1, 9);
        const int stride = 2 * (int)rng_size(&self.random, MOST_TAPS / 2);
        const int64_t spare = rng_size(&self.random, 15) - 1;
        const int64_t width = stride + 2 * spare;
        pf_column_blend blend = {.origin = rng_int(&self.random, -1, 1000),
                                 .start = rng_int(&self.random, 0, MOST_OUTPUTS - 1),
                                 .channels = channels,
                                 .shift = self.exact ? EXACT_BITS : FRACTION_BITS};
        blend.stop = rng_int(&self.random, blend.start + 1, MOST_OUTPUTS);
        pf_fetcher upcoming[] = {random_upcoming(&self, MOST_OUTPUTS), {0}};
        blend.upcoming = upcoming;
        weight_rows weights;
        int32_t sources[MOST_OUTPUTS], first_high_pair[MOST_OUTPUTS];
        for (int x = 0; x < MOST_OUTPUTS; x++) {
            fill_weights(&self, &weights, x * stride, stride);
            sources[x] = (int32_t)(blend.origin + 2 * rng_int(&self.random, 0, spare));
        }
        pf_taps taps = {stride, NULL, sources, &weights, first_high_pair, 0, 0};
        if (self.exact)
            clear_some_high_halves(&self, &taps);
        blend.taps = &taps;

        const int64_t samples = width * channels * PF_BAND;
        const int64_t results = (blend.stop - blend.start) * channels * PF_BAND;
        char *columns = memory->input.bytes + arena_place(memory->input, samples * self.column_size,
                                                          PF_CACHE_LINE, &self.random);
        fill_samples(&self, columns, samples, self.column_size);
        blend.columns = columns;
        if (!self.fixed && rng_one_in(&self.random, 3))
            hide_a_nan(&self, &blend, columns, rng_int(&self.random, 0, width - 1));
        const int64_t out =
            arena_place(memory->input, results * self.result_size, PF_CACHE_LINE, &self.random);
        for (int twin = 0; twin < TWINS; twin++) {
            blend.out = memory->outputs[twin].bytes + out;
            self.passes[twin]->blend_columns(&blend);
        }
        compare(&self, memory, out, results, "blend_columns");
    }
}

static void columns_agree(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(ROUNDS); round++) {
        trial self = start_trial("columns", round);
        const int64_t size = self.vertical_first ? self.intermediate_size : self.sample_size;
        const int64_t channels = rng_size(&self.random, 9), width = rng_size(&self.random, 100);
        const int64_t start = rng_size(&self.random, width) - 1 - (self.fixed ? round / 16 % 2 : 0);
        int64_t stop =
            rng_one_in(&self.random, 2) ? width : rng_int(&self.random, start + 1, width);
        stop += self.fixed ? (stop - start) % 2 : 0;
        const int64_t columns =
            arena_place(memory->input, (stop - start) * channels * PF_BAND * self.column_size,
                        PF_CACHE_LINE, &self.random);
        const void *rows[PF_BAND];
        place_rows(&self, memory, rows, PF_BAND, width * channels, size);
        for (int twin = 0; twin < TWINS; twin++)
            self.passes[twin]->to_columns(memory->outputs[twin].bytes + columns, rows, start, stop,
                                          width, channels);
        assert_arenas_equal(memory->outputs, "to_columns", round);
    }
}

static void rows_agree(void **state) {
    const arenas *memory = *state;
    for (int round = 0; round < case_count(ROUNDS); round++) {
        trial self = start_trial("rows", round);
        const int64_t size = self.vertical_first ? self.sample_size : self.intermediate_size;
        const int64_t start = rng_size(&self.random, 40) - 1;
        const int64_t count = rng_size(&self.random, 200);
        char *columns =
            memory->input.bytes + arena_place(memory->input, count * PF_BAND * self.result_size,
                                              PF_CACHE_LINE, &self.random);
        /* Results of every magnitude, so that some saturate. */
        for (int64_t i = 0; self.fixed && i < count * PF_BAND; i++)
            ((int32_t *)columns)[i] =
                (int32_t)(rng_size(&self.random, 1 << 17) * rng_int(&self.random, -1, 1));
        if (!self.fixed)
            fill_samples(&self, columns, count * PF_BAND, self.result_size);

        const int64_t pitch = (start + count) * size;
        const int64_t top =
            arena_place(memory->input, PF_BAND * pitch, size == 2 ? 2 : 1, &self.random);
        for (int twin = 0; twin < TWINS; twin++) {
            void *outputs[PF_BAND];
            for (int row = 0; row < PF_BAND; row++)
                outputs[row] = memory->outputs[twin].bytes + top + row * pitch;
            self.passes[twin]->to_rows(outputs, columns, start, count);
        }
        assert_arenas_equal(memory->outputs, "to_rows", round);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TWIN_TEST(vertical_passes_agree),
        TWIN_TEST(short_sums_agree),
        TWIN_TEST(long_vertical_passes_agree),
        TWIN_TEST(a_sample_rounds_alike_in_any_row),
        TWIN_TEST(horizontal_passes_agree),
        TWIN_TEST(columns_agree),
        TWIN_TEST(rows_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
