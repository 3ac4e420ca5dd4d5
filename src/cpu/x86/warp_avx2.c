/* A warp's kernels, compiled for AVX2. */
#include "cpu/simd/deep_samplers.h"
#include "cpu/warp_loops.h"

void pf_init_warp_avx2(pf_kernels *kernels) {
    kernels->warp.spans = span_loops();
    install_samplers(&kernels->warp);
    install_deep_samplers(&kernels->warp);
}
