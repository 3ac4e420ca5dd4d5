/* Regions of arrays in memory, and moving them between layouts and devices. */
#ifndef PF_PLAN_TRANSFER_H
#define PF_PLAN_TRANSFER_H

#include "plan/device.h"

/* A region of an array, addressed by the array's own coordinates. */
typedef struct pf_block {
    pf_access access;
    int ndim;
    pf_region region;
} pf_block;

/* `buffer`, as the part of an array that begins at `origin`, or at 0 if that is NULL. */
pf_block pf_block_of(const pf_buffer *buffer, const int64_t *origin);

/* Lays the block's region out with no gaps, keeping the order and direction of its axes, and any
 * repetition. Its memory is NULL, and is to be `*bytes` long. */
pf_block pf_block_packed(const pf_block *block, size_t *bytes);

/* Rows on a GPU start on whole vectors, so that one kernel serves them all. Short rows are left
 * without gaps. */
enum { PF_PITCH_ALIGNMENT = 16, PF_LEAST_PITCHED_BYTES = 256 };
int64_t pf_row_pitch(int64_t bytes);

/* Like pf_block_packed(), with that pitch along one axis. */
pf_block pf_block_pitched(const pf_block *block, int pitched_axis, size_t *bytes);

/* The size of the packed block. */
double pf_block_bytes(const pf_block *block);

/* The offset of the block's lowest byte, and how many there are up to its highest. */
int64_t pf_block_range(const pf_block *block, size_t *bytes);

/* The block with just one of each repeated element. */
pf_block pf_block_distinct(const pf_block *block);

/* Whether the two have the same extents, and the same strides wherever those matter. */
bool pf_blocks_alike(const pf_block *a, const pf_block *b);

/* Copies the region of `to`, within one device. */
pf_status pf_block_copy(const pf_engine *engine, const pf_block *to, const pf_block *from,
                        const pf_run_options *options, pf_error *error);

/* Between the host and a packed block on the device, which holds all of the host's region. */
pf_status pf_block_upload(const pf_engine *engine, const pf_block *packed, const pf_block *host,
                          const pf_run_options *options, pf_error *error);
pf_status pf_block_download(const pf_engine *engine, const pf_block *host, const pf_block *packed,
                            const pf_run_options *options, pf_error *error);

#endif
