/* Sources and sinks of rows, and the limit on memory. */
#include "support/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HEIGHT = 1500, WIDTH = 200, IMAGE_BYTES = HEIGHT * WIDTH * 3, TIGHT = IMAGE_BYTES / 3 };

static tensor photo(int number) {
    rng random = rng_for(__func__, number);
    return tensor_dense_noise(PF_UINT8, SHAPE(HEIGHT, WIDTH, 3), 0, 255, &random);
}

static tensor like(tensor t) {
    return tensor_create(t.buffer.dtype, t.buffer.ndim, t.buffer.shape, MEMORY_DENSE, NULL);
}

TEST(pieces_give_the_bytes_of_the_whole) {
    static const struct {
        const char *text;
        pf_row_order order;
        int passes;
    } cases[] = {
        {"resize(a, width=70)", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"resize(a, width=7, height=40, filter='area')", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"resize(a, width=260)", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"resize(a, width=9, height=4, filter='nearest')", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"resize(resize(a, width=120, filter='cubic') * 0.5, width=50)", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"a[1:] - a[:-1]", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"a[1499:, 5:9]", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"resize(a[::-1], width=30)", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"resize(transpose(a, (1, 0, 2)), width=200)", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"a[::-1] * 2", PF_ROWS_RANDOM, 1},
        {"a - mean(a, axis=1, keepdims=True)", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"a - mean(a)", PF_ROWS_TOP_TO_BOTTOM, 2},
        {"a - sum(a, axis=0)", PF_ROWS_RANDOM, 2},
        {"max(a, axis=(0, 1))", PF_ROWS_TOP_TO_BOTTOM, 1},
        {"sum(a)", PF_ROWS_TOP_TO_BOTTOM, 1},
    };
    const tensor image = photo(0);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        describe_case("%s", cases[i].text);
        const tensor expected =
            evaluate(&cpu_target, calculate(cases[i].text, wrap(&cpu_target, image), NULL));
        for (int manner = 0; manner < 4; manner++) {
            describe_detail("manner %d", manner);
            const pf_row_source source = {
                .order = cases[i].order, .restartable = true, .row_multiple = manner / 2 * 16};
            feed *a = feed_of(image, source);
            const tensor got = like(expected);
            stream_plan(&cpu_target, plan_of(calculate(cases[i].text, a->array, NULL)), got,
                        manner / 2 * 7,
                        &(pf_run_options){.threads = 1 + manner % 2 * 2, .max_memory = 2 * TIGHT});
            require_same_bytes(got, expected);
            assert_int_equal(a->passes, cases[i].passes);
            REQUIRE(a->rows_read <= cases[i].passes * HEIGHT, "rows were read again");
        }
    }
}

TEST(a_long_filter_carries_its_rows_from_piece_to_piece) {
    static const char *const texts[] = {
        "resize(a * 1.5, width=3, height=20)",
        "resize(a[::-1] * 1.5, width=3, height=20)",
        "resize(resize(a * 1.5, width=4, height=21), width=3, height=20, filter='linear')",
    };
    rng random = rng_for(__func__, 0);
    const tensor image = tensor_dense_noise(PF_UINT8, SHAPE(HEIGHT, WIDTH * 2, 3), 0, 255, &random);
    for (int i = 0; i < COUNT_OF(texts); i++) {
        describe_case("%s", texts[i]);
        const tensor expected =
            evaluate(&cpu_target, calculate(texts[i], wrap(&cpu_target, image), NULL));
        for (int extra = 0; extra < 3; extra++) {
            feed *a = feed_of(image, (pf_row_source){.restartable = true});
            const tensor got = like(expected);
            run_tightly(&cpu_target, plan_of(calculate(texts[i], a->array, NULL)), got, true, 0,
                        (pf_run_options){.threads = 1 + extra, .max_memory = extra * TIGHT});
            require_same_bytes(got, expected);
        }
    }
}

TEST(what_cannot_stream_is_held_or_refused_before_reading) {
    static const struct {
        const char *text;
        pf_row_order order;
    } cases[] = {
        {"a[::-1]", PF_ROWS_TOP_TO_BOTTOM},     {"transpose(a, (1, 0, 2))", PF_ROWS_RANDOM},
        {"a - mean(a)", PF_ROWS_TOP_TO_BOTTOM}, {"a + a[::-1]", PF_ROWS_TOP_TO_BOTTOM},
        {"resize(a, width=20)", PF_ROWS_WHOLE},
    };
    const tensor image = photo(1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        describe_case("%s", cases[i].text);
        const tensor expected =
            evaluate(&cpu_target, calculate(cases[i].text, wrap(&cpu_target, image), NULL));
        feed *a = feed_of(image, (pf_row_source){.order = cases[i].order});
        const pf_plan *plan = plan_of(calculate(cases[i].text, a->array, NULL));
        const tensor got = like(expected);
        pf_run_options options = {.max_memory = 300 << 10};
        assert_int_equal(try_stream_plan(&cpu_target, plan, got, 0, &options), PF_ERROR_LIMIT);
        assert_non_null(strstr(last_error.message, "limit is 300K"));
        assert_int_equal(a->calls, 0);
        options.max_memory = memory_asked();
        assert_in_range(options.max_memory, IMAGE_BYTES, IMAGE_BYTES * 4 / 3);
        stream_plan(&cpu_target, plan, got, 0, &options);
        require_same_bytes(got, expected);
        assert_int_equal(a->rows_read, HEIGHT);
    }
}

static pf_status never_called(void *user, int64_t first_row, const pf_buffer *rows,
                              pf_error *error) {
    (void)user, (void)first_row, (void)rows, (void)error;
    return PF_ERROR_IO;
}

static pf_status check_shrink(int64_t height, int64_t width, const char *text, size_t own_bytes,
                              size_t max_memory, size_t *bytes) {
    const pf_row_source source = {.dtype = PF_UINT8,
                                  .ndim = 3,
                                  .shape = {height, width, 4},
                                  .own_bytes = own_bytes,
                                  .read = never_called};
    pf_array *result = calculate(text, keep(pf_wrap_rows(&source, &last_error)), NULL);
    const pf_run_options options =
        target_options(&cpu_target, &(pf_run_options){.threads = 4, .max_memory = max_memory});
    return pf_plan_stream_check(plan_of(result), &(pf_row_sink){.write = never_called}, &options,
                                bytes, &last_error);
}

TEST(memory_follows_the_width) {
    size_t low, tall, more;
    REQUIRE_OK(check_shrink(30000, 30000, "resize(a, width=200)", 0, 200000000, NULL));
    REQUIRE_OK(check_shrink(10000, 8000, "a * 2", 0, 0, &low));
    REQUIRE_OK(check_shrink(1000000, 8000, "a * 2", 0, 0, &tall));
    assert_int_equal(tall, low);
    REQUIRE_OK(check_shrink(10000, 8000, "a * 2", 12345, 0, &more));
    assert_int_equal(more, low + 12345);
    /* The rows are short here, and the weights are not. */
    assert_int_equal(check_shrink(400000, 1, "resize(a, width=1, height=200000)", 0, 8 << 20, NULL),
                     PF_ERROR_LIMIT);
}

TEST(the_least_memory_is_just_enough) {
    static const char *const texts[] = {"resize(a, width=200)", "a - mean(a)", "a[::-1] * 2"};
    const pf_row_source source = {
        .dtype = PF_UINT8, .ndim = 3, .shape = {900, 700, 4}, .read = never_called};
    const pf_row_sink sink = {.write = never_called, .own_bytes = 333};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        describe_case("%s", texts[i]);
        const pf_plan *plan =
            plan_of(calculate(texts[i], keep(pf_wrap_rows(&source, &last_error)), NULL));
        pf_run_options options = target_options(&cpu_target, &(pf_run_options){.max_memory = 1});
        size_t least;
        REQUIRE_OK(pf_plan_stream_least(plan, &sink, &options, &least, &last_error));
        options.max_memory = least;
        REQUIRE_OK(pf_plan_stream_check(plan, &sink, &options, NULL, &last_error));
        options.max_memory = least - 1;
        assert_int_equal(pf_plan_stream_check(plan, &sink, &options, NULL, NULL), PF_ERROR_LIMIT);
    }
}

TEST(float_sums_keep_their_bound_over_many_pieces) {
    tensor values = tensor_create(PF_FLOAT32, SHAPE(40000, 3), MEMORY_DENSE, NULL);
    tensor_fill(values, 0.1);
    const feed *a = feed_of(values, (pf_row_source){0});
    const tensor got = tensor_create(PF_FLOAT32, SHAPE(3), MEMORY_DENSE, NULL);
    run_tightly(&cpu_target, plan_of(calculate("sum(a, axis=0)", a->array, NULL)), got, false, 0,
                (pf_run_options){0});
    REQUIRE(a->calls > 10000, "there were few pieces");
    const double sum = 40000.0 * 0.1F;
    require_close(got, VALUES(sum, sum, sum), 1e-6);
}

TEST(an_output_may_overlap_an_input) {
    static const char *const texts[] = {"uint8(255 - a)", "uint8(a - mean(a) + 128)"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        describe_case("%s", texts[i]);
        const tensor image = photo(2);
        pf_array *result = calculate(texts[i], wrap(&cpu_target, image), NULL);
        const tensor expected = evaluate(&cpu_target, result);
        run_plan(&cpu_target, plan_of(result), image, &(pf_run_options){.max_memory = TIGHT});
        require_same_bytes(image, expected);
    }
    const tensor image = photo(3);
    pf_array *flipped = flip(wrap(&cpu_target, image), 0);
    const pf_run_options options =
        target_options(&cpu_target, &(pf_run_options){.max_memory = TIGHT});
    assert_int_equal(pf_plan_run(plan_of(flipped), &image.buffer, &options, &last_error),
                     PF_ERROR_LIMIT);
    require_same_bytes(image, photo(3));
}

static void count_release(void *user) {
    ++*(int *)user;
}

TEST(failures_end_the_run_and_name_their_cause) {
    const tensor image = photo(4), got = like(image);
    for (int threads = 1; threads <= 3; threads += 2) {
        feed *a = feed_of(image, (pf_row_source){0});
        a->failing_row = HEIGHT / 2;
        const pf_plan *plan = plan_of(a->array);
        const pf_run_options options = {.threads = threads, .max_memory = TIGHT};
        assert_int_equal(try_stream_plan(&cpu_target, plan, got, 0, &options), PF_ERROR_IO);
        REQUIRE_ERROR(PF_ERROR_IO, "gave out");
        REQUIRE(a->rows_read < HEIGHT, "the run went on");
        REQUIRE_REFUSED(try_stream_plan(&cpu_target, plan, got, 0, &options), "not restartable");
    }
    const pf_plan *plan = plan_of(wrap(&cpu_target, image));
    const pf_row_sink sink = {.write = never_called};
    assert_int_equal(pf_plan_stream(plan, &sink, NULL, &last_error), PF_ERROR_IO);
    REQUIRE_ERROR(PF_ERROR_IO, "sink failed at row 0");
    REQUIRE_REFUSED(pf_plan_stream(plan, NULL, NULL, &last_error), "NULL");
    const pf_run_options rectangle = {.origin = (int64_t[]){0, 0, 0}};
    REQUIRE_REFUSED(pf_plan_stream(plan, &sink, &rectangle, &last_error), "origin");

    int releases = 0;
    pf_row_source source = {
        .dtype = PF_UINT8, .shape = {5}, .user = &releases, .release = count_release};
    REQUIRE_NULL(pf_wrap_rows(&source, &last_error), "`read`");
    source.read = never_called;
    REQUIRE_NULL(pf_wrap_rows(&source, &last_error), "1 dimension");
    source.ndim = 1;
    source.row_multiple = -1;
    REQUIRE_NULL(pf_wrap_rows(&source, &last_error), "row_multiple");
    source.row_multiple = 0;
    pf_array_release(pf_wrap_rows(&source, &last_error));
    assert_int_equal(releases, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(pieces_give_the_bytes_of_the_whole),
        ENTRY(a_long_filter_carries_its_rows_from_piece_to_piece),
        ENTRY(what_cannot_stream_is_held_or_refused_before_reading),
        ENTRY(memory_follows_the_width),
        ENTRY(the_least_memory_is_just_enough),
        ENTRY(float_sums_keep_their_bound_over_many_pieces),
        ENTRY(an_output_may_overlap_an_input),
        ENTRY(failures_end_the_run_and_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
