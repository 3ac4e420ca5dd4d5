/* How the blocks of kernels/resample.cl share a job's rectangle, and what each keeps in shared
 * memory. */
#ifndef PF_GPU_PARTITION_H
#define PF_GPU_PARTITION_H

#include "gpu/records.h"
#include "gpu/schedule.h"
#include "gpu/tiling.h"

typedef struct pf_gpu_partition {
    bool fits; /* else the tiling's manner does not suit the job, and the rest is void */
    pf_gpu_grouping band_shape, group_shape;
    pf_gpu_records bands, groups;
    pf_gpu_schedule rows; /* in place of the bands, unless the manner is banded */
    int32_t held;         /* source pixels in a tile */
    bool chunked, staged;
    int64_t block_rows, block_groups;
    int64_t row_record_room, result_pitch, shared_bytes;
    int64_t across, down, images;
    /* See kernels/resample_parts.cl. */
    int64_t part_width, part_height, layers_x, layers_y, layer_size, scratch_bytes;
} pf_gpu_partition;

/* The kernel has its threads and min_blocks. */
pf_status pf_gpu_partition_job(const pf_gpu_kernel *kernel, const pf_gpu_tiling *tiling,
                               pf_gpu_partition *partition, pf_error *error);

#endif
