/* An axis as kernels/resample_streamed.cl walks it. Sources pass once, in order. Each is added to
 * the few outputs that are open, and may close the oldest of them. Since it closes one at most, an
 * output may stay open past its last tap, and even past the end of the source. */
#ifndef PF_GPU_SCHEDULE_H
#define PF_GPU_SCHEDULE_H

#include "gpu/kernel.h"

typedef struct pf_gpu_schedule {
    int open;      /* the most outputs at once, rounded up to an even number */
    int64_t reach; /* the most sources for which one is open */
    /* How far the opening and the closing of output i may be from i times the ratio. */
    double earliest, latest;
} pf_gpu_schedule;

pf_status pf_gpu_measure_schedule(const pf_weights *weights, pf_gpu_schedule *schedule,
                                  pf_error *error);

/* Bounds on the sources that `outputs` neighbours are open for, and the reverse. */
int64_t pf_gpu_sources_of(const pf_weights *weights, const pf_gpu_schedule *schedule,
                          int64_t outputs);
int64_t pf_gpu_outputs_within(const pf_weights *weights, const pf_gpu_schedule *schedule,
                              int64_t sources);

/* Two ints for each output: the source that opens it, and the one after that which closes it. */
extern const pf_gpu_table pf_gpu_spans;

/* The rest have an entry for each source from the first output's first. */

/* Two ints: the oldest open output, and the one after the newest. */
extern const pf_gpu_table pf_gpu_reach;

/* The parameters are `open` and the size of a weight. A record has the weights of so many outputs
 * from the oldest on. Two ints follow: the output that it closes or -1, and the oldest after that.
 */
extern const pf_gpu_table pf_gpu_row_records;

int64_t pf_gpu_row_record_bytes(int open, int size);

#endif
