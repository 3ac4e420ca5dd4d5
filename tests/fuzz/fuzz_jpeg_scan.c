/* A JPEG that the check lets through to a GPU is one in whose pixels libjpeg finds nothing wrong.
 */
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>

#include "io/jpeg_scan.h"

#include <jerror.h>

static jmp_buf escape;

static void on_error(j_common_ptr common) {
    if (common->client_data)
        abort();
    longjmp(escape, 1);
}

static void on_message(j_common_ptr common, int level) {
    if (level < 0 && common->client_data && common->err->msg_code != JWRN_EXTRANEOUS_DATA)
        abort();
}

static void check(j_decompress_ptr in, const uint8_t *data, size_t size) {
    jpeg_mem_src(in, data, size);
    jpeg_read_header(in, TRUE);
    if (in->data_precision != 8 || !pf_jpeg_is_plain(in) ||
        !pf_jpeg_scan_size(in, in->src->next_input_byte, in->src->bytes_in_buffer))
        return;
    in->client_data = in; /* from here on, a complaint is a finding */
    jpeg_read_coefficients(in);
    jpeg_finish_decompress(in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct jpeg_error_mgr errors;
    static struct jpeg_decompress_struct in;
    in = (struct jpeg_decompress_struct){.err = jpeg_std_error(&errors)};
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    jpeg_create_decompress(&in);
    if (setjmp(escape) == 0)
        check(&in, data, size);
    jpeg_destroy_decompress(&in);
    return 0;
}
