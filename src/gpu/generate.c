/* The frame of a kernel's source. generate_program.c writes the programs within it. */
#include "gpu/generate.h"

#include <inttypes.h>
#include <string.h>

#include "gpu/expression.h"

extern const char pf_gpu_source_dialect_cuda[], pf_gpu_source_dialect_opencl[];
extern const char pf_gpu_source_instructions_ptx[], pf_gpu_source_instructions_portable[];
extern const char pf_gpu_source_values[], pf_gpu_source_memory[], pf_gpu_source_operations[];

static const char *const dialects[] = {
    [PF_GPU_CUDA] = pf_gpu_source_dialect_cuda,
    [PF_GPU_OPENCL] = pf_gpu_source_dialect_opencl,
};

static bool uses_float64(const pf_program *program) {
    if (!program)
        return false;
    for (int i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].dtype == PF_FLOAT64)
            return true;
    return program->result_dtype == PF_FLOAT64;
}

bool pf_gpu_needs_float64(const pf_gpu_kernel *kernel) {
    return uses_float64(kernel->load.program) || uses_float64(kernel->store.program) ||
           kernel->job->stage->filtered_dtype == PF_FLOAT64;
}

static void add_defines(const pf_gpu_kernel *kernel, pf_text *text) {
    pf_text_add(text, "\n#define THREADS %d\n", kernel->threads);
    pf_text_add(text, "#define AXES %d\n", kernel->job->ndim);
    pf_text_add(text, "#define USES_FLOAT64 %d\n", pf_gpu_needs_float64(kernel));
    pf_text_add(text, "#define KEEPS_PAYLOADS %d\n", !pf_stage_filters(kernel->job->stage));
    for (int i = 0; i < kernel->define_count; i++)
        pf_text_add(text, "#define %s %" PRId64 "\n", kernel->defines[i].name,
                    kernel->defines[i].value);
}

static void add_argument_name(const pf_gpu_argument *argument, pf_text *text) {
    pf_text_add(text, "%s", argument->name);
    if (argument->index >= 0)
        pf_text_add(text, "%d", argument->index);
    if (argument->field)
        pf_text_add(text, "%s", argument->field);
    if (argument->axis >= 0)
        pf_text_add(text, "%d", argument->axis);
}

/* Appends each argument's declaration between `before` and `after`, but for the numbers among the
 * first `skipped`. */
static void add_declarations(const pf_gpu_kernel *kernel, int skipped, const char *before,
                             const char *after, pf_text *text) {
    for (int i = 0; i < kernel->argument_count; i++) {
        const bool is_memory = pf_gpu_is_memory(&kernel->arguments[i]);
        if (i < skipped && !is_memory)
            continue;
        pf_text_add(text, "%s%s%s", before, kernel->arguments[i].type, is_memory ? "" : " ");
        add_argument_name(&kernel->arguments[i], text);
        pf_text_add(text, "%s", after);
    }
}

/* OpenCL allows no pointer in a struct that is passed to a kernel, so the struct is filled inside.
 * Compilers see through it. */
static void add_entry_point(const pf_gpu_kernel *kernel, pf_text *text) {
    if (kernel->min_blocks)
        pf_text_add(text, "\nKERNEL_FITTING(THREADS, %d)", kernel->min_blocks);
    else
        pf_text_add(text, "\nKERNEL(THREADS)");
    pf_text_add(text, " " PF_GPU_ENTRY_PREFIX "%s(\n    i64 first_block", kernel->family->name);
    add_declarations(kernel, kernel->spilled_numbers, ",\n    ", "", text);
    if (kernel->spilled_numbers)
        pf_text_add(text, ",\n    GLOBAL const u8 *spilled");
    pf_text_add(text, " SHARED_PARAMETER) {\n    SHARED_DECLARATION;\n    const Arguments a = {\n");
    for (int i = 0; i < kernel->argument_count; i++) {
        const pf_gpu_argument *argument = &kernel->arguments[i];
        pf_text_add(text, "        ");
        if (i < kernel->spilled_numbers && !pf_gpu_is_memory(argument))
            pf_text_add(text, "*(GLOBAL const %s *)(spilled + %d)", argument->type, 8 * i);
        else
            add_argument_name(argument, text);
        pf_text_add(text, ",\n");
    }
    pf_text_add(text, "    };\n    run_block(&a, first_block + BLOCK, (SHARED u8 *)shared);\n}\n");
}

void pf_gpu_generate(const pf_gpu_kernel *kernel, pf_text *text) {
    pf_text_add(text, "%s", dialects[kernel->target->api]);
    pf_text_add(text, "\n%s",
                kernel->target->has_ptx ? pf_gpu_source_instructions_ptx
                                        : pf_gpu_source_instructions_portable);
    add_defines(kernel, text);
    pf_text_add(text, "\ntypedef struct {\n");
    add_declarations(kernel, 0, "    ", ";\n", text);
    pf_text_add(text, "} Arguments;\n\n%s\n%s", pf_gpu_source_values, pf_gpu_source_memory);
    if (pf_gpu_has_composites(kernel->load.program) || pf_gpu_has_composites(kernel->store.program))
        pf_text_add(text, "\n%s", pf_gpu_source_operations);
    if (kernel->load.program)
        pf_gpu_generate_load(kernel, text);
    if (kernel->store.program)
        pf_gpu_generate_store(kernel, text);
    for (int i = 0; i < kernel->part_count; i++)
        pf_text_add(text, "\n%s", kernel->parts[i]);
    pf_text_add(text, "\n%s", kernel->family->source);
    add_entry_point(kernel, text);
}
