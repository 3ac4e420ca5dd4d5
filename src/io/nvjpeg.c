/* The GPU codec, through nvJPEG, which is loaded at run time. Its handle serves any thread, and its
 * states one at a time. It works in the current context, so each call here pushes the device's. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "gpu/nvjpeg_api.h"
#include "io/gpu_codec.h"

#define OK(status) ((status) == PF_NVJPEG_STATUS_SUCCESS)

const pf_backend pf_gpu_codec_backend = PF_BACKEND_CUDA;

struct pf_gpu_codec {
    struct {
        PF_CUDA_FUNCTIONS(PF_LIBRARY_MEMBER)
    } driver;
    struct {
        PF_NVJPEG_FUNCTIONS(PF_LIBRARY_MEMBER)
    } api;
    pf_cu_context context;
    pf_nvj_handle handle;
    int engines;
};

/* The states are made at their first use: one for the engines takes over 0.1 s. */
struct pf_gpu_lane {
    const pf_gpu_codec *codec;
    pf_cu_stream stream;
    pf_cu_event event;
    pf_nvj_header header;
    pf_nvj_state state;
    pf_nvj_decoder decoder; /* this and the next three are for a device without engines */
    pf_nvj_decoding decoding;
    pf_nvj_pinned pinned;
    pf_nvj_scratch scratch;
    pf_nvj_encoder encoder;
    pf_nvj_encoding encoding;
};

static bool enter(const pf_gpu_codec *codec) {
    return codec->driver.cuCtxPushCurrent_v2(codec->context) == PF_CUDA_SUCCESS;
}

static bool leave(const pf_gpu_codec *codec, bool result) {
    pf_cu_context context;
    codec->driver.cuCtxPopCurrent_v2(&context);
    return result;
}

/* Chroma is interpolated, as libjpeg does it, by the releases that can. */
static bool create_handle(pf_gpu_codec *codec, unsigned backend) {
    return OK(codec->api.nvjpegCreateEx(backend, NULL, NULL,
                                        PF_NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION,
                                        &codec->handle)) ||
           OK(codec->api.nvjpegCreateEx(backend, NULL, NULL, 0, &codec->handle));
}

static bool start(pf_gpu_codec *codec, bool may_use_engines) {
    if (!may_use_engines || !create_handle(codec, PF_NVJPEG_BACKEND_HARDWARE))
        return create_handle(codec, PF_NVJPEG_BACKEND_DEFAULT);
    unsigned engines = 1, cores = 1;
    codec->api.nvjpegGetHardwareDecoderInfo(codec->handle, &engines, &cores);
    codec->engines = (int)pf_min(pf_max((int64_t)engines * cores, 1), PF_LARGEST_GPU_BATCH);
    return true;
}

static pf_status find_context(pf_gpu_codec *codec, int index, int *version, pf_error *error) {
    static const char *const names[] = {PF_CUDA_FUNCTIONS(PF_LIBRARY_NAME)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    int handle;
    if (!library || pf_library_bind(library, names, PF_COUNT(names), &codec->driver) ||
        codec->driver.cuDriverGetVersion(version) != PF_CUDA_SUCCESS ||
        codec->driver.cuDeviceGet(&handle, index) != PF_CUDA_SUCCESS ||
        codec->driver.cuDevicePrimaryCtxRetain(&codec->context, handle) != PF_CUDA_SUCCESS)
        return pf_fail(error, PF_ERROR_DEVICE, "CUDA gives nvJPEG no context on cuda:%d", index);
    return PF_OK;
}

static pf_status load(pf_gpu_codec *codec, int index, pf_error *error) {
    static const struct {
        int major;
        const char *name;
    } releases[] = {{13, "libnvjpeg.so.13"}, {12, "libnvjpeg.so.12"}};
    static const char *const names[] = {PF_NVJPEG_FUNCTIONS(PF_LIBRARY_NAME)};
    const char *setting = getenv("PIXFUSE_NVJPEG"), *unfit = NULL;
    const bool may_use_engines = !setting || !*setting;
    if (!may_use_engines && strcmp(setting, "kernels") != 0)
        return pf_fail(error, PF_ERROR_DEVICE, "%s",
                       strcmp(setting, "off") == 0 ? "PIXFUSE_NVJPEG is off"
                                                   : "PIXFUSE_NVJPEG is neither kernels nor off");
    int version;
    PF_TRY(find_context(codec, index, &version, error));
    for (size_t i = 0; i < PF_COUNT(releases); i++) {
        void *library =
            releases[i].major <= version / 1000 ? pf_library_find_cuda(releases[i].name) : NULL;
        if (library && !pf_library_bind(library, names, PF_COUNT(names), &codec->api) &&
            enter(codec) && leave(codec, start(codec, may_use_engines)))
            return PF_OK;
        unfit = library ? releases[i].name : unfit;
    }
    if (unfit)
        return pf_fail(error, PF_ERROR_DEVICE, "%s does not start on cuda:%d", unfit, index);
    return pf_fail(error, PF_ERROR_DEVICE,
                   "nvJPEG (libnvjpeg.so.12 or .13) was not found; install the CUDA toolkit, or "
                   "the Python package's extra 'cuda'");
}

pf_status pf_gpu_codec_open(pf_device device, pf_gpu_codec **opened, int *engines,
                            pf_error *error) {
    pf_gpu_codec *codec = calloc(1, sizeof *codec);
    const pf_status status = codec ? load(codec, device.index, error) : pf_out_of_memory(error);
    if (status != PF_OK) {
        free(codec);
        return status;
    }
    *opened = codec;
    *engines = codec->engines;
    return PF_OK;
}

/* Waiting for the event sleeps, where waiting for the stream would keep a processor busy. */
static bool start_lane(pf_gpu_lane *lane) {
    const pf_gpu_codec *c = lane->codec;
    return c->driver.cuStreamCreate(&lane->stream, PF_CU_STREAM_NON_BLOCKING) == PF_CUDA_SUCCESS &&
           c->driver.cuEventCreate(&lane->event,
                                   PF_CU_EVENT_BLOCKING_SYNC | PF_CU_EVENT_DISABLE_TIMING) ==
               PF_CUDA_SUCCESS &&
           OK(c->api.nvjpegJpegStreamCreate(c->handle, &lane->header));
}

static bool finish(const pf_gpu_lane *lane) {
    return lane->codec->driver.cuEventRecord(lane->event, lane->stream) == PF_CUDA_SUCCESS &&
           lane->codec->driver.cuEventSynchronize(lane->event) == PF_CUDA_SUCCESS;
}

pf_gpu_lane *pf_gpu_lane_open(pf_gpu_codec *codec) {
    pf_gpu_lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return NULL;
    lane->codec = codec;
    if (enter(codec) && leave(codec, start_lane(lane)))
        return lane;
    free(lane);
    return NULL;
}

void *pf_gpu_lane_stream(const pf_gpu_lane *lane) {
    return lane->stream;
}

static pf_nvj_image image_of(const pf_gpu_picture *picture) {
    return (pf_nvj_image){{picture->pixels}, {(size_t)picture->width * picture->channels}};
}

/* Decoding. */

static unsigned output_format(const pf_gpu_picture *picture) {
    return picture->channels == 1 ? PF_NVJPEG_OUTPUT_Y : PF_NVJPEG_OUTPUT_RGBI;
}

/* The size is compared because the memory is sized by libjpeg's reading of the header. */
static bool takes(pf_gpu_lane *lane, const pf_gpu_picture *picture) {
    const pf_gpu_codec *c = lane->codec;
    unsigned width, height;
    int refusal = 0;
    return OK(c->api.nvjpegJpegStreamParseHeader(c->handle, picture->coded, picture->coded_size,
                                                 lane->header)) &&
           OK(c->api.nvjpegJpegStreamGetFrameDimensions(lane->header, &width, &height)) &&
           (int)width == picture->width && (int)height == picture->height &&
           (!c->engines ||
            OK(c->api.nvjpegDecodeBatchedSupported(c->handle, lane->header, &refusal))) &&
           !refusal;
}

bool pf_gpu_lane_takes(pf_gpu_lane *lane, const pf_gpu_picture *picture) {
    return enter(lane->codec) && leave(lane->codec, takes(lane, picture));
}

/* Initialising for each batch also resets the state after one that failed. The engines do not wait
 * for what the stream has queued, such as the last use of borrowed memory, so this thread does. */
static bool decode_on_engines(pf_gpu_lane *lane, pf_gpu_picture *const *pictures, int count) {
    const pf_gpu_codec *c = lane->codec;
    const unsigned char *coded[PF_LARGEST_GPU_BATCH];
    size_t sizes[PF_LARGEST_GPU_BATCH];
    pf_nvj_image images[PF_LARGEST_GPU_BATCH];
    for (int i = 0; i < count; i++) {
        coded[i] = pictures[i]->coded;
        sizes[i] = pictures[i]->coded_size;
        images[i] = image_of(pictures[i]);
    }
    const bool queued =
        (lane->state || OK(c->api.nvjpegJpegStateCreate(c->handle, &lane->state))) &&
        OK(c->api.nvjpegDecodeBatchedInitialize(c->handle, lane->state, count, 1,
                                                output_format(pictures[0]))) &&
        finish(lane) &&
        OK(c->api.nvjpegDecodeBatched(c->handle, lane->state, coded, sizes, images, lane->stream));
    return finish(lane) && queued;
}

static bool prepare_kernels(pf_gpu_lane *lane) {
    const pf_gpu_codec *c = lane->codec;
    return lane->decoding ||
           ((lane->decoder || OK(c->api.nvjpegDecoderCreate(c->handle, PF_NVJPEG_BACKEND_GPU_HYBRID,
                                                            &lane->decoder))) &&
            (lane->state ||
             OK(c->api.nvjpegDecoderStateCreate(c->handle, lane->decoder, &lane->state))) &&
            (lane->pinned || OK(c->api.nvjpegBufferPinnedCreate(c->handle, NULL, &lane->pinned))) &&
            (lane->scratch ||
             OK(c->api.nvjpegBufferDeviceCreate(c->handle, NULL, &lane->scratch))) &&
            OK(c->api.nvjpegStateAttachPinnedBuffer(lane->state, lane->pinned)) &&
            OK(c->api.nvjpegStateAttachDeviceBuffer(lane->state, lane->scratch)) &&
            OK(c->api.nvjpegDecodeParamsCreate(c->handle, &lane->decoding)));
}

/* Not as a batch: in one of 50 or fewer, nvJPEG would decode the Huffman codes on this thread. */
static bool decode_by_kernels(pf_gpu_lane *lane, const pf_gpu_picture *picture) {
    const pf_gpu_codec *c = lane->codec;
    pf_nvj_image image = image_of(picture);
    const bool queued =
        prepare_kernels(lane) &&
        OK(c->api.nvjpegDecodeParamsSetOutputFormat(lane->decoding, output_format(picture))) &&
        OK(c->api.nvjpegJpegStreamParse(c->handle, picture->coded, picture->coded_size, 0, 0,
                                        lane->header)) &&
        OK(c->api.nvjpegDecodeJpeg(c->handle, lane->decoder, lane->state, lane->header, &image,
                                   lane->decoding, lane->stream));
    return finish(lane) && queued;
}

bool pf_gpu_lane_decode(pf_gpu_lane *lane, pf_gpu_picture *const *pictures, int count) {
    if (!enter(lane->codec))
        return false;
    if (lane->codec->engines)
        return leave(lane->codec, decode_on_engines(lane, pictures, count));
    bool done = true;
    for (int i = 0; i < count && done; i++)
        done = decode_by_kernels(lane, pictures[i]);
    return leave(lane->codec, done);
}

/* Encoding. */

static bool queue_encoding(pf_gpu_lane *lane, const pf_gpu_picture *picture, int quality,
                           bool halves_chroma) {
    const pf_gpu_codec *c = lane->codec;
    const pf_nvj_image image = image_of(picture);
    const int sampling = picture->channels == 1 ? PF_NVJPEG_CSS_GRAY
                         : halves_chroma        ? PF_NVJPEG_CSS_420
                                                : PF_NVJPEG_CSS_444;
    return (lane->encoder ||
            OK(c->api.nvjpegEncoderStateCreate(c->handle, &lane->encoder, lane->stream))) &&
           (lane->encoding ||
            OK(c->api.nvjpegEncoderParamsCreate(c->handle, &lane->encoding, lane->stream))) &&
           OK(c->api.nvjpegEncoderParamsSetQuality(lane->encoding, quality, lane->stream)) &&
           OK(c->api.nvjpegEncoderParamsSetSamplingFactors(lane->encoding, sampling,
                                                           lane->stream)) &&
           OK(picture->channels == 1
                  ? c->api.nvjpegEncodeYUV(c->handle, lane->encoder, lane->encoding, &image,
                                           sampling, picture->width, picture->height, lane->stream)
                  : c->api.nvjpegEncodeImage(c->handle, lane->encoder, lane->encoding, &image,
                                             PF_NVJPEG_INPUT_RGBI, picture->width, picture->height,
                                             lane->stream));
}

/* Without `coded`, gives the size alone. */
static bool retrieve(pf_gpu_lane *lane, unsigned char *coded, size_t *size) {
    const pf_gpu_codec *c = lane->codec;
    return OK(
        c->api.nvjpegEncodeRetrieveBitstream(c->handle, lane->encoder, coded, size, lane->stream));
}

unsigned char *pf_gpu_lane_encode(pf_gpu_lane *lane, const pf_gpu_picture *picture, int quality,
                                  bool halves_chroma, size_t *size) {
    if (!enter(lane->codec))
        return NULL;
    const bool queued = queue_encoding(lane, picture, quality, halves_chroma);
    unsigned char *coded =
        finish(lane) && queued && retrieve(lane, NULL, size) ? malloc(*size) : NULL;
    if (leave(lane->codec, coded && retrieve(lane, coded, size) && finish(lane)))
        return coded;
    free(coded);
    return NULL;
}
