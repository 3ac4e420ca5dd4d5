/* A warp's samplers, compiled for NEON. Its other loops are in vectors already. */
#include "cpu/simd/deep_samplers.h"

void pf_init_warp_neon(pf_kernels *kernels) {
    install_samplers(&kernels->warp);
    install_deep_samplers(&kernels->warp);
}
