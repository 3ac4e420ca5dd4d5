/* What a warp means: tests/reference/warp_reference.py in C. It shares no code with the library. */
#ifndef TESTS_SUPPORT_WARP_REFERENCE_H
#define TESTS_SUPPORT_WARP_REFERENCE_H

#include "reference.h"

/* Checks a result against the bounds of a resize, at some position within 2^-12 pixel. The image is
 * (H, W) or (H, W, C), and its centre is in front. The options have a 3x3 matrix, both sides, and
 * no background or one number for each channel. `got` is the part of the output from `origin`, a
 * row and a column, or all of it for NULL. */
void require_warp(tensor got, tensor image, const pf_warp_options *options, const int64_t *origin);

#endif
