/* pixfuse: resize and compute on images, on a GPU or a CPU.
 *
 * Resizing one buffer into another is one call, pf_resize_buffer(). For more, wrap buffers as lazy
 * arrays (array.h, resize.h, expression.h) and evaluate the result (plan.h).
 *
 * Rules that hold for every function:
 *  - Any thread may call it. Arrays and plans are immutable and may be shared.
 *  - It never prints, exits or aborts. A failure fills the pf_error, which may be NULL.
 *  - An options pointer may be NULL, and a zero field is that field's default.
 *  - Set an options struct's `struct_size` to its sizeof, so that later releases can add fields.
 *    Zero means the fields of the first release. */
#ifndef PIXFUSE_PIXFUSE_H
#define PIXFUSE_PIXFUSE_H

#include "array.h"
#include "base.h"
#include "batch.h"
#include "buffer.h"
#include "device.h"
#include "expression.h"
#include "fence.h"
#include "gray.h"
#include "grid.h"
#include "nodata.h"
#include "plan.h"
#include "relief.h"
#include "resize.h"
#include "stream.h"
#include "terrain.h"
#include "tune.h"
#include "warp.h"

#endif
