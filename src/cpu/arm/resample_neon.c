/* The resampler's arithmetic and transposes, compiled for NEON. */
#include "cpu/simd/column_blends.h"
#include "cpu/simd/row_blends.h"
#include "cpu/simd/transposes.h"

void pf_init_resample_neon(pf_kernels *kernels) {
    install_row_blends(kernels);
    install_column_blends(kernels);
    install_transposes(kernels);
}
