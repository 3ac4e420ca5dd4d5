#include "gpu/level_table.h"

extern const char pf_gpu_source_level_table[];

bool pf_gpu_can_tabulate_levels(const pf_job *job) {
    const pf_program *store = &job->stage->store;
    unsigned channels[PF_MAX_INSTRUCTIONS]; /* a bit for each that a value depends on */
    for (int i = 0; i < store->instruction_count; i++) {
        const pf_instruction *instruction = &store->instructions[i];
        channels[i] = instruction->code == PF_CODE_FILTERED ? 1U << instruction->index : 0;
        for (int k = 0; k < 3; k++)
            channels[i] |= instruction->operands[k] < 0 ? 0 : channels[instruction->operands[k]];
    }
    bool can = !(pf_program_is_plain(store, PF_CODE_FILTERED) && store->result_dtype == PF_UINT8) &&
               pf_dtypes[store->result_dtype].size <= 4 &&
               (!store->per_pixel || store->result_count == job->stage->channels);
    for (int i = 0; i < store->result_count; i++)
        can &= (channels[store->results[i]] & ~(1U << i)) == 0;
    for (int i = 0; i < store->load_count; i++)
        can &= !job->store.loads[i].strides[PF_AXIS_Y] && !job->store.loads[i].strides[PF_AXIS_X];
    return can;
}

void pf_gpu_add_level_table(pf_gpu_kernel *kernel, bool is_used) {
    pf_gpu_add_define(kernel, "TABULATED", is_used);
    pf_gpu_add_part(kernel, pf_gpu_source_level_table);
}
