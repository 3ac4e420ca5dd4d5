/* Which JPEGs a GPU may decode. nvJPEG reports no damage: it makes up the pixels of a file that is
 * cut short. So the Huffman codes are walked here, without their values, which takes a fraction of
 * libjpeg's quickest decoding. Anything irregular is left to libjpeg, whose verdict counts. */
#ifndef PF_IO_JPEG_SCAN_H
#define PF_IO_JPEG_SCAN_H

#include <stdbool.h>
#include <stdio.h>

#include <jpeglib.h>

/* After jpeg_read_header(): whether it is 8-bit grey or YCbCr in one sequential scan of Huffman
 * codes, with chroma at most halved. */
bool pf_jpeg_is_plain(const struct jpeg_decompress_struct *in);

/* Of a plain JPEG, from the `size` bytes that follow its header: how many lead up to the end of the
 * picture, with that marker. 0 unless they hold exactly the picture's blocks. */
size_t pf_jpeg_scan_size(const struct jpeg_decompress_struct *in, const unsigned char *bytes,
                         size_t size);

#endif
