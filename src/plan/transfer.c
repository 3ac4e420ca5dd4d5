#include "plan/transfer.h"

#include "plan/bind.h"

#include <string.h>

pf_block pf_block_of(const pf_buffer *buffer, const int64_t *origin) {
    pf_block block = {{.memory = buffer->data, .dtype = buffer->dtype},
                      buffer->ndim,
                      pf_region_at(buffer->ndim, origin, buffer->shape)};
    for (int i = 0; i < buffer->ndim; i++) {
        block.access.strides[i] = buffer->shape[i] > 1 ? buffer->strides[i] : 0;
        block.access.offset -= block.region.start[i] * block.access.strides[i];
    }
    return block;
}

static int64_t extent(const pf_block *block, int axis) {
    return block->region.stop[axis] - block->region.start[axis];
}

int64_t pf_block_range(const pf_block *block, size_t *bytes) {
    int64_t lowest = block->access.offset;
    *bytes = pf_dtype_size(block->access.dtype);
    for (int i = 0; i < block->ndim; i++) {
        const int64_t stride = block->access.strides[i];
        lowest += stride * (stride < 0 ? block->region.stop[i] - 1 : block->region.start[i]);
        *bytes += (size_t)(pf_abs(stride) * (extent(block, i) - 1));
    }
    return lowest;
}

double pf_block_bytes(const pf_block *block) {
    double bytes = pf_dtypes[block->access.dtype].size;
    for (int i = 0; i < block->ndim; i++)
        bytes *= block->access.strides[i] ? (double)extent(block, i) : 1;
    return bytes;
}

int64_t pf_row_pitch(int64_t bytes) {
    return bytes < PF_LEAST_PITCHED_BYTES ? bytes : pf_round_up(bytes, PF_PITCH_ALIGNMENT);
}

pf_block pf_block_pitched(const pf_block *block, int pitched_axis, size_t *bytes) {
    pf_block packed = {{.dtype = block->access.dtype}, block->ndim, block->region};
    int order[PF_MAX_DIMS];
    pf_axes_by_stride(block->ndim, block->access.strides, order);
    int64_t stride = pf_dtypes[block->access.dtype].size;
    for (int i = block->ndim - 1; i >= 0; i--) {
        const int axis = order[i];
        if (block->access.strides[axis] == 0)
            continue;
        if (axis == pitched_axis)
            stride = pf_row_pitch(stride);
        packed.access.strides[axis] = block->access.strides[axis] < 0 ? -stride : stride;
        stride *= extent(block, axis);
    }
    packed.access.offset = -pf_block_range(&packed, bytes);
    return packed;
}

pf_block pf_block_packed(const pf_block *block, size_t *bytes) {
    return pf_block_pitched(block, -1, bytes);
}

pf_block pf_block_distinct(const pf_block *block) {
    pf_block distinct = *block;
    for (int i = 0; i < block->ndim; i++)
        if (block->access.strides[i] == 0)
            distinct.region.stop[i] = block->region.start[i] + 1;
    return distinct;
}

pf_status pf_block_copy(const pf_engine *engine, const pf_block *to, const pf_block *from,
                        const pf_run_options *options, pf_error *error) {
    const pf_region region = pf_block_distinct(to).region;
    pf_stage stage;
    pf_instruction load;
    pf_job job = {
        .threads = options->threads, .disable = options->disable, .stream = options->stream};
    pf_bind_copy(&to->access, &from->access, to->ndim, &region, &stage, &load, &job);
    return engine->ops->run(engine->context, &job, error);
}

bool pf_blocks_alike(const pf_block *a, const pf_block *b) {
    for (int i = 0; i < a->ndim; i++)
        if (extent(a, i) != extent(b, i) ||
            (extent(a, i) > 1 && a->access.strides[i] != b->access.strides[i]))
            return false;
    return true;
}

/* Host memory with gaps goes by way of a packed twin of the device's block. */
static pf_status transfer(const pf_engine *engine, const pf_block *packed, const pf_block *host,
                          bool upload, const pf_run_options *options, pf_error *error) {
    const bool direct = pf_blocks_alike(packed, host);
    pf_block twin = direct ? *host : *packed;
    size_t bytes;
    const int64_t lowest = pf_block_range(&twin, &bytes);
    pf_engine cpu;
    PF_TRY(pf_engine_open((pf_device){PF_BACKEND_CPU, 0}, &cpu, error));
    if (!direct)
        PF_TRY(cpu.ops->alloc(cpu.context, bytes, &twin.access.memory, error));

    char *start = (char *)twin.access.memory + lowest;
    pf_status status = PF_OK;
    if (upload && !direct)
        status = pf_block_copy(&cpu, &twin, host, options, error);
    if (status == PF_OK)
        status = upload ? engine->ops->upload(engine->context, packed->access.memory, start, bytes,
                                              options->stream, error)
                        : engine->ops->download(engine->context, start, packed->access.memory,
                                                bytes, options->stream, error);
    if (status == PF_OK && !upload && !direct)
        status = pf_block_copy(&cpu, host, &twin, options, error);
    if (!direct)
        cpu.ops->free(cpu.context, twin.access.memory);
    return status;
}

pf_status pf_block_upload(const pf_engine *engine, const pf_block *packed, const pf_block *host,
                          const pf_run_options *options, pf_error *error) {
    return transfer(engine, packed, host, true, options, error);
}

pf_status pf_block_download(const pf_engine *engine, const pf_block *host, const pf_block *packed,
                            const pf_run_options *options, pf_error *error) {
    return transfer(engine, packed, host, false, options, error);
}
