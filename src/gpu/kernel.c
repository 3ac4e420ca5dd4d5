#include "gpu/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "core/status.h"
#include "gpu/context.h"

/* No argument takes more than 8 bytes. Three are not in the list: the first block, the buffer of
 * those spilled, and shared memory. The family's own come last, and are the last to go. */
static void spill_arguments(pf_gpu_kernel *kernel) {
    int excess = kernel->argument_count + 3 - kernel->target->argument_bytes / 8;
    while (excess > 0 && kernel->spilled_numbers < kernel->argument_count)
        excess -= !pf_gpu_is_memory(&kernel->arguments[kernel->spilled_numbers++]);
}

pf_status pf_gpu_configure_as(const pf_gpu_family *family, pf_gpu_kernel *kernel,
                              const pf_gpu_target *target, pf_gpu_context *context,
                              const pf_job *job, pf_error *error) {
    /* The arguments are most of the struct, and each is written when it is added. */
    memset(kernel, 0, offsetof(pf_gpu_kernel, arguments));
    kernel->family = family;
    kernel->target = target;
    kernel->context = context;
    kernel->job = job;
    PF_TRY(family->configure(kernel, error));
    spill_arguments(kernel);
    return PF_OK;
}

static uint64_t hash_layout(uint64_t hash, const pf_gpu_layout *layout) {
    const pf_program *program = layout->program;
    if (!program)
        return hash;
    const int32_t run[] = {layout->run.axis, layout->run.length, layout->run.channels,
                           layout->channel_shift, layout->run.rounded};
    hash = pf_hash(hash, &program->hash, sizeof program->hash);
    hash = pf_hash(hash, run, sizeof run);
    hash = pf_hash(hash, layout->loads, (size_t)program->load_count * sizeof layout->loads[0]);
    return pf_hash(hash, &layout->output, sizeof layout->output);
}

uint64_t pf_gpu_kernel_key(const pf_gpu_kernel *kernel) {
    const pf_stage *stage = kernel->job->stage;
    const int32_t shape[] = {kernel->threads, kernel->min_blocks, kernel->job->ndim,
                             (int32_t)stage->filtered_dtype, (int32_t)stage->rounded_dtype};
    uint64_t hash = pf_hash(PF_HASH_START, kernel->family->name, strlen(kernel->family->name));
    hash = pf_hash(hash, shape, sizeof shape);
    hash = hash_layout(hash_layout(hash, &kernel->load), &kernel->store);
    for (int i = 0; i < kernel->define_count; i++) {
        const pf_gpu_define *define = &kernel->defines[i];
        hash = pf_hash(hash, define->name, strlen(define->name));
        hash = pf_hash(hash, &define->value, sizeof define->value);
    }
    return hash;
}

void pf_gpu_add_part(pf_gpu_kernel *kernel, const char *source) {
    kernel->parts[kernel->part_count++] = source;
}

void pf_gpu_add_define(pf_gpu_kernel *kernel, const char *name, int64_t value) {
    kernel->defines[kernel->define_count++] = (pf_gpu_define){name, value};
}

static pf_gpu_argument *add_argument(pf_gpu_kernel *kernel, const char *type, size_t size,
                                     const char *name, int index, const char *field) {
    pf_gpu_argument *argument = &kernel->arguments[kernel->argument_count++];
    *argument = (pf_gpu_argument){.type = type,
                                  .size = (uint32_t)size,
                                  .name = name,
                                  .index = (int16_t)index,
                                  .field = field,
                                  .axis = -1};
    return argument;
}

static pf_gpu_argument *add_i64(pf_gpu_kernel *kernel, const char *name, int index,
                                const char *field, int64_t value) {
    pf_gpu_argument *argument = add_argument(kernel, "i64", sizeof value, name, index, field);
    argument->value.i64 = value;
    return argument;
}

void pf_gpu_add_int(pf_gpu_kernel *kernel, const char *name, int64_t value) {
    add_argument(kernel, "int", sizeof(int32_t), name, -1, NULL)->value.i32 = (int32_t)value;
}

void pf_gpu_add_i64(pf_gpu_kernel *kernel, const char *name, int64_t value) {
    add_i64(kernel, name, -1, NULL, value);
}

void pf_gpu_add_i64s(pf_gpu_kernel *kernel, const char *name, int count, const int64_t *values) {
    for (int i = 0; i < count; i++)
        add_i64(kernel, name, i, NULL, values[i]);
}

void pf_gpu_add_memory(pf_gpu_kernel *kernel, const char *name, int index, void *memory) {
    add_argument(kernel, "GLOBAL u8 *", sizeof memory, name, index, "_memory")->value.memory =
        memory;
}

static void add_strides(pf_gpu_kernel *kernel, const char *name, int index,
                        const pf_access *access) {
    add_i64(kernel, name, index, "_offset", access->offset);
    for (int axis = 0; axis < kernel->job->ndim; axis++)
        add_i64(kernel, name, index, "_stride", access->strides[axis])->axis = (int16_t)axis;
}

void pf_gpu_add_access(pf_gpu_kernel *kernel, const char *name, const pf_access *access) {
    pf_gpu_add_memory(kernel, name, -1, access->memory);
    add_strides(kernel, name, -1, access);
}

void pf_gpu_add_source_span(pf_gpu_kernel *kernel) {
    const pf_stage *stage = kernel->job->stage;
    const int64_t *start = kernel->job->region.start, *stop = kernel->job->region.stop;
    int64_t top, bottom, left, right;
    pf_weights_span(stage->vertical, start[PF_AXIS_Y], stop[PF_AXIS_Y], &top, &bottom);
    pf_weights_span(stage->horizontal, start[PF_AXIS_X], stop[PF_AXIS_X], &left, &right);
    pf_gpu_add_int(kernel, "source_y_start", top);
    pf_gpu_add_int(kernel, "source_y_stop", bottom);
    pf_gpu_add_int(kernel, "source_x_start", left);
    pf_gpu_add_int(kernel, "source_x_stop", right);
}

pf_status pf_gpu_allocate_table(pf_gpu_bytes *bytes, int64_t count, size_t size, pf_error *error) {
    *bytes = (pf_gpu_bytes){calloc((size_t)count, size), (size_t)count * size};
    return bytes->data ? PF_OK : pf_out_of_memory(error);
}

void pf_gpu_add_scratch(pf_gpu_kernel *kernel, int64_t bytes) {
    kernel->scratch_bytes = bytes;
    kernel->scratch_argument = kernel->argument_count;
    add_argument(kernel, "GLOBAL u8 *", sizeof(void *), "scratch", -1, NULL)->value.memory = NULL;
}

pf_status pf_gpu_add_table(pf_gpu_kernel *kernel, const char *name, const pf_gpu_table *table,
                           const pf_weights *weights,
                           const int32_t parameters[PF_GPU_TABLE_PARAMETERS], pf_error *error) {
    void *memory = NULL;
    if (kernel->context)
        PF_TRY(pf_gpu_table_memory(kernel->context, table, weights, parameters, &memory, error));
    add_argument(kernel, table->type, sizeof memory, name, -1, NULL)->value.memory = memory;
    return PF_OK;
}

/* A scalar is passed as the type that holds it, so float32 work needs no float64. */
static void add_scalar(pf_gpu_kernel *kernel, const char *name, int index, pf_dtype dtype,
                       double value) {
    switch (pf_dtypes[dtype].held_as) {
    case PF_FLOAT32:
        add_argument(kernel, "float", sizeof(float), name, index, "_scalar")->value.f32 =
            (float)value;
        break;
    case PF_FLOAT64:
        add_argument(kernel, "double", sizeof value, name, index, "_scalar")->value.f64 = value;
        break;
    default: add_i64(kernel, name, index, "_scalar", pf_gpu_integer(value));
    }
}

static void add_operands(pf_gpu_kernel *kernel, const char *name, const pf_gpu_layout *layout,
                         const pf_operands *operands) {
    const pf_program *program = layout->program;
    for (int i = 0; i < program->load_count; i++) {
        const pf_gpu_placement *placement = &layout->loads[i];
        if (placement->leader != i)
            continue;
        if (placement->packing != PF_GPU_COORDINATE)
            pf_gpu_add_memory(kernel, name, i, operands->loads[i].memory);
        add_strides(kernel, name, i, &operands->loads[i]);
    }
    /* Named after their instructions, since one scalar may be read as two types. */
    for (int i = 0; i < program->instruction_count; i++) {
        const pf_instruction *instruction = &program->instructions[i];
        if (instruction->code == PF_CODE_SCALAR)
            add_scalar(kernel, name, i, instruction->dtype, operands->scalars[instruction->index]);
    }
}

void pf_gpu_add_load(pf_gpu_kernel *kernel, const pf_operands *operands, pf_gpu_run run) {
    const pf_job *job = kernel->job;
    const pf_stage *stage = job->stage;
    pf_region source = job->region;
    if (stage->vertical) {
        source.stop[PF_AXIS_Y] = stage->vertical->axis.source_size;
        source.stop[PF_AXIS_X] = stage->horizontal->axis.source_size;
        source.stop[PF_AXIS_CHANNEL] = stage->channels;
    } else if (stage->warp) {
        source.stop[PF_AXIS_Y] = stage->warp->source_height;
        source.stop[PF_AXIS_X] = stage->warp->source_width;
        source.stop[PF_AXIS_CHANNEL] = stage->channels;
    }
    kernel->load.program = &stage->load;
    kernel->load.run = run;
    pf_gpu_place_loads(&kernel->load, kernel->target, job->ndim, source.stop, operands);
    add_operands(kernel, "load", &kernel->load, operands);
}

void pf_gpu_add_store(pf_gpu_kernel *kernel, pf_gpu_run run) {
    const pf_job *job = kernel->job;
    kernel->store = (pf_gpu_layout){
        .program = &job->stage->store, .run = run, .channel_shift = kernel->store.channel_shift};
    pf_gpu_place_loads(&kernel->store, kernel->target, job->ndim, job->region.stop, &job->store);
    pf_gpu_place_output(&kernel->store, kernel->target, job);
    add_operands(kernel, "store", &kernel->store, &job->store);
    pf_gpu_add_access(kernel, "output", &job->output);
    pf_gpu_add_i64(kernel, "lane_stride", pf_gpu_lane_stride(&kernel->store, job));
}
