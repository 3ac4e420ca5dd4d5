/* The parts of nvJPEG that are used, which its releases 12 and 13 share. Its enumerations are
 * `unsigned` here, but for that of subsamplings, which has a negative member. */
#ifndef PF_GPU_NVJPEG_API_H
#define PF_GPU_NVJPEG_API_H

#include "gpu/cuda_api.h"

typedef struct nvjpegHandle *pf_nvj_handle;
typedef struct nvjpegJpegState *pf_nvj_state;
typedef struct nvjpegJpegStream *pf_nvj_header;
typedef struct nvjpegJpegDecoder *pf_nvj_decoder;
typedef struct nvjpegDecodeParams *pf_nvj_decoding;
typedef struct nvjpegBufferPinned *pf_nvj_pinned;
typedef struct nvjpegBufferDevice *pf_nvj_scratch;
typedef struct nvjpegEncoderState *pf_nvj_encoder;
typedef struct nvjpegEncoderParams *pf_nvj_encoding;

typedef struct pf_nvj_image {
    unsigned char *channel[4];
    size_t pitch[4];
} pf_nvj_image;

/* The header's structs have no tags, so the check puts the header's own names for these. */
#ifndef PF_NVJ_IMAGE
#define PF_NVJ_IMAGE pf_nvj_image
#define PF_NVJ_DEVICE_ALLOCATOR void
#define PF_NVJ_PINNED_ALLOCATOR void
#endif

/* clang-format off */
#define PF_NVJPEG_FUNCTIONS(X) \
    X(unsigned, nvjpegCreateEx, \
      (unsigned, PF_NVJ_DEVICE_ALLOCATOR *, PF_NVJ_PINNED_ALLOCATOR *, unsigned, pf_nvj_handle *)) \
    X(unsigned, nvjpegGetHardwareDecoderInfo, (pf_nvj_handle, unsigned *, unsigned *)) \
    X(unsigned, nvjpegJpegStreamCreate, (pf_nvj_handle, pf_nvj_header *)) \
    X(unsigned, nvjpegJpegStreamParseHeader, \
      (pf_nvj_handle, const unsigned char *, size_t, pf_nvj_header)) \
    X(unsigned, nvjpegJpegStreamParse, \
      (pf_nvj_handle, const unsigned char *, size_t, int, int, pf_nvj_header)) \
    X(unsigned, nvjpegJpegStreamGetFrameDimensions, (pf_nvj_header, unsigned *, unsigned *)) \
    X(unsigned, nvjpegJpegStateCreate, (pf_nvj_handle, pf_nvj_state *)) \
    X(unsigned, nvjpegDecodeBatchedSupported, (pf_nvj_handle, pf_nvj_header, int *)) \
    X(unsigned, nvjpegDecodeBatchedInitialize, (pf_nvj_handle, pf_nvj_state, int, int, unsigned)) \
    X(unsigned, nvjpegDecodeBatched, \
      (pf_nvj_handle, pf_nvj_state, const unsigned char *const *, const size_t *, PF_NVJ_IMAGE *, \
       pf_cu_stream)) \
    X(unsigned, nvjpegDecoderCreate, (pf_nvj_handle, unsigned, pf_nvj_decoder *)) \
    X(unsigned, nvjpegDecoderStateCreate, (pf_nvj_handle, pf_nvj_decoder, pf_nvj_state *)) \
    X(unsigned, nvjpegBufferPinnedCreate, \
      (pf_nvj_handle, PF_NVJ_PINNED_ALLOCATOR *, pf_nvj_pinned *)) \
    X(unsigned, nvjpegBufferDeviceCreate, \
      (pf_nvj_handle, PF_NVJ_DEVICE_ALLOCATOR *, pf_nvj_scratch *)) \
    X(unsigned, nvjpegStateAttachPinnedBuffer, (pf_nvj_state, pf_nvj_pinned)) \
    X(unsigned, nvjpegStateAttachDeviceBuffer, (pf_nvj_state, pf_nvj_scratch)) \
    X(unsigned, nvjpegDecodeParamsCreate, (pf_nvj_handle, pf_nvj_decoding *)) \
    X(unsigned, nvjpegDecodeParamsSetOutputFormat, (pf_nvj_decoding, unsigned)) \
    X(unsigned, nvjpegDecodeJpeg, \
      (pf_nvj_handle, pf_nvj_decoder, pf_nvj_state, pf_nvj_header, PF_NVJ_IMAGE *, \
       pf_nvj_decoding, pf_cu_stream)) \
    X(unsigned, nvjpegEncoderStateCreate, (pf_nvj_handle, pf_nvj_encoder *, pf_cu_stream)) \
    X(unsigned, nvjpegEncoderParamsCreate, (pf_nvj_handle, pf_nvj_encoding *, pf_cu_stream)) \
    X(unsigned, nvjpegEncoderParamsSetQuality, (pf_nvj_encoding, int, pf_cu_stream)) \
    X(unsigned, nvjpegEncoderParamsSetSamplingFactors, (pf_nvj_encoding, int, pf_cu_stream)) \
    X(unsigned, nvjpegEncodeImage, \
      (pf_nvj_handle, pf_nvj_encoder, pf_nvj_encoding, const PF_NVJ_IMAGE *, unsigned, int, int, \
       pf_cu_stream)) \
    X(unsigned, nvjpegEncodeYUV, \
      (pf_nvj_handle, pf_nvj_encoder, pf_nvj_encoding, const PF_NVJ_IMAGE *, int, int, int, \
       pf_cu_stream)) \
    X(unsigned, nvjpegEncodeRetrieveBitstream, \
      (pf_nvj_handle, pf_nvj_encoder, unsigned char *, size_t *, pf_cu_stream))

#define PF_NVJPEG_CONSTANTS(X) \
    X(NVJPEG_STATUS_SUCCESS, 0) \
    X(NVJPEG_BACKEND_DEFAULT, 0) \
    X(NVJPEG_BACKEND_GPU_HYBRID, 2) \
    X(NVJPEG_BACKEND_HARDWARE, 3) \
    X(NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION, 32) \
    X(NVJPEG_OUTPUT_Y, 2) \
    X(NVJPEG_OUTPUT_RGBI, 5) \
    X(NVJPEG_INPUT_RGBI, 5) \
    X(NVJPEG_CSS_444, 0) \
    X(NVJPEG_CSS_420, 2) \
    X(NVJPEG_CSS_GRAY, 6)
/* clang-format on */

enum { PF_NVJPEG_CONSTANTS(PF_LIBRARY_CONSTANT) };

#endif
