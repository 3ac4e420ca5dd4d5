/* The resampler's arithmetic, compiled for AVX2. */
#include "cpu/simd/column_blends.h"
#include "cpu/simd/row_blends.h"

void pf_init_blends_avx2(pf_kernels *kernels) {
    install_row_blends(kernels);
    install_column_blends(kernels);
}
