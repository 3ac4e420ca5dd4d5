#include "io/gpu_queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/status.h"

enum {
    /* A device has few hardware queues, and streams that share one wait for each other. */
    MOST_LANES = 4,
    ENGINE_LANES = 2, /* one batch is prepared while the other is decoded */
    LARGE_BATCH_ROUNDS = 4,
    /* nvJPEG keeps planes for a whole batch, so one ends with the round that passes this. */
    BATCH_BYTES = 256 << 20,
};

typedef struct lane_pool {
    pf_gpu_lane *idle[MOST_LANES];
    int idle_count, busy, most;
} lane_pool;

struct pf_gpu_queue {
    pf_device device;
    pf_error failure; /* of its start */
    pf_gpu_codec *codec;
    int engines;
    struct pf_gpu_queue *next;

    pthread_mutex_t lock;
    pthread_cond_t decoded, encoded;
    pf_gpu_request *first, **end;
    int waiting;
    lane_pool decoders, encoders;
};

static pf_gpu_queue *create(pf_device device, pf_gpu_queue *next) {
    pf_gpu_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (pf_gpu_queue){
        .device = device,
        .next = next,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .decoded = PTHREAD_COND_INITIALIZER,
        .encoded = PTHREAD_COND_INITIALIZER,
        .end = &queue->first,
        .encoders.most = MOST_LANES,
    };
    (void)pf_gpu_codec_open(device, &queue->codec, &queue->engines, &queue->failure);
    queue->decoders.most = queue->engines ? ENGINE_LANES : MOST_LANES;
    return queue;
}

pf_gpu_queue *pf_gpu_queue_of(pf_device device, pf_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pf_gpu_queue *all;
    if (device.backend != pf_gpu_codec_backend) {
        pf_set_error(error, PF_ERROR_UNSUPPORTED, "the device has no JPEG codec");
        return NULL;
    }
    if (pf_device_check(device, error) != PF_OK) /* each time, for the child of a fork */
        return NULL;
    pthread_mutex_lock(&lock);
    pf_gpu_queue *queue = all;
    while (queue && queue->device.index != device.index)
        queue = queue->next;
    if (!queue && (queue = create(device, all)))
        all = queue;
    pthread_mutex_unlock(&lock);
    if (!queue)
        (void)pf_out_of_memory(error);
    else if (!queue->codec && error)
        *error = queue->failure;
    return queue && queue->codec ? queue : NULL;
}

int pf_gpu_queue_engines(const pf_gpu_queue *queue) {
    return queue->engines;
}

/* Takes a lane of a pool that has one to spare, and then lets go of the lock. */
static pf_gpu_lane *take_lane(pf_gpu_queue *queue, lane_pool *pool) {
    pf_gpu_lane *lane = pool->idle_count ? pool->idle[--pool->idle_count] : NULL;
    pool->busy++;
    pthread_mutex_unlock(&queue->lock);
    return lane ? lane : pf_gpu_lane_open(queue->codec);
}

/* The reverse, also of a lane that is NULL. */
static void return_lane(pf_gpu_queue *queue, lane_pool *pool, pf_gpu_lane *lane) {
    pthread_mutex_lock(&queue->lock);
    pool->busy--;
    if (lane)
        pool->idle[pool->idle_count++] = lane;
}

void pf_gpu_queue_add(pf_gpu_queue *queue, pf_gpu_request *request) {
    pthread_mutex_lock(&queue->lock);
    *queue->end = request;
    queue->end = &request->next;
    queue->waiting++;
    pthread_mutex_unlock(&queue->lock);
}

/* The oldest requests that have the channels of the first. A round, of a picture for each engine,
 * takes as long when it is not full, so a batch is of whole rounds if there is one. */
static int take_batch(pf_gpu_queue *queue, pf_gpu_request **batch) {
    const int round = (int)pf_max(queue->engines, 1), channels = queue->first->picture.channels;
    const int most = queue->engines ? PF_LARGEST_GPU_BATCH : 1;
    int count = 0;
    size_t bytes = 0;
    for (pf_gpu_request *r = queue->first; r && count < most; r = r->next) {
        if (count % round == 0 && bytes >= BATCH_BYTES)
            break;
        if (r->picture.channels == channels) {
            batch[count++] = r;
            bytes += pf_gpu_picture_bytes(&r->picture);
        }
    }
    count -= count > round ? count % round : 0;

    pf_gpu_request **link = &queue->first;
    for (int taken = 0; taken < count && *link;)
        if (*link == batch[taken])
            *link = batch[taken++]->next;
        else
            link = &(*link)->next;
    if (!*link)
        queue->end = link;
    queue->waiting -= count;
    return count;
}

static void decode(pf_device device, pf_gpu_lane *lane, pf_gpu_request *const *batch, int count) {
    void *stream = pf_gpu_lane_stream(lane);
    pf_gpu_picture *taken[PF_LARGEST_GPU_BATCH];
    int taken_count = 0;
    for (int i = 0; i < count; i++) {
        pf_gpu_picture *picture = &batch[i]->picture;
        if (pf_gpu_lane_takes(lane, picture))
            picture->pixels = pf_memory_borrow(device, pf_gpu_picture_bytes(picture), stream, NULL);
        if (picture->pixels)
            taken[taken_count++] = picture;
    }
    if (taken_count == 0 || pf_gpu_lane_decode(lane, taken, taken_count))
        return;
    /* A failure does not say whose it was. */
    for (int i = 0; i < taken_count; i++) {
        if (taken_count > 1 && pf_gpu_lane_decode(lane, &taken[i], 1))
            continue;
        pf_memory_give_back(device, taken[i]->pixels, stream);
        taken[i]->pixels = NULL;
    }
}

/* Decodes a batch if `least` wait and a lane is free. Is called with the lock, and lets go of it
 * meanwhile. While the engines are at work, less than a round had better wait to grow. */
static bool lead(pf_gpu_queue *queue, int least) {
    lane_pool *pool = &queue->decoders;
    if (!queue->first || queue->waiting < least || pool->busy == pool->most ||
        (pool->busy > 0 && queue->waiting < queue->engines))
        return false;
    pf_gpu_request *batch[PF_LARGEST_GPU_BATCH];
    const int count = take_batch(queue, batch);
    pf_gpu_lane *lane = take_lane(queue, pool);
    if (lane)
        decode(queue->device, lane, batch, count);
    return_lane(queue, pool, lane);
    for (int i = 0; i < count; i++)
        batch[i]->is_done = true;
    pthread_cond_broadcast(&queue->decoded);
    return true;
}

void pf_gpu_queue_wait(pf_gpu_queue *queue, const pf_gpu_request *request) {
    pthread_mutex_lock(&queue->lock);
    while (!request->is_done)
        if (!lead(queue, 1))
            pthread_cond_wait(&queue->decoded, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

void pf_gpu_queue_help(pf_gpu_queue *queue, bool more_to_come) {
    pthread_mutex_lock(&queue->lock);
    while (lead(queue, more_to_come ? LARGE_BATCH_ROUNDS * queue->engines : 1))
        continue;
    pthread_mutex_unlock(&queue->lock);
}

pf_gpu_lane *pf_gpu_queue_take_encoder(pf_gpu_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (queue->encoders.busy == queue->encoders.most)
        pthread_cond_wait(&queue->encoded, &queue->lock);
    pf_gpu_lane *lane = take_lane(queue, &queue->encoders);
    if (!lane)
        pf_gpu_queue_return_encoder(queue, NULL);
    return lane;
}

void pf_gpu_queue_return_encoder(pf_gpu_queue *queue, pf_gpu_lane *lane) {
    return_lane(queue, &queue->encoders, lane);
    pthread_cond_signal(&queue->encoded);
    pthread_mutex_unlock(&queue->lock);
}
