#include "cpu/recipe.h"

#include "core/status.h"
#include "cpu/tiles.h"
#include "resample/filters.h"

#include <math.h>

enum {
    /* Fraction bits of the int16 between the passes, which then holds -512 to 512 levels. Each
     * one less leaves one more for the second pass's weights, which a long filter needs. */
    MOST_INTERMEDIATE_BITS = 6,
    LEAST_INTERMEDIATE_BITS = 2,
    /* Short sums round once a tap. So few roundings stay under an eighth of a level. */
    MOST_SHORT_TAPS = 8,
    /* Up to here a float32 sum rounds at most 64 times in a row (see PF_TAPS_PER_SUM), each time by
     * 2^-25 of the range at most: an eighth of a level of uint16. */
    MOST_FLOAT32_TAPS = 1024,
    /* The columns under a longer horizontal filter would take megabytes for each channel. */
    MOST_TRANSPOSED_TAPS = 1 << 13,
    /* Going vertically first keeps all the loaded samples under one output pixel. */
    MOST_SAMPLES_KEPT = 1 << 18,
    /* But plain bytes are copied only if they are not dense, and the order is much the faster. */
    MOST_PLAIN_BYTES_KEPT = 1 << 24,
};

_Static_assert(MOST_TRANSPOSED_TAPS >= MOST_FLOAT32_TAPS, "no row kernel is for float32");

/* Levels by which fixed point may be off before its last rounding, which adds half a level. */
static const double FIXED_ERROR_LIMIT = 0.45;

/* Transposing a sample, there or back, takes about as long as this many taps. */
static const double TRANSPOSE_TAPS = 2.5;
static const double TAP_NANOSECONDS[PF_PRECISION_COUNT] = {0.016, 0.03, 0.06, 0.028};

/* The work of the whole image, in taps. */
static double order_cost(const pf_stage *stage, pf_order order) {
    const pf_axis *x = &stage->horizontal->axis;
    const pf_axis *y = &stage->vertical->axis;
    const double width = (double)x->size;
    const double height = (double)y->size;
    const double source_width = x->stop - x->start;
    const double source_height = fmin(y->stop - y->start, height * stage->vertical->taps);
    const double row_cost =
        width * stage->horizontal->taps + (width + source_width) * TRANSPOSE_TAPS;

    /* The horizontal pass takes as long for a few rows as for a band. */
    const double band = stage->horizontal->taps <= MOST_TRANSPOSED_TAPS ? PF_BAND : 1;
    if (order == PF_VERTICAL_FIRST)
        return height * source_width * stage->vertical->taps + fmax(height, band) * row_cost;
    return fmax(source_height, band) * row_cost + height * width * stage->vertical->taps;
}

static bool may_be_fixed(const pf_stage *stage) {
    return stage->horizontal->taps <= MOST_TRANSPOSED_TAPS &&
           stage->load.result_dtype == PF_UINT8 && stage->rounded_dtype == PF_UINT8;
}

static pf_order choose_order(const pf_stage *stage) {
    const double kept =
        (double)stage->vertical->taps * stage->horizontal->taps * (double)stage->channels;
    const bool plain = may_be_fixed(stage) && pf_program_is_plain(&stage->load, PF_CODE_LOAD) &&
                       stage->vertical->taps <= MOST_TRANSPOSED_TAPS;
    if (kept > (plain ? MOST_PLAIN_BYTES_KEPT : MOST_SAMPLES_KEPT) &&
        stage->vertical->taps > PF_BAND)
        return PF_HORIZONTAL_FIRST;
    return order_cost(stage, PF_VERTICAL_FIRST) <= order_cost(stage, PF_HORIZONTAL_FIRST)
               ? PF_VERTICAL_FIRST
               : PF_HORIZONTAL_FIRST;
}

/* The largest magnitude of a sum of samples from 0 to 255 under weights that sum to 1, and whose
 * magnitudes sum to `gain`. The slack covers the rounding of the weights and of the sum. */
static double largest_sum(double gain) {
    return 255 * (gain + 1) / 2 + 4;
}

/* The most fraction bits with which every weight fits an int16, and every sum an int32. */
static int fraction_bits(const pf_weights *weights, double sum) {
    int bits = 22;
    while (ldexp(weights->peak, bits) > INT16_MAX - 1 || ldexp(sum, bits) > INT32_MAX)
        bits--;
    return bits;
}

/* Leaves `recipe` as it is unless fixed point provably keeps the bound. */
static pf_status try_fixed_point(pf_recipe *recipe, const pf_stage *stage, int intermediate_bits,
                                 bool short_sums, pf_error *error) {
    const bool vertical_first = recipe->order == PF_VERTICAL_FIRST;
    const pf_weights *first = vertical_first ? stage->vertical : stage->horizontal;
    const pf_weights *second = vertical_first ? stage->horizontal : stage->vertical;
    const double result = ldexp(largest_sum(first->gain * second->gain), intermediate_bits);
    if (ldexp(largest_sum(first->gain), intermediate_bits) > INT16_MAX || second->gain > 3 ||
        (short_sums && result + (1 << intermediate_bits) > INT16_MAX))
        return PF_OK;

    const int first_bits = fraction_bits(first, largest_sum(first->gain));
    const int second_bits =
        (int)pf_min(fraction_bits(second, result), short_sums ? PF_SHORT_SHIFT : INT32_MAX);
    const int first_shift = first_bits - intermediate_bits;
    const int second_shift = second_bits + intermediate_bits - (short_sums ? PF_SHORT_SHIFT : 0);
    const pf_taps *first_taps;
    const pf_taps *second_taps;
    PF_TRY(pf_taps_get(first, PF_PRECISION_FIXED, first_bits, !vertical_first, &first_taps, error));
    PF_TRY(
        pf_taps_get(second, PF_PRECISION_FIXED, second_bits, vertical_first, &second_taps, error));

    /* The errors of a row of weights sum to 0, so they act on half of the samples' range. */
    const double first_error = first_taps->error * 255 / 2 + ldexp(0.5, -intermediate_bits);
    const double total_error = first_error * (second->gain + second_taps->error) +
                               second_taps->error * 255 * first->gain / 2 +
                               (short_sums ? ldexp(0.5 * second->taps, -second_shift) : 0);
    if (total_error > FIXED_ERROR_LIMIT)
        return PF_OK;

    recipe->precision = PF_PRECISION_FIXED;
    recipe->short_sums = short_sums;
    recipe->paired = true;
    recipe->vertical = vertical_first ? first_taps : second_taps;
    recipe->horizontal = vertical_first ? second_taps : first_taps;
    recipe->vertical_shift = vertical_first ? first_shift : second_shift;
    recipe->horizontal_shift = vertical_first ? second_shift : first_shift;
    return PF_OK;
}

static pf_status choose_exact(pf_recipe *recipe, const pf_stage *stage, pf_error *error) {
    *recipe = (pf_recipe){
        .precision = PF_PRECISION_EXACT,
        .order = stage->passes == PF_PASSES_EXACT_VERTICAL_FIRST ? PF_VERTICAL_FIRST
                                                                 : PF_HORIZONTAL_FIRST,
        .paired = stage->horizontal->taps <= MOST_TRANSPOSED_TAPS,
        .vertical_shift = PF_PILLOW_BITS,
        .horizontal_shift = PF_PILLOW_BITS,
    };
    PF_TRY(pf_taps_get(stage->vertical, recipe->precision, PF_PILLOW_BITS, false, &recipe->vertical,
                       error));
    return pf_taps_get(stage->horizontal, recipe->precision, PF_PILLOW_BITS, recipe->paired,
                       &recipe->horizontal, error);
}

static pf_status choose_cheapest(pf_recipe *recipe, const pf_stage *stage, pf_error *error) {
    const bool long_sums =
        pf_max(stage->vertical->taps, stage->horizontal->taps) > MOST_FLOAT32_TAPS;
    *recipe = (pf_recipe){
        .precision = stage->filtered_dtype == PF_FLOAT64 || long_sums ? PF_PRECISION_FLOAT64
                                                                      : PF_PRECISION_FLOAT32,
        .order = choose_order(stage),
    };
    if (may_be_fixed(stage) && recipe->order == PF_HORIZONTAL_FIRST &&
        stage->vertical->taps <= MOST_SHORT_TAPS)
        PF_TRY(try_fixed_point(recipe, stage, MOST_INTERMEDIATE_BITS, true, error));
    if (may_be_fixed(stage))
        for (int bits = MOST_INTERMEDIATE_BITS;
             bits >= LEAST_INTERMEDIATE_BITS && recipe->precision != PF_PRECISION_FIXED; bits--)
            PF_TRY(try_fixed_point(recipe, stage, bits, false, error));
    if (recipe->precision != PF_PRECISION_FIXED) {
        PF_TRY(pf_taps_get(stage->vertical, recipe->precision, 0, false, &recipe->vertical, error));
        PF_TRY(pf_taps_get(stage->horizontal, recipe->precision, 0,
                           stage->horizontal->taps <= MOST_TRANSPOSED_TAPS, &recipe->horizontal,
                           error));
    }
    return PF_OK;
}

pf_status pf_recipe_choose(pf_recipe *recipe, const pf_stage *stage, pf_error *error) {
    static const pf_dtype sample_dtypes[PF_PRECISION_COUNT] = {PF_UINT8, PF_FLOAT32, PF_FLOAT64,
                                                               PF_UINT8};
    const bool exact = stage->passes != PF_PASSES_FREE;
    PF_TRY(exact ? choose_exact(recipe, stage, error) : choose_cheapest(recipe, stage, error));
    if (stage->horizontal->taps > MOST_TRANSPOSED_TAPS)
        recipe->blend_row = exact ? pf_blend_exact_row : pf_blend_float64_row;
    recipe->sample_dtype = sample_dtypes[recipe->precision];
    recipe->intermediate_size = exact ? 1 : pf_weight_size(recipe->precision);
    recipe->column_size = recipe->paired ? 2 : recipe->intermediate_size;
    recipe->result_size = recipe->paired ? 4 : recipe->intermediate_size;
    recipe->nanoseconds = TAP_NANOSECONDS[recipe->precision] * order_cost(stage, recipe->order) /
                          (double)(stage->horizontal->axis.size * stage->vertical->axis.size);
    return PF_OK;
}
