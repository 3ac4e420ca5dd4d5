/* Single values, spelled with the functions of kernels/values.cl. Instruction i's value is `vi`. */
#ifndef PF_GPU_EXPRESSION_H
#define PF_GPU_EXPRESSION_H

#include "plan/program.h"

/* The type that holds values of `dtype` in a kernel. */
const char *pf_gpu_held_type(pf_dtype dtype);

/* Whether it takes longer than a read of shared memory. */
bool pf_gpu_is_costly(const pf_instruction *instruction);

/* Roughly the machine instructions in one copy of the program. */
int pf_gpu_program_size(const pf_program *program);

/* Whether the program, which may be NULL, needs kernels/operations.cl. */
bool pf_gpu_has_composites(const pf_program *program);

/* Appends an instruction that reads no operand of the job's. */
void pf_gpu_add_expression(const pf_program *program, int index, pf_text *text);

/* Appends the value of instruction `index` as `dtype`. Unless `rounded`, the last step is left to
 * the encode function of that type. */
void pf_gpu_add_cast(const pf_program *program, int index, pf_dtype dtype, bool rounded,
                     pf_text *text);

#endif
