/* pf_file_read_many(), with the stand-in for a GPU's codec. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <pixfuse/io.h>

enum { COUNT = 60, HEIGHT = 24, LEAST_WIDTH = 20 };

/* Of widths that include those which the stand-in declines and fails at. */
static pf_file_input inputs[COUNT];

static pf_file_input encode(int width, int channels, pf_format format) {
    static uint8_t samples[HEIGHT * (LEAST_WIDTH + COUNT) * 3];
    for (size_t i = 0; i < sizeof samples; i++)
        samples[i] = (uint8_t)(i * i / 7 + width);
    const pf_buffer buffer = pf_buffer_image(samples, PF_UINT8, width, HEIGHT, channels, 0);
    pf_array *image = pf_wrap(&buffer, NULL);
    char *bytes;
    size_t size;
    const pf_write_options options = {.stream = open_memstream(&bytes, &size), .format = format};
    assert_int_equal(pf_file_write(image, NULL, &options, NULL, NULL), PF_OK);
    assert_int_equal(fclose(options.stream), 0);
    pf_array_release(image);
    return (pf_file_input){.bytes = bytes, .byte_count = size};
}

/* Takes over the bytes, and puts EXIF with orientation 6 after their start. */
static pf_file_input turned_a_quarter(pf_file_input jpeg) {
    static const char exif[] = "\xff\xd8\xff\xe1\0\42Exif\0\0MM\0*\0\0\0\10"
                               "\0\1\1\22\0\3\0\0\0\1\0\6\0\0\0\0\0";
    char *bytes = malloc(sizeof exif + jpeg.byte_count);
    assert_non_null(bytes);
    memcpy(bytes, exif, sizeof exif);
    memcpy(bytes + sizeof exif, (const char *)jpeg.bytes + 2, jpeg.byte_count - 2);
    free((void *)jpeg.bytes);
    return (pf_file_input){.bytes = bytes, .byte_count = sizeof exif + jpeg.byte_count - 2};
}

static bool is_turned(int index) {
    return index % 7 == 0;
}

static int make_inputs(void **state) {
    (void)state;
    for (int i = 0; i < COUNT; i++) {
        const pf_format format = i % 7 == 3 ? PF_FORMAT_PNG : PF_FORMAT_JPEG;
        inputs[i] = encode(LEAST_WIDTH + i, i % 5 == 1 ? 1 : 3, format);
        if (is_turned(i))
            inputs[i] = turned_a_quarter(inputs[i]);
    }
    return 0;
}

static int free_inputs(void **state) {
    (void)state;
    for (int i = 0; i < COUNT; i++)
        free((void *)inputs[i].bytes);
    return 0;
}

static void require_as_alone(const pf_file_input *input, int orientation, const pf_buffer *got) {
    const pf_open_options options = {.bytes = input->bytes, .byte_count = input->byte_count};
    pf_file *file = pf_file_open(NULL, &options, NULL);
    pf_array *upright = pf_file_read(file, NULL), *image = pf_orient(upright, orientation, NULL);
    const size_t size = got->shape[0] * got->strides[0];
    pf_buffer expected = *got;
    expected.data = malloc(size);
    assert_int_equal(pf_eval(image, &expected, NULL, NULL), PF_OK);
    assert_memory_equal(got->data, expected.data, size);
    free(expected.data);
    pf_array_release(image);
    pf_array_release(upright);
    pf_file_close(file);
}

static void each_picture_is_as_its_file_alone_gives_it(void **state) {
    (void)state;
    for (int threads = 1; threads <= 8; threads += 7) {
        const bool upright = threads > 1;
        pf_picture pictures[COUNT];
        assert_int_equal(pf_file_read_many(inputs, COUNT, &(pf_open_options){.threads = threads},
                                           upright, pictures, NULL, NULL),
                         PF_OK);
        for (int i = 0; i < COUNT; i++) {
            const pf_buffer *pixels = &pictures[i].pixels;
            assert_int_equal(pixels->shape[upright && is_turned(i)], HEIGHT);
            require_as_alone(&inputs[i], !upright && is_turned(i) ? 8 : 1, pixels);
            pf_memory_free(pixels->device, pixels->data);
        }
    }
}

static void the_first_failure_is_reported_and_leaves_no_pictures(void **state) {
    (void)state;
    pf_file_input spoilt[COUNT];
    memcpy(spoilt, inputs, sizeof spoilt);
    spoilt[30].byte_count -= 40;
    spoilt[50] = (pf_file_input){.path = "no such file"};
    pf_picture pictures[COUNT];
    size_t failed;
    pf_error error;
    assert_int_equal(pf_file_read_many(spoilt, COUNT, NULL, true, pictures, &failed, &error),
                     PF_ERROR_FORMAT);
    assert_int_equal(failed, 30);
    assert_string_equal(error.message, "the file is truncated");
    for (int i = 0; i < COUNT; i++)
        assert_null(pictures[i].pixels.data);

    const pf_open_options limited = {.max_pixels = (int64_t)HEIGHT * (LEAST_WIDTH + 4)};
    assert_int_equal(pf_file_read_many(inputs, COUNT, &limited, true, pictures, &failed, NULL),
                     PF_ERROR_LIMIT);
    assert_int_equal(failed, 5);
    assert_int_equal(pf_file_read_many(NULL, 1, NULL, true, pictures, &failed, NULL),
                     PF_ERROR_ARGUMENT);
    assert_true(failed == SIZE_MAX);
}

static void a_match_is_decoded_by_libjpeg(void **state) {
    (void)state;
    const pf_open_options options = {.bytes = inputs[2].bytes,
                                     .byte_count = inputs[2].byte_count,
                                     .device = {PF_BACKEND_CPU, 0}};
    for (int matches = 0; matches <= 1; matches++) {
        const pf_resize_options resize = {
            .struct_size = sizeof resize, .width = 9, .match = matches ? PF_MATCH_PILLOW : 0};
        pf_file *file = pf_file_open(NULL, &options, NULL);
        pf_array *small = pf_file_resize(file, &resize, PF_FORMAT_PNG, NULL);
        assert_non_null(small);
        assert_int_equal(pf_file_describe(file)->device.backend,
                         matches ? PF_BACKEND_AUTO : PF_BACKEND_CPU);
        pf_array_release(small);
        pf_file_close(file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_picture_is_as_its_file_alone_gives_it),
        cmocka_unit_test(the_first_failure_is_reported_and_leaves_no_pictures),
        cmocka_unit_test(a_match_is_decoded_by_libjpeg),
    };
    return cmocka_run_group_tests(tests, make_inputs, free_inputs);
}
