/* A program as device functions over one run; kernel.h lists them. Whatever does not depend on the
 * program is in kernels/memory.cl. */
#include <stdio.h>

#include "core/status.h"
#include "gpu/analysis.h"
#include "gpu/expression.h"
#include "gpu/generate.h"

typedef struct writer {
    const pf_gpu_kernel *kernel;
    const pf_gpu_layout *layout;
    const char *name; /* "load" or "store" */
    pf_text *text;
} writer;

/* The size of the elements that `load` fetches, or 0 if it fetches none itself. */
static int fetched_size(const pf_gpu_layout *layout, int load) {
    const pf_program *program = layout->program;
    if (layout->loads[load].leader != load)
        return 0;
    for (int i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].code == PF_CODE_LOAD && program->instructions[i].index == load)
            return pf_dtypes[program->instructions[i].dtype].size;
    return 0;
}

/* An element that is fetched alone gets whole words to itself. */
static int slot_bytes(int size) {
    return (int)pf_max(size, 4);
}

static int fetched_positions(const pf_gpu_layout *layout, int load) {
    return layout->loads[load].packing == PF_GPU_REPEATED ? 1 : layout->run.length;
}

static int fetched_words(const pf_gpu_layout *layout, int load) {
    const int pitch = layout->loads[load].packing == PF_GPU_INTERLEAVED
                          ? layout->loads[load].pitch
                          : pf_gpu_repeats(layout) * slot_bytes(fetched_size(layout, load));
    return fetched_positions(layout, load) * pitch / 4;
}

static bool is_skewed(const pf_gpu_placement *load) {
    return load->packing == PF_GPU_INTERLEAVED && load->alignment < 4;
}

static void add_raw_type(const writer *w) {
    const pf_gpu_layout *layout = w->layout;
    bool empty = true;
    pf_text_add(w->text, "\ntypedef struct {\n");
    for (int i = 0; i < layout->program->load_count; i++) {
        if (!fetched_size(layout, i))
            continue;
        pf_text_add(w->text, "    u32 words%d[%d];\n", i,
                    fetched_words(layout, i) + (is_skewed(&layout->loads[i]) ? 2 : 0));
        empty = false;
    }
    if (layout->tabulated)
        pf_text_add(w->text, "    SHARED const float *table;\n");
    pf_text_add(w->text, "%s} %s_raw;\n", empty ? "    u32 nothing;\n" : "", w->name);
}

/* A range ends in unused bytes if its pixels do, and an unaligned one is cut from the aligned words
 * around it. Those bytes must lie between elements that exist. */
static void add_is_inside(const writer *w) {
    const pf_gpu_layout *layout = w->layout;
    int64_t before = 0, after = 0;
    for (int i = 0; i < layout->program->load_count; i++) {
        const pf_gpu_placement *load = &layout->loads[i];
        if (load->packing != PF_GPU_INTERLEAVED)
            continue;
        const int spill = is_skewed(load) ? 4 : 0;
        before = pf_max(before, pf_divide_up(spill, load->pitch));
        after = pf_max(after, pf_divide_up(spill + load->pitch - load->extent, load->pitch));
    }
    pf_text_add(w->text, "\nINLINE bool %s_is_inside(int from, int to) {\n", w->name);
    pf_text_add(w->text, "    return from <= %d && to >= %d;\n}\n", (int)-before,
                (int)after + layout->run.length);
}

/* Appends the offset of the run's first element in the access NAME or NAMEindex. `pitch` is the
 * stride along the run where the kernel is specialised on it, else 0. `rows` moves the run along
 * the axis before its own. */
static void add_offset(const writer *w, const char *name, int index, int pitch, int rows) {
    char access[32];
    if (index < 0)
        snprintf(access, sizeof access, "a->%s", name);
    else
        snprintf(access, sizeof access, "a->%s%d", name, index);
    const pf_job *job = w->kernel->job;
    const bool listed = job->stage->list && w->layout == &w->kernel->load &&
                        w->layout->loads[index].packing != PF_GPU_COORDINATE;
    if (listed)
        pf_text_add(w->text, "at[%d] + at[%d] * ", job->ndim, job->ndim + 1);
    pf_text_add(w->text, "(%s_offset", access);
    for (int axis = 0; axis < w->kernel->job->ndim; axis++) {
        if (rows && axis == w->layout->run.axis - 1)
            pf_text_add(w->text, " +\n        (at[%d] + %d) * ", axis, rows);
        else
            pf_text_add(w->text, " +\n        at[%d] * ", axis);
        if (pitch && axis == w->layout->run.axis)
            pf_text_add(w->text, "%d", pitch);
        else
            pf_text_add(w->text, "%s_stride%d", access, axis);
    }
    pf_text_add(w->text, ")");
}

/* Appends a load's stride between positions, then between the repeats at one. */
static void add_steps(const writer *w, int load, const char *between) {
    const int axis = w->layout->run.axis;
    pf_text_add(w->text, "a->%s%d_stride%d%s", w->name, load, axis, between);
    if (pf_gpu_repeats(w->layout) > 1)
        pf_text_add(w->text, "a->%s%d_stride%d", w->name, load, pf_gpu_channel_axis(w->layout));
    else
        pf_text_add(w->text, "0");
}

static void add_fetch(const writer *w) {
    const pf_gpu_layout *layout = w->layout;
    pf_text_add(w->text,
                "\nINLINE void %s_fetch(const Arguments *a, const i64 *at, int from, int to, "
                "bool inside,\n    %s_raw *raw) {\n",
                w->name, w->name);
    for (int i = 0; i < layout->program->load_count; i++) {
        const pf_gpu_placement *load = &layout->loads[i];
        const int size = fetched_size(layout, i);
        if (!size)
            continue;
        const bool interleaved = load->packing == PF_GPU_INTERLEAVED;
        const int anchor = load->anchor ? load->anchor - 1 : i;
        pf_text_add(w->text, "    fetch_%s(raw->words%d, a->%s%d_memory + ",
                    interleaved ? "range" : "elements", i, w->name, anchor);
        add_offset(w, w->name, anchor, load->pitch, load->rows);
        if (load->bytes)
            pf_text_add(w->text, " + %d", load->bytes);
        pf_text_add(w->text, ",\n        %s, %d, %d, %d, ",
                    load->packing == PF_GPU_REPEATED ? "0, 1, true" : "from, to, inside",
                    fetched_positions(layout, i), size, load->alignment);
        if (interleaved) {
            pf_text_add(w->text, "%d, %d", load->pitch, load->extent);
        } else {
            pf_text_add(w->text, "%d, ", pf_gpu_repeats(layout));
            add_steps(w, i, ", ");
        }
        pf_text_add(w->text, ");\n");
    }
    pf_text_add(w->text, "}\n");
}

static void add_move_of(const writer *w, const char *access, const char *name, int index,
                        const pf_gpu_placement *placement) {
    if (placement->packing == PF_GPU_COORDINATE) {
        pf_text_add(w->text, "    a->%s_offset = ", access);
        add_offset(w, name, index, 0, 0);
        pf_text_add(w->text, ";\n");
        return;
    }
    pf_text_add(w->text, "    a->%s_memory += ", access);
    add_offset(w, name, index, placement->pitch, 0);
    pf_text_add(w->text, ";\n    a->%s_offset = 0;\n", access);
}

static void add_move(const writer *w, bool is_store) {
    pf_text_add(w->text, "\nINLINE void %s_move(Arguments *a, const i64 *at) {\n", w->name);
    for (int i = 0; i < w->layout->program->load_count; i++) {
        char access[32];
        snprintf(access, sizeof access, "%s%d", w->name, i);
        if (w->layout->loads[i].leader == i)
            add_move_of(w, access, w->name, i, &w->layout->loads[i]);
    }
    if (is_store)
        add_move_of(w, "output", "output", -1, &w->layout->output);
    pf_text_add(w->text, "}\n");
}

/* Appends the words that hold a load's element, and its byte in them. */
static void add_element(const writer *w, const pf_instruction *instruction) {
    const pf_gpu_placement *load = &w->layout->loads[instruction->index];
    const pf_dtype_info *type = &pf_dtypes[instruction->dtype];
    const int slot = slot_bytes(type->size);
    pf_text_add(w->text, "words%d, ", load->leader);
    if (load->packing == PF_GPU_INTERLEAVED)
        pf_text_add(w->text, "position * %d + repeat * %d + %d)", load->pitch, type->size,
                    load->byte);
    else
        pf_text_add(w->text, "%s * %d)", load->packing == PF_GPU_REPEATED ? "repeat" : "i", slot);
}

/* Filtered values have errors, beside which a few more ulp do not count. So the steps that undo
 * alpha and linear light take short cuts. False for any other instruction. */
static bool add_colour_step(const writer *w, int index) {
    const pf_stage *stage = w->kernel->job->stage;
    if (stage->kind != PF_STAGE_FILTER || stage->passes != PF_PASSES_FREE)
        return false;
    const pf_gpu_colour_step step = pf_gpu_colour_step_at(w->layout->program, index);
    if (step.function)
        pf_text_add(w->text, "%s(v%d, v%d)", step.function, step.operands[0], step.operands[1]);
    return step.function != NULL;
}

static void add_instruction(const writer *w, int index) {
    const pf_program *program = w->layout->program;
    const pf_instruction *instruction = &program->instructions[index];
    const bool already_cast =
        w->layout->run.rounded && instruction->code == PF_CODE_CAST &&
        instruction->dtype == w->kernel->job->stage->rounded_dtype &&
        program->instructions[instruction->operands[0]].code == PF_CODE_FILTERED;
    pf_text_add(w->text, "        const %s v%d = ", pf_gpu_held_type(instruction->dtype), index);
    switch (instruction->code) {
    case PF_CODE_LOAD:
        pf_text_add(w->text, "decode_%s(", pf_dtypes[instruction->dtype].name);
        add_element(w, instruction);
        break;
    case PF_CODE_SCALAR: pf_text_add(w->text, "a->%s%d_scalar", w->name, index); break;
    case PF_CODE_COORDINATE:
        add_offset(w, w->name, instruction->index, 0, 0);
        pf_text_add(w->text, " + position * ");
        add_steps(w, instruction->index, " + repeat * ");
        break;
    case PF_CODE_FILTERED:
        if (program->per_pixel)
            pf_text_add(w->text, "filtered[i * %d + %d]", w->layout->run.channels,
                        instruction->index);
        else
            pf_text_add(w->text, "filtered[i]");
        break;
    default:
        if (already_cast)
            pf_text_add(w->text, "v%d", instruction->operands[0]);
        else if (!add_colour_step(w, index))
            pf_gpu_add_expression(program, index, w->text);
    }
    pf_text_add(w->text, ";\n");
}

static void add_look_up(const writer *w, int index, int byte) {
    pf_text_add(w->text, "        const float v%d = look_up(raw->table, ", index);
    add_element(w, &w->layout->program->instructions[byte]);
    pf_text_add(w->text, ";\n");
}

static void add_table_entry(const writer *w, const pf_gpu_byte_table *table) {
    extern const char pf_gpu_source_byte_table[];
    const int byte = table->sources[table->first];
    pf_text_add(w->text, "\nINLINE float table_entry(const Arguments *a, float v%d) {\n", byte);
    for (int i = 0; i <= table->first; i++)
        if (i != byte && (table->sources[i] == byte || table->sources[i] == PF_GPU_UNIFORM))
            add_instruction(w, i);
    pf_text_add(w->text, "    return v%d;\n}\n\n%s", table->first, pf_gpu_source_byte_table);
}

/* How many results are encoded at once. */
static int encoded_together(const pf_gpu_layout *store) {
    const pf_dtype dtype = store->program->result_dtype;
    if (!store->by_words || store->output.packing != PF_GPU_INTERLEAVED ||
        (dtype != PF_UINT8 && dtype != PF_UINT16))
        return 1;
    return 4 / pf_dtypes[dtype].size;
}

/* A load program gives values, and a store program the bits that stand for them in memory. */
static void add_compute(const writer *w, bool is_store) {
    const pf_program *program = w->layout->program;
    const char *type = pf_dtypes[program->result_dtype].name;
    const int repeats = pf_gpu_repeats(w->layout);
    pf_gpu_byte_table table;
    const bool tabulated = w->layout->tabulated && pf_gpu_find_byte_table(program, &table);
    if (tabulated)
        add_table_entry(w, &table);
    pf_text_add(w->text,
                "\nINLINE void %s_compute(const Arguments *a, const i64 *at, const %s_raw *raw,\n"
                "    %s *results) {\n",
                w->name, w->name, is_store ? "const filtered_value *filtered, u64" : "load_value");
    for (int i = 0; i < program->load_count; i++) {
        if (!fetched_size(w->layout, i))
            continue;
        const int words = fetched_words(w->layout, i);
        pf_text_add(w->text,
                    "    u32 words%d[%d];\n    settle_words(words%d, raw->words%d, %d, %d);\n", i,
                    words, i, i, words, is_skewed(&w->layout->loads[i]));
    }
    const int count = w->layout->run.length * repeats * program->result_count;
    const int together = is_store ? encoded_together(w->layout) : 1;
    const bool packed = together > 1;
    if (packed)
        pf_text_add(w->text, "    float levels[%d];\n", count);
    pf_text_add(w->text,
                "    EACH (i, %d) {\n        const int position = i / %d, repeat = i %% %d;\n",
                w->layout->run.length * repeats, repeats, repeats);
    for (int i = 0; i < program->instruction_count; i++) {
        if (tabulated && table.holds[i])
            add_look_up(w, i, table.sources[i]);
        else
            add_instruction(w, i);
    }
    for (int i = 0; i < program->result_count; i++) {
        pf_text_add(w->text, "        %s[i * %d + %d] = ", packed ? "levels" : "results",
                    program->result_count, i);
        if (is_store && !packed)
            pf_text_add(w->text, "encode_%s(", type);
        pf_gpu_add_cast(program, program->results[i], program->result_dtype, !is_store, w->text);
        pf_text_add(w->text, "%s;\n", is_store && !packed ? ")" : "");
    }
    pf_text_add(w->text, "    }\n");
    if (packed)
        pf_text_add(w->text,
                    "    EACH (i, %d)\n"
                    "        results[i] = encode_word_%s(levels + (i & -%d)) >> i * %d %% 32;\n",
                    count, type, together, 32 / together);
    pf_text_add(w->text, "}\n");
}

static void add_program(const writer *w, bool is_store) {
    add_raw_type(w);
    add_is_inside(w);
    add_fetch(w);
    if (w->layout->movable)
        add_move(w, is_store);
    add_compute(w, is_store);
}

void pf_gpu_generate_load(const pf_gpu_kernel *kernel, pf_text *text) {
    pf_text_add(text, "\n/* The load program. */\n\ntypedef %s load_value;\n",
                pf_gpu_held_type(kernel->load.program->result_dtype));
    add_program(&(writer){kernel, &kernel->load, "load", text}, false);
}

static void add_write(const writer *w) {
    static const char *const functions[] = {[PF_GPU_STRIDED] = "write_elements",
                                            [PF_GPU_INTERLEAVED] = "write_interleaved",
                                            [PF_GPU_PLANAR] = "write_planar"};
    const pf_gpu_layout *layout = w->layout;
    pf_text_add(w->text,
                "\nINLINE void store_write(const Arguments *a, const i64 *at, int from, int to,\n"
                "    const u64 *results) {\n    %s(a->output_memory + ",
                functions[layout->output.packing]);
    add_offset(w, "output", -1, layout->output.pitch, 0);
    pf_text_add(w->text, ",\n        results, from, to, %d, %d, %d, %d", layout->run.length,
                pf_gpu_lanes(layout), pf_dtypes[layout->program->result_dtype].size,
                layout->output.alignment);
    if (layout->output.packing == PF_GPU_STRIDED)
        pf_text_add(w->text, ", a->output_stride%d", layout->run.axis);
    if (layout->output.packing != PF_GPU_INTERLEAVED)
        pf_text_add(w->text, ", a->lane_stride");
    else
        pf_text_add(w->text, ", %d", encoded_together(layout));
    pf_text_add(w->text, ");\n}\n");
}

void pf_gpu_generate_store(const pf_gpu_kernel *kernel, pf_text *text) {
    extern const char pf_gpu_source_store[];
    const pf_stage *stage = kernel->job->stage;
    const writer w = {kernel, &kernel->store, "store", text};
    pf_text_add(text, "\n/* The store program. */\n\n#define STORE_RESULTS %d\n",
                kernel->store.run.length * pf_gpu_lanes(&kernel->store));
    pf_text_add(text, "typedef %s filtered_value;\n",
                pf_gpu_held_type(stage->kind == PF_STAGE_MAP ? PF_FLOAT32 : stage->filtered_dtype));
    add_program(&w, true);
    add_write(&w);
    pf_text_add(text, "\n%s", pf_gpu_source_store);
}
