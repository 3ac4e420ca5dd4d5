#include "cpu/warp_loops.h"

void pf_init_warp(pf_kernels *kernels) {
    kernels->warp = warp_loops();
}
