/* What programs need with NEON. Every aarch64 has it, so their plain loops are vectors already. */
#include "cpu/simd/conversions.h"
#include "cpu/simd/curves.h"
#include "cpu/simd/moves.h"

void pf_init_blocks_neon(pf_kernels *kernels) {
    install_conversions(kernels);
    install_curves(kernels);
    install_moves(kernels);
}
