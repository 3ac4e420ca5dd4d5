/* Host data on a model of a GPU. The model computes with the CPU's kernels, and runs each stream's
 * work either at once or as late as it may, so that a missing wait gives wrong bytes. */
#include "gpu/context.h"
#include "plan/pieces.h"
#include "plan/run.h"
#include "support/rows.h"

#include <stdlib.h>
#include <string.h>

enum { STREAMS = 3, MOST_WORK = 1 << 12 };

typedef struct event {
    int stream, count;
} event;

typedef struct kernel {
    pf_job job;
    pf_stage stage;
    pf_instruction only; /* a copy's program does not outlast the call */
} kernel;

typedef struct work {
    enum { COPY, WAIT, RUN, FREE } kind;
    pf_rows_copy copy;
    event awaited;
    void *object;
} work;

static struct model {
    struct stream {
        work work[MOST_WORK];
        int queued, done;
    } streams[STREAMS];
    int stream_count, event_count;
    event events[16];
    unsigned eager; /* a bit for each stream */
    size_t total, largest, free_bytes, least_free, uploaded, direct, launches;
    size_t kept_bytes;     /* that only a trim makes free */
    size_t failing_launch; /* from 1; some drivers allocate only when a kernel needs the memory */
    const char *caller_pinned[2][2];
} gpu;

static int index_of(const void *stream) {
    return stream ? (int)((const struct stream *)stream - gpu.streams) : 0;
}

static void run_until(event mark) {
    struct stream *stream = &gpu.streams[mark.stream];
    while (stream->done < mark.count) {
        const work *next = &stream->work[stream->done++ % MOST_WORK];
        const pf_rows_copy *copy = &next->copy;
        for (size_t row = 0; next->kind == COPY && row < copy->rows; row++) {
            char *host = (char *)copy->host + row * copy->host_pitch;
            char *device = (char *)copy->memory + copy->offset + row * copy->pitch;
            memcpy(copy->upload ? device : host, copy->upload ? host : device, copy->width);
        }
        if (next->kind == WAIT)
            run_until(next->awaited);
        if (next->kind == RUN && pf_cpu_backend.run(NULL, next->object, NULL) != PF_OK)
            abort();
        free(next->object);
    }
}

static pf_status queue(const void *handle, work item) {
    const int index = index_of(handle);
    struct stream *stream = &gpu.streams[index];
    run_until((event){index, stream->queued - MOST_WORK + 1});
    stream->work[stream->queued++ % MOST_WORK] = item;
    if (gpu.eager >> index & 1)
        run_until((event){index, stream->queued});
    return PF_OK;
}

/* NOLINTBEGIN(misc-unused-parameters): the model needs few of the arguments. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static pf_status borrow(void *context, size_t bytes, void *stream, void **memory, pf_error *error) {
    if (bytes + gpu.kept_bytes > gpu.free_bytes || bytes > gpu.largest)
        return pf_fail(error, PF_ERROR_MEMORY, "the model is out of memory");
    gpu.free_bytes -= bytes;
    gpu.least_free = gpu.free_bytes < gpu.least_free ? gpu.free_bytes : gpu.least_free;
    char *block = memset(malloc(bytes + 64), 0xA5, bytes + 64);
    memcpy(block, &bytes, sizeof bytes);
    *memory = block + 64;
    return PF_OK;
}

static void give_back(void *context, void *memory, void *stream) {
    size_t bytes;
    memcpy(&bytes, (char *)memory - 64, sizeof bytes);
    gpu.free_bytes += bytes;
    queue(stream, (work){FREE, .object = (char *)memory - 64});
}

static pf_status wait_for(void *context, void *stream, pf_error *error) {
    run_until((event){index_of(stream), gpu.streams[index_of(stream)].queued});
    return PF_OK;
}

static pf_status run(void *context, const pf_job *job, pf_error *error) {
    if (++gpu.launches == gpu.failing_launch)
        return pf_fail(error, PF_ERROR_MEMORY, "the model is out of memory");
    kernel *copy = malloc(sizeof *copy);
    *copy = (kernel){*job, *job->stage, job->stage->store.instructions[0]};
    copy->job.stage = &copy->stage;
    if (copy->stage.store.instruction_count == 1)
        copy->stage.store.instructions = &copy->only;
    return queue(job->stream, (work){RUN, .object = copy});
}

static void capacity(void *device, uint64_t *total, uint64_t *largest) {
    *total = gpu.total;
    *largest = gpu.largest;
}

static pf_status alloc_pinned(void *device, size_t bytes, void **host, pf_error *error) {
    *host = malloc(bytes);
    return PF_OK;
}

static void free_pinned(void *device, void *host) {
    free(host);
}

static bool is_pinned(void *device, const void *host, size_t bytes) {
    for (int i = 0; i < 2; i++)
        if ((const char *)host >= gpu.caller_pinned[i][0] &&
            (const char *)host + bytes <= gpu.caller_pinned[i][1])
            return true;
    return false;
}

static pf_status open_stream(void *device, void **stream, pf_error *error) {
    *stream = &gpu.streams[++gpu.stream_count];
    return PF_OK;
}

static pf_status mark(void *device, void *stream, void **marked, pf_error *error) {
    *marked = *marked ? *marked : &gpu.events[gpu.event_count++];
    *(event *)*marked = (event){index_of(stream), gpu.streams[index_of(stream)].queued};
    return PF_OK;
}

static pf_status follow(void *device, void *stream, void *marked, pf_error *error) {
    return queue(stream, (work){WAIT, .awaited = *(event *)marked});
}

static pf_status finish(void *device, void *marked, pf_error *error) {
    run_until(*(event *)marked);
    return PF_OK;
}

static pf_status copy_rows(void *device, const pf_rows_copy *copy, void *stream, pf_error *error) {
    gpu.uploaded += copy->upload ? copy->rows * copy->width : 0;
    gpu.direct += is_pinned(device, copy->host, 1) ? copy->rows * copy->width : 0;
    return queue(stream, (work){COPY, .copy = *copy});
}

static pf_status move(void *device, void *memory, size_t to, size_t from, size_t bytes,
                      void *stream, pf_error *error) {
    if (to < from + bytes && from < to + bytes)
        return pf_fail(error, PF_ERROR_DEVICE, "the ranges of a move overlap");
    const pf_rows_copy copy = {true, (char *)memory + from, memory, to, 0, 0, bytes, 1};
    return queue(stream, (work){COPY, .copy = copy});
}

static void trim(void *device) {
    gpu.kept_bytes = 0;
}

static const pf_queue_ops *queues(void *context, void **device) {
    static const pf_queue_ops ops = {
        .capacity = capacity,
        .alloc_pinned = alloc_pinned,
        .free_pinned = free_pinned,
        .is_pinned = is_pinned,
        .open_stream = open_stream,
        .mark = mark,
        .follow = follow,
        .finish = finish,
        .copy = copy_rows,
        .move = move,
        .trim = trim,
    };
    *device = &gpu;
    return &ops;
}

#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

static void start_model(size_t total, size_t largest, size_t free_bytes) {
    gpu.total = total;
    gpu.largest = largest;
    gpu.free_bytes = gpu.least_free = free_bytes;
    gpu.uploaded = gpu.direct = gpu.launches = gpu.kept_bytes = gpu.failing_launch = 0;
    memset((void *)gpu.caller_pinned, 0, sizeof gpu.caller_pinned);
}

static void pin(int slot, tensor t) {
    gpu.caller_pinned[slot][0] = (char *)t.block->bytes;
    gpu.caller_pinned[slot][1] = (char *)t.block->bytes + t.block->size;
}

static pf_status write_rows(void *user, int64_t first_row, const pf_buffer *rows, pf_error *error) {
    (void)error;
    const size_t row = rows->ndim ? (size_t)rows->strides[0] : pf_dtype_size(rows->dtype);
    memcpy((char *)user + (size_t)first_row * row, rows->data,
           (size_t)(rows->ndim ? rows->shape[0] : 1) * row);
    return PF_OK;
}

static pf_status run_on_model(pf_array *result, tensor output, bool streams, size_t max_memory) {
    static const pf_backend_ops ops = {
        .borrow = borrow, .give_back = give_back, .wait = wait_for, .queues = queues, .run = run};
    const pf_engine engine = {{PF_BACKEND_OPENCL, 0}, &ops, NULL};
    const pf_run_options options = {.device = engine.device, .max_memory = max_memory};
    const pf_row_sink sink = {.row_multiple = 5, .user = tensor_pack(output), .write = write_rows};
    const size_t free_bytes = gpu.free_bytes;
    pf_call call;
    pf_status status =
        streams ? pf_call_init_stream(&call, plan_of(result), &sink, &options, &last_error)
                : pf_call_init(&call, plan_of(result), &output.buffer, &options, &last_error);
    if (status == PF_OK)
        status = (gpu.kept_bytes ? pf_run_as_fits : pf_run_in_pieces)(&call, &engine, &last_error);
    pf_call_clear(&call);
    wait_for(NULL, NULL, NULL);
    assert_int_equal(gpu.free_bytes, free_bytes);
    if (streams)
        tensor_unpack(output, sink.user);
    return status;
}

static tensor like(tensor t, unsigned memory, rng *random) {
    return tensor_create(t.buffer.dtype, t.buffer.ndim, t.buffer.shape, memory, random);
}

TEST(every_order_of_the_streams_gives_the_same_bytes) {
    static const char *const texts[] = {
        "resize(a, width=50)",
        "resize(a, width=130, filter='linear')",
        "resize(a, width=9, height=4, filter='nearest')",
        "resize(resize(a, width=80), width=40) + b[0, :40]",
        "resize(transpose(a, (1, 0, 2))[::-1], width=100)",
        "a[::-1] + b",
        "a[1:] - a[:-1] + b[7]",
        "a + a[::-1]",
        "a - mean(a)",
        "b - sum(a, axis=0)",
        "max(a, axis=(0, 1)) + min(b)",
        "reshape(a, (-1,))[::3]",
        "a[:, 3, 0] * 2",
    };
    for (int i = 0; i < case_count(40) * COUNT_OF(texts); i++) {
        const size_t scratch = scratch_mark();
        const char *text = texts[i % COUNT_OF(texts)];
        describe_case("case %d, %s", i, text);
        rng random = rng_for(__func__, i);
        const int64_t shape[] = {rng_int(&random, 60, 200), rng_int(&random, 40, 120), 3};
        const tensor a = tensor_noise(PF_UINT8, 3, shape, 0, 255, &random);
        const tensor b = tensor_dense_noise(PF_INT16, 3, shape, 0, 999, &random);
        const pf_row_source manner = {.order = (pf_row_order)rng_int(&random, 0, 1),
                                      .restartable = rng_one_in(&random, 2),
                                      .row_multiple = rng_int(&random, 0, 1) * 8};
        const bool fed = rng_one_in(&random, 3), streams = rng_one_in(&random, 3);
        pf_array *whole =
            fed ? wrap(&cpu_target, tensor_clone(a, MEMORY_DENSE, NULL)) : wrap(&cpu_target, a);
        const tensor expected = evaluate(&cpu_target, calculate(text, whole, wrap(&cpu_target, b)));
        pf_array *result =
            calculate(text, fed ? feed_of(a, manner)->array : whole, wrap(&cpu_target, b));
        const tensor got = like(expected, memory_draw(&random) | MEMORY_MARGINS, &random);

        start_model(1 << 30, 1 << 30, 1 << 30);
        gpu.eager = (unsigned)rng_int(&random, 0, 7);
        if (rng_one_in(&random, 2))
            pin(0, a);
        if (rng_one_in(&random, 2))
            pin(1, got);
        assert_int_equal(run_on_model(result, got, streams, 1), PF_ERROR_LIMIT);
        const size_t limit = memory_asked() * (size_t)rng_int(&random, 2, 8) / 2;
        REQUIRE_OK(run_on_model(result, got, streams, limit));
        REQUIRE(gpu.free_bytes - gpu.least_free <= limit, "the limit was passed");
        require_guards(got);
        require_same_bytes(got, expected);
        scratch_release(scratch);
    }
}

TEST(each_byte_crosses_once_and_pinned_ones_directly) {
    static const char *const texts[] = {"resize(a, width=200)", "uint8(a - mean(a) + a[0])"};
    rng random = rng_for(__func__, 0);
    const tensor a = tensor_dense_noise(PF_UINT8, SHAPE(1500, 401, 4), 0, 255, &random);
    const size_t bytes = (size_t)tensor_count(a);
    for (int i = 0; i < 3; i++) {
        pf_array *result = calculate(texts[i / 2], wrap(&cpu_target, a), NULL);
        const tensor expected = evaluate(&cpu_target, result), got = like(expected, 0, NULL);
        start_model(1 << 30, 1 << 30, 1 << 30);
        pin(0, a);
        pin(1, got);
        REQUIRE_OK(run_on_model(result, got, false, i == 1 ? bytes / 4 : 0));
        require_same_bytes(got, expected);
        assert_in_range(gpu.uploaded, bytes, bytes + 8); /* and the sum */
        assert_int_equal(gpu.direct, bytes + (size_t)tensor_count(got));
        REQUIRE(gpu.launches > 1, "nothing could overlap");
    }
}

TEST(a_small_or_busy_device_gets_smaller_pieces) {
    rng random = rng_for(__func__, 0);
    const tensor a = tensor_dense_noise(PF_UINT8, SHAPE(1000, 300, 3), 0, 255, &random);
    pf_array *result = calculate("resize(a, width=200)", wrap(&cpu_target, a), NULL);
    const tensor expected = evaluate(&cpu_target, result);
    const size_t ample = 1 << 30, small = 200 << 10;
    const size_t devices[][3] = {
        {small, small, small}, {ample, small, ample}, {ample, ample, small}};
    for (int i = 0; i < COUNT_OF(devices); i++) {
        const tensor got = like(expected, 0, NULL);
        start_model(devices[i][0], devices[i][1], devices[i][2]);
        REQUIRE_OK(run_on_model(result, got, false, 0));
        require_same_bytes(got, expected);
        start_model(devices[i][0] / 100, devices[i][1] / 100, devices[i][2] / 100);
        assert_int_equal(run_on_model(result, got, false, 0), PF_ERROR_MEMORY);
        REQUIRE_ERROR(PF_ERROR_MEMORY, "memory");
    }
}

/* The job is small enough to be tried whole at first. */
TEST(memory_kept_for_later_is_freed_when_it_is_short) {
    rng random = rng_for(__func__, 0);
    const tensor a = tensor_dense_noise(PF_UINT8, SHAPE(100, 30, 3), 0, 255, &random);
    pf_array *result = calculate("a + 1", wrap(&cpu_target, a), NULL);
    const tensor expected = evaluate(&cpu_target, result), got = like(expected, 0, NULL);
    start_model(1 << 30, 1 << 30, 1 << 30);
    gpu.kept_bytes = gpu.free_bytes;
    REQUIRE_OK(run_on_model(result, got, false, 0));
    require_same_bytes(got, expected);
}

TEST(a_run_does_not_start_again_from_an_input_that_it_has_overwritten) {
    rng random = rng_for(__func__, 0);
    const tensor b = tensor_dense_noise(PF_UINT8, SHAPE(200, 300), 0, 99, &random);
    const tensor first = tensor_dense_noise(PF_UINT8, SHAPE(200, 300), 1, 99, &random);
    const char *text = "uint8(b + max(a))";
    const tensor expected =
        evaluate(&cpu_target, calculate(text, wrap(&cpu_target, first), wrap(&cpu_target, b)));
    int recovered = 0;
    for (size_t launch = 1; launch == 1 || gpu.launches >= launch - 1; launch++) {
        const tensor a = tensor_clone(first, MEMORY_DENSE, NULL);
        start_model(100 << 10, 100 << 10, 100 << 10);
        gpu.failing_launch = launch;
        pin(0, a);
        const pf_status status =
            run_on_model(calculate(text, wrap(&cpu_target, a), wrap(&cpu_target, b)), a, false, 0);
        recovered += status == PF_OK;
        if (status == PF_OK)
            require_same_bytes(a, expected);
        else
            assert_int_equal(status, PF_ERROR_MEMORY);
    }
    REQUIRE(recovered > 1, "no run started again");
}

TEST(long_jobs_are_cut_into_launches) {
    const pf_gpu_target device = {.multiprocessors = 4, .max_blocks = INT32_MAX};
    const pf_stage stage = {.kind = PF_STAGE_MAP, .store.instruction_count = 256};
    pf_job job = {.stage = &stage, .ndim = 1, .region.stop = {1 << 20}};
    static pf_gpu_kernel configured;
    configured = (pf_gpu_kernel){.target = &device, .job = &job, .blocks = 1 << 12};
    REQUIRE(pf_gpu_blocks_per_launch(&configured) >= configured.blocks, "a short job was cut");
    job.region.stop[0] <<= 10;
    configured.blocks <<= 10;
    assert_in_range(pf_gpu_blocks_per_launch(&configured), 1 << 12, configured.blocks / 100);

    /* Terrain's work follows its faults, not its programs. */
    configured.blocks = job.region.stop[0] = 1 << 12;
    configured.steps_per_block = 0x1p28;
    assert_int_equal(pf_gpu_blocks_per_launch(&configured), device.multiprocessors);
}

TEST(handles_overlap_only_themselves) {
    char memory[64];
    const pf_buffer first = pf_buffer_dense(memory, PF_UINT8, SHAPE(32));
    const pf_buffer second = pf_buffer_dense(memory + 16, PF_UINT8, SHAPE(32));
    pf_given a = {.block = pf_block_of(&first, NULL)}, b = {.block = pf_block_of(&second, NULL)};
    assert_true(pf_givens_overlap(&a, &b));
    a.device.backend = b.device.backend = PF_BACKEND_OPENCL;
    assert_false(pf_givens_overlap(&a, &b));
    assert_true(pf_givens_overlap(&a, &a));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENTRY(every_order_of_the_streams_gives_the_same_bytes),
        ENTRY(each_byte_crosses_once_and_pinned_ones_directly),
        ENTRY(a_small_or_busy_device_gets_smaller_pieces),
        ENTRY(memory_kept_for_later_is_freed_when_it_is_short),
        ENTRY(a_run_does_not_start_again_from_an_input_that_it_has_overwritten),
        ENTRY(long_jobs_are_cut_into_launches),
        ENTRY(handles_overlap_only_themselves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
