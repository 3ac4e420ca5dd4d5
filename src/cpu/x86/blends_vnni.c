/* The resampler's integer arithmetic, where AVX-512 multiplies and adds in one instruction. */
#include "cpu/simd/column_blends.h"
#include "cpu/simd/row_blends.h"

void pf_init_blends_vnni(pf_kernels *kernels) {
    install_integer_row_blends(kernels);
    install_integer_column_blends(kernels);
}
