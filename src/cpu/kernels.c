#include "cpu/kernels.h"

#include <pixfuse/plan.h>

#include <pthread.h>

#ifdef PF_X86
#include <cpuid.h>

static bool has_avx2(void) {
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    /* The built-ins also ask whether the system saves the registers, but not all know F16C. */
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}
#endif

/* Each starts as a copy of the one before. */
static pf_kernels plain, vector, widest;

static void fill_tables(void) {
    plain.instruction_set = "c";
    plain.maths_library = "libm";
    pf_init_elementwise(&plain);
    pf_init_convert(&plain);
    pf_init_move(&plain);
    pf_init_passes(&plain);
    pf_init_faults(&plain);
    pf_init_warp(&plain);

    vector = plain;
#ifdef PF_X86
    if (has_avx2()) {
        vector.instruction_set = "avx2";
        vector.rows_foreseen = __builtin_cpu_is("amd") ? 14 : 0;
        pf_init_elementwise_avx2(&vector);
        pf_init_blocks_avx2(&vector);
        pf_init_transposes_avx2(&vector);
        pf_init_blends_avx2(&vector);
        pf_init_faults_avx2(&vector);
        pf_init_warp_avx2(&vector);
    }
#elif defined(PF_NEON)
    vector.instruction_set = "neon";
    pf_init_blocks_neon(&vector);
    pf_init_resample_neon(&vector);
    pf_init_warp_neon(&vector);
#endif

    widest = vector;
#ifdef PF_X86
    if (has_avx512()) {
        widest.instruction_set = "avx512";
        pf_init_elementwise_avx512(&widest);
        pf_init_blocks_avx512(&widest);
        pf_init_blends_avx512(&widest);
        pf_init_faults_avx512(&widest);
        pf_init_warp_avx512(&widest);
        if (__builtin_cpu_supports("avx512vnni"))
            pf_init_blends_vnni(&widest);
    }
#endif
}

const pf_kernels *pf_kernels_get(unsigned disable) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    if (disable & PF_DISABLE_SIMD)
        return &plain;
    return disable & PF_DISABLE_AVX512 ? &vector : &widest;
}
