/* Shares a device's codec between threads. The engines are all at work only on a batch, so pictures
 * wait in a queue, and whichever thread finds a lane free decodes those that have gathered. */
#ifndef PF_IO_GPU_QUEUE_H
#define PF_IO_GPU_QUEUE_H

#include "io/gpu_codec.h"

typedef struct pf_gpu_queue pf_gpu_queue;

/* When it is done, the picture has pixels from pf_memory_borrow(), or none if the codec failed. */
typedef struct pf_gpu_request {
    pf_gpu_picture picture;
    bool is_done;
    struct pf_gpu_request *next;
} pf_gpu_request;

/* Starts the device and its codec at the first call, and repeats a failure. NULL on failure. */
pf_gpu_queue *pf_gpu_queue_of(pf_device device, pf_error *error);

int pf_gpu_queue_engines(const pf_gpu_queue *queue);

/* Every request that is added must be waited for. */
void pf_gpu_queue_add(pf_gpu_queue *queue, pf_gpu_request *request);
void pf_gpu_queue_wait(pf_gpu_queue *queue, const pf_gpu_request *request);

/* Decodes while a lane is free and pictures wait: with `more_to_come`, enough for a large batch. */
void pf_gpu_queue_help(pf_gpu_queue *queue, bool more_to_come);

/* Waits for a lane to encode on. NULL if none can be opened. */
pf_gpu_lane *pf_gpu_queue_take_encoder(pf_gpu_queue *queue);
void pf_gpu_queue_return_encoder(pf_gpu_queue *queue, pf_gpu_lane *lane);

#endif
