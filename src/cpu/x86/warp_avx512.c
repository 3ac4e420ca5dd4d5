/* A warp's kernels, compiled for AVX-512. Those for many channels stay AVX2's: an unaligned load of
 * 64 bytes always crosses a cache line. */
#include "cpu/simd/samplers.h"
#include "cpu/warp_loops.h"

void pf_init_warp_avx512(pf_kernels *kernels) {
    kernels->warp.spans = span_loops();
    install_samplers(&kernels->warp);
}
