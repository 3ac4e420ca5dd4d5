/* The resampler's arithmetic, compiled for AVX-512. */
#include "cpu/simd/column_blends.h"
#include "cpu/simd/row_blends.h"

void pf_init_blends_avx512(pf_kernels *kernels) {
    install_row_blends(kernels);
    install_column_blends(kernels);
}
