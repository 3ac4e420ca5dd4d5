/* The conversions, curves and moves that programs need, compiled for AVX2. */
#include "cpu/simd/conversions.h"
#include "cpu/simd/curves.h"
#include "cpu/simd/moves.h"

void pf_init_blocks_avx2(pf_kernels *kernels) {
    install_conversions(kernels);
    install_curves(kernels);
    install_moves(kernels);
}
