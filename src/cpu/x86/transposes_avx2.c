/* The resampler's transposes, compiled for AVX2. They are bound by loads and stores of single
 * lanes, so AVX-512 uses them too. */
#include "cpu/simd/transposes.h"

void pf_init_transposes_avx2(pf_kernels *kernels) {
    install_transposes(kernels);
}
