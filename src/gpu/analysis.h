/* What can be known of a program's values before it runs. */
#ifndef PF_GPU_ANALYSIS_H
#define PF_GPU_ANALYSIS_H

#include "plan/program.h"

/* Whether the results, and any weighted sum of them, are finite whatever bits are loaded. */
bool pf_gpu_has_finite_results(const pf_program *program);

/* A call from kernels/values.cl that does the work of an instruction and of some before it. */
typedef struct pf_gpu_colour_step {
    const char *function; /* NULL if there is none */
    int32_t operands[2];
} pf_gpu_colour_step;

/* Finds the division of filtered values by their alpha, and their way from linear light. */
pf_gpu_colour_step pf_gpu_colour_step_at(const pf_program *store, int index);

/* Whether filtered values only have their alpha and linear light undone before they become bytes.
 */
bool pf_gpu_rounds_to_bytes(const pf_program *store);

enum { PF_GPU_UNIFORM = -1, PF_GPU_MIXED = -2 };

/* A costly function of one byte, such as the sRGB curve, which a table can hold. */
typedef struct pf_gpu_byte_table {
    /* For each instruction, the load of a byte that alone decides it, or one of the above. */
    int16_t sources[PF_MAX_INSTRUCTIONS];
    bool holds[PF_MAX_INSTRUCTIONS]; /* whether it is that function of its source */
    int first;                       /* of those that are */
} pf_gpu_byte_table;

/* False if the program has no such function. Of several, it takes the first. */
bool pf_gpu_find_byte_table(const pf_program *program, pf_gpu_byte_table *table);

#endif
