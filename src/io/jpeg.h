/* What the GPU codec needs of jpeg.c, which reads and writes all headers and metadata. */
#ifndef PF_IO_JPEG_H
#define PF_IO_JPEG_H

#include "io/format.h"

/* These two are pf_jpeg_is_plain() and pf_jpeg_scan_size(), for a reader that has read its header
 * and no row. The bytes and both sizes are from the start of the file. */
bool pf_jpeg_suits_gpu(const pf_reader *reader);
size_t pf_jpeg_checked_size(const pf_reader *reader, const unsigned char *bytes, size_t size);

bool pf_jpeg_halves_chroma(int quality);

/* In place of the encoder's write_header(), write_rows() and finish(): writes the writer's
 * metadata, and then the picture that another encoder has coded. */
pf_status pf_jpeg_write_coded(pf_writer *writer, const unsigned char *coded, size_t size,
                              pf_error *error);

#endif
