#include "cpu/evaluator.h"

#include "core/status.h"
#include "cpu/lookahead.h"
#include "cpu/schedule.h"

#include <stdlib.h>
#include <string.h>

/* The most channels of a load that is laid out as a pattern. */
enum { LONGEST_PERIOD = 32 };

/* Float32 fills only half of a block. The padding spreads those halves over all the sets of L1. */
typedef struct block {
    _Alignas(PF_CACHE_LINE) char bytes[PF_BLOCK * sizeof(double)];
    char padding[9 * PF_CACHE_LINE];
} block;

_Static_assert(sizeof(block) >= (PF_BLOCK + 2 * LONGEST_PERIOD) * sizeof(double), "a pattern fits");

/* The elements of one access that a block covers. */
typedef struct cursor {
    char *memory;
    int64_t offset, stride;
    pf_dtype dtype;
} cursor;

/* A block's place in its row. Successive elements are successive pixels, or else channels. */
typedef struct place {
    int64_t pixel, channel;
    bool along_channels;
    int count;
} place;

/* What spares a block the decoding of a step: the kernel that is all of it, or else a load that may
 * stay where it is if its elements are `size` apart. */
typedef struct shortcut {
    pf_block_kernel *kernel;
    const pf_row_access *load;
    int64_t size;
} shortcut;

struct pf_evaluator {
    const pf_kernels *kernels;
    const pf_operands *operands;
    pf_schedule schedule;
    /* Of the row in hand. */
    pf_row_access loads[PF_MAX_LOADS], filtered, output;
    pf_lookahead lookahead;
    /* Unless it is 0, the row runs as one long pixel, and a load with no pixel stride is a pattern
     * that repeats after this many channels. */
    int64_t period;

    /* Where each register's values are: in its block, or in an array that is like one. */
    const void *values[2 * PF_MAX_INSTRUCTIONS];

    shortcut shortcuts[2 * PF_MAX_INSTRUCTIONS];

    block raw;       /* elements as they are in memory */
    block casts[2];  /* values between two casts */
    block *patterns; /* one for each load */
    block *planes;   /* one for each result */
    block registers[];
};

static cursor cursor_at(const pf_row_access *access, const place *at, int64_t lane) {
    return (cursor){
        .memory = access->memory,
        .offset = access->offset + at->pixel * access->pixel_stride +
                  (at->channel + lane) * access->channel_stride,
        .stride = at->along_channels ? access->channel_stride : access->pixel_stride,
        .dtype = access->dtype,
    };
}

static cursor load_cursor(const pf_evaluator *self, int index, const place *at) {
    const pf_row_access *load = &self->loads[index];
    if (self->period && load->memory == self->patterns[index].bytes)
        return cursor_at(load, &(place){0, at->channel % self->period, true, at->count}, 0);
    return cursor_at(load, at, 0);
}

static bool is_held_as_stored(pf_dtype dtype) {
    return pf_dtypes[dtype].held_as == dtype;
}

/* The elements side by side: where they are, or else in `spare`. */
static const void *contiguous(const pf_evaluator *self, const cursor *from, int count,
                              void *spare) {
    const int size = pf_dtypes[from->dtype].size;
    if (from->stride == size)
        return from->memory + from->offset;
    self->kernels->gather(spare, from->memory + from->offset, from->stride, count, size);
    return spare;
}

/* Whether a kernel may take the elements for a block. */
static bool is_block(const cursor *at, int count) {
    return is_held_as_stored(at->dtype) && at->stride == pf_dtypes[at->dtype].size &&
           count % PF_BLOCK_STEP == 0;
}

/* This and the functions below return where the values are: in `spare`, unless they can stay. */
static const void *load(pf_evaluator *self, void *spare, const cursor *from, int count) {
    const char *first = from->memory + from->offset;
    if (is_block(from, count))
        return first;
    if (from->dtype == PF_UINT8 && from->stride >= 2 && from->stride <= 4) {
        self->kernels->unpack_channel(spare, (const uint8_t *)first, (int)from->stride, count);
        return spare;
    }
    const void *elements =
        contiguous(self, from, count, is_held_as_stored(from->dtype) ? spare : &self->raw);
    if (elements != spare)
        self->kernels->unpack[from->dtype](spare, elements, count);
    return spare;
}

static void *cast(const pf_evaluator *self, void *result, pf_dtype to, const void *values,
                  pf_dtype from, int count) {
    if (pf_cast_block(self->kernels, result, to, values, from, count) != result)
        memcpy(result, values, (size_t)count * pf_dtypes[pf_dtypes[to].held_as].size);
    return result;
}

static const void *load_filtered(pf_evaluator *self, void *spare, const pf_instruction *instruction,
                                 const place *at) {
    const int lane = self->schedule.program->per_pixel ? instruction->index : 0;
    const cursor from = cursor_at(&self->filtered, at, lane);
    if (pf_dtypes[from.dtype].held_as == pf_dtypes[instruction->dtype].held_as)
        return load(self, spare, &from, at->count);
    return cast(self, spare, instruction->dtype, load(self, self->casts, &from, at->count),
                from.dtype, at->count);
}

static void fill(pf_evaluator *self, void *values, pf_dtype dtype, double value) {
    const pf_dtype held = pf_dtypes[dtype].held_as;
    const void *element = pf_cast_block(self->kernels, self->casts, held, &value, PF_FLOAT64, 1);
    self->kernels->gather(values, element, 0, PF_BLOCK, pf_dtypes[held].size);
}

static const void *compute(pf_evaluator *self, const pf_step *step, void *result, const place *at) {
    const pf_instruction *instructions = self->schedule.program->instructions;
    const pf_instruction *instruction = &instructions[step->instruction];
    switch (instruction->code) {
    case PF_CODE_LOAD: {
        const cursor from = load_cursor(self, instruction->index, at);
        return load(self, result, &from, at->count);
    }
    case PF_CODE_COORDINATE: {
        const cursor from = cursor_at(&self->loads[instruction->index], at, 0);
        self->kernels->count_up(result, from.offset, from.stride, at->count);
        break;
    }
    case PF_CODE_FILTERED: return load_filtered(self, result, instruction, at);
    case PF_CODE_SCALAR:
        fill(self, result, instruction->dtype, self->operands->scalars[instruction->index]);
        break;
    case PF_CODE_CONSTANT: fill(self, result, instruction->dtype, instruction->value); break;
    case PF_CODE_CAST:
        cast(self, result, instruction->dtype, self->values[step->operands[0]],
             instructions[instruction->operands[0]].dtype, at->count);
        break;
    default: break; /* the others have a kernel */
    }
    return result;
}

static shortcut find_shortcut(const pf_evaluator *self, const pf_step *step) {
    const pf_instruction *instructions = self->schedule.program->instructions;
    const pf_instruction *instruction = &instructions[step->instruction];
    const pf_kernels *kernels = self->kernels;
    if (step->kind != PF_STEP_COMPUTE)
        return (shortcut){0};
    switch (instruction->code) {
    case PF_CODE_OP: {
        const pf_dtype held = pf_dtypes[instructions[instruction->operands[0]].dtype].held_as;
        return (shortcut){.kernel = kernels->ops[held][instruction->index]};
    }
    case PF_CODE_MULTIPLY_ADD:
        return (shortcut){.kernel = kernels->multiply_add[instruction->dtype][instruction->index]};
    case PF_CODE_WHERE: {
        const bool narrow = pf_dtypes[instruction->dtype].held_as == PF_FLOAT32;
        return (shortcut){.kernel = narrow ? kernels->where32 : kernels->where64};
    }
    case PF_CODE_LOAD:
        if (!is_held_as_stored(instruction->dtype) ||
            self->operands->loads[instruction->index].dtype != instruction->dtype)
            return (shortcut){0};
        return (shortcut){.load = &self->loads[instruction->index],
                          .size = pf_dtypes[instruction->dtype].size};
    default: return (shortcut){0};
    }
}

static __attribute__((noinline)) const void *run_slowly(pf_evaluator *self, const pf_step *step,
                                                        float *result, const place *at) {
    if (step->kind == PF_STEP_COMPUTE)
        return compute(self, step, result, at);
    if (step->kind == PF_STEP_LOOK_UP) {
        const cursor from = load_cursor(self, step->load, at);
        self->kernels->look_up(result, (const float *)&self->registers[step->operands[0]],
                               (const uint8_t *)from.memory + from.offset, from.stride, at->count);
    } else {
        for (int byte = 0; byte < PF_BLOCK; byte++)
            result[byte] = (float)byte;
    }
    return result;
}

/* The last step writes to `destination`, unless that is NULL. */
static void run_steps(pf_evaluator *self, int first, int last, const place *at, void *destination) {
    const bool loads_may_stay = !self->period && at->count % PF_BLOCK_STEP == 0;
    const void **values = self->values;
    for (int i = first; i < last; i++) {
        const pf_step *step = &self->schedule.steps[i];
        const shortcut *quick = &self->shortcuts[i];
        const pf_row_access *from = quick->load;
        float *result = destination && i == last - 1 ? destination : &self->registers[step->result];
        if (quick->kernel) {
            const void *operands[] = {values[step->operands[0]], values[step->operands[1]],
                                      values[step->operands[2]]};
            quick->kernel(result, operands, at->count);
            values[step->result] = result;
        } else if (from && loads_may_stay &&
                   (at->along_channels ? from->channel_stride : from->pixel_stride) ==
                       quick->size) {
            values[step->result] = from->memory + cursor_at(from, at, 0).offset;
        } else {
            values[step->result] = run_slowly(self, step, result, at);
        }
    }
}

static void compute_block(pf_evaluator *self, const place *at, void *destination) {
    if (at->along_channels || at->channel == 0)
        pf_lookahead_fetch(&self->lookahead, at->along_channels ? at->channel : at->pixel,
                           at->count);
    run_steps(self, self->schedule.setup_count, self->schedule.step_count, at, destination);
}

/* Writes one result to `to` as contiguous elements of the output's type, and returns `to`; but if
 * `may_stay`, and its register already holds those very bytes, returns the register. */
static const void *pack_result(pf_evaluator *self, int lane, void *to, int count, bool may_stay) {
    const pf_program *program = self->schedule.program;
    const pf_dtype stored = self->output.dtype;
    const void *own = self->values[self->schedule.results[lane]];
    const void *values = own;
    pf_dtype dtype = program->instructions[program->results[lane]].dtype;

    if (stored != program->result_dtype) {
        values = pf_cast_block(self->kernels, &self->casts[0], program->result_dtype, values, dtype,
                               count);
        dtype = program->result_dtype;
    }
    if (pf_dtypes[dtype].held_as != PF_FLOAT32 || pf_dtypes[stored].held_as != PF_FLOAT32)
        values = pf_cast_block(self->kernels, &self->casts[1], stored, values, dtype, count);
    if (may_stay && values == own && is_held_as_stored(stored))
        return own;
    self->kernels->pack[stored](to, values, count);
    return to;
}

static void store_results(pf_evaluator *self, const place *at) {
    const int lanes = self->schedule.program->result_count;
    const int size = pf_dtypes[self->output.dtype].size;
    const cursor first = cursor_at(&self->output, at, 0);

    if (lanes > 1 && self->output.channel_stride == size && first.stride == (int64_t)lanes * size) {
        const void *planes[PF_MAX_LANES];
        for (int lane = 0; lane < lanes; lane++)
            planes[lane] = pack_result(self, lane, &self->planes[lane], at->count, true);
        self->kernels->interleave(first.memory + first.offset, planes, lanes, at->count, size);
        return;
    }
    for (int lane = 0; lane < lanes; lane++) {
        char *to = first.memory + cursor_at(&self->output, at, lane).offset;
        if (first.stride == size)
            pack_result(self, lane, to, at->count, false);
        else
            pf_copy_strided(to, first.stride, pack_result(self, lane, &self->raw, at->count, true),
                            size, at->count, size);
    }
}

/* A result that needs no cast is computed straight into the output. */
static void run_block(pf_evaluator *self, const place *at) {
    const pf_program *program = self->schedule.program;
    const cursor to = cursor_at(&self->output, at, 0);
    const bool direct = program->result_count == 1 && to.dtype == program->result_dtype &&
                        to.dtype == program->instructions[program->results[0]].dtype &&
                        is_block(&to, at->count);
    char *destination = direct ? to.memory + to.offset : NULL;
    compute_block(self, at, destination);
    if (!direct || self->values[self->schedule.results[0]] != destination)
        store_results(self, at);
}

static void run_along_channels(pf_evaluator *self, int64_t pixels, int64_t channels) {
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        for (int64_t channel = 0; channel < channels; channel += PF_BLOCK)
            run_block(self,
                      &(place){pixel, channel, true, (int)pf_min(PF_BLOCK, channels - channel)});
}

static void run_along_pixels(pf_evaluator *self, int64_t pixels, int64_t channels) {
    for (int64_t pixel = 0; pixel < pixels; pixel += PF_BLOCK)
        for (int64_t channel = 0; channel < channels; channel++)
            run_block(self, &(place){pixel, channel, false, (int)pf_min(PF_BLOCK, pixels - pixel)});
}

/* Whether the step from a pixel's last channel to the next pixel is like any other. */
static bool is_even(const pf_row_access *access, int64_t channels) {
    return access->pixel_stride == channels * access->channel_stride;
}

/* A value for each channel, as in `image * weights`, can be laid out as if it were even. */
static bool is_periodic(const pf_row_access *load, const pf_row *row) {
    return load->memory && load->pixel_stride == 0 && row->channels <= LONGEST_PERIOD &&
           row->pixels * row->channels >= 2 * (int64_t)PF_BLOCK;
}

static void lay_out_patterns(pf_evaluator *self, int64_t channels) {
    for (int i = 0; i < self->schedule.program->load_count; i++) {
        pf_row_access *load = &self->loads[i];
        if (is_even(load, channels))
            continue;
        char *pattern = self->patterns[i].bytes;
        const int64_t size = pf_dtypes[load->dtype].size, bytes = size * channels;
        pf_copy_strided(pattern, size, load->memory + load->offset, load->channel_stride, channels,
                        size);
        pf_copy_strided(pattern + bytes, bytes, pattern, 0, pf_divide_up(PF_BLOCK, channels),
                        bytes);
        *load = (pf_row_access){pattern, 0, 0, size, load->dtype};
        self->period = channels;
    }
}

static void locate_loads(pf_evaluator *self, const pf_row *row) {
    self->period = 0;
    for (int i = 0; i < self->schedule.program->load_count; i++)
        self->loads[i] = pf_row_locate(row, &self->operands->loads[i]);
}

static void look_ahead(pf_evaluator *self, int64_t pixels, int64_t per_pixel) {
    pf_lookahead_start(&self->lookahead, self->loads, self->schedule.program->load_count, pixels,
                       per_pixel);
}

void pf_evaluator_seek(pf_evaluator *self, const pf_row *row) {
    locate_loads(self, row);
    look_ahead(self, row->pixels, 1);
}

const void *pf_evaluate_block(pf_evaluator *self, int64_t pixel, int count, pf_dtype dtype) {
    const pf_program *program = self->schedule.program;
    compute_block(self, &(place){.pixel = pixel, .count = count}, NULL);
    const void *values = pf_cast_block(self->kernels, &self->casts[0], program->result_dtype,
                                       self->values[self->schedule.results[0]],
                                       program->instructions[program->results[0]].dtype, count);
    return pf_cast_block(self->kernels, &self->casts[1], dtype, values, program->result_dtype,
                         count);
}

void pf_evaluate_row(pf_evaluator *self, const pf_row *row, const pf_row_access *filtered,
                     const pf_row_access *output) {
    const pf_program *program = self->schedule.program;
    self->filtered = filtered ? *filtered : (pf_row_access){0};
    self->output = *output;
    locate_loads(self, row);
    bool even = is_even(output, row->channels) && is_even(&self->filtered, row->channels);
    for (int i = 0; i < program->load_count; i++)
        even &= is_even(&self->loads[i], row->channels) || is_periodic(&self->loads[i], row);

    const bool one_run = program->per_pixel || row->channels == 1;
    const bool long_pixels = row->channels >= pf_min(row->pixels, PF_BLOCK / 8);
    if (!one_run && even)
        lay_out_patterns(self, row->channels);
    look_ahead(self, one_run || even || !long_pixels ? row->pixels : 0,
               !one_run && even ? row->channels : 1);

    if (one_run)
        run_along_pixels(self, row->pixels, 1);
    else if (even)
        run_along_channels(self, 1, row->pixels * row->channels);
    else if (long_pixels)
        run_along_channels(self, row->pixels, row->channels);
    else
        run_along_pixels(self, row->pixels, row->channels);
}

pf_evaluator *pf_evaluator_create(const pf_kernels *kernels, const pf_program *program,
                                  const pf_operands *operands) {
    pf_schedule schedule;
    pf_schedule_build(&schedule, program);
    const size_t blocks = (size_t)schedule.register_count + (size_t)program->load_count +
                          (size_t)program->result_count;
    pf_evaluator *self = aligned_alloc(PF_CACHE_LINE, sizeof(*self) + blocks * sizeof(block));
    if (!self)
        return NULL;

    self->kernels = kernels;
    self->operands = operands;
    memcpy(&self->schedule, &schedule,
           offsetof(pf_schedule, steps) + schedule.step_count * sizeof(pf_step));
    self->patterns = &self->registers[schedule.register_count];
    self->planes = &self->patterns[program->load_count];
    self->period = 0;
    for (int i = 0; i < schedule.step_count; i++)
        self->shortcuts[i] = find_shortcut(self, &schedule.steps[i]);
    memset(&self->lookahead, 0, sizeof self->lookahead);
    self->values[0] = NULL; /* which a step without operands names */
    run_steps(self, 0, schedule.setup_count, &(place){.count = PF_BLOCK}, NULL);
    return self;
}
