#include "io/tee.h"

#include <stdlib.h>
#include <string.h>

#include "core/status.h"

enum { BATCHES = 16, LEAST_BYTES = 1 << 16, MOST_BYTES = 1 << 22, PARTS_OF_LIMIT = 16 };

void pf_tee_init(pf_tee *tee, pf_cursor *cursor, int reduction) {
    const pf_raster raster = pf_raster_reduced(&cursor->first->raster, reduction);
    *tee = (pf_tee){
        .cursor = cursor,
        .reduction = reduction,
        .row_bytes = pf_raster_row_bytes(&raster),
        .height = pf_raster_rows(&raster),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
}

double pf_tee_fit(pf_tee *tee, size_t limit) {
    const pf_reader *reader = tee->cursor->first;
    const size_t room = pf_min(pf_max(limit / PARTS_OF_LIMIT, LEAST_BYTES), MOST_BYTES);
    const int64_t rows = pf_max(room / tee->row_bytes, 1);
    tee->batch = reader->whole ? tee->height : pf_max(rows / BATCHES, 1);
    tee->capacity = pf_round_up(pf_min(rows, tee->height), tee->batch);
    return (double)tee->capacity * (double)tee->row_bytes + reader->codec_bytes;
}

pf_status pf_tee_open(pf_tee *tee, int turns, pf_error *error) {
    for (int i = 0; i < PF_MAX_OUTPUTS; i++)
        tee->next_row[i] = tee->height;
    tee->free_turns = turns;
    tee->ring = malloc(pf_max(tee->capacity * tee->row_bytes, 1)); /* unfitted if none reads it */
    return tee->ring ? PF_OK : pf_out_of_memory(error);
}

void pf_tee_close(pf_tee *tee) {
    free(tee->ring);
    tee->ring = NULL;
}

void pf_tee_add(pf_tee *tee, int reader) {
    tee->next_row[reader] = 0;
}

static void note_failure(pf_tee *tee, int reader, const pf_error *failure) {
    if (tee->failure.status == PF_OK) {
        tee->failure = *failure;
        tee->culprit = reader;
    }
}

void pf_tee_enter(pf_tee *tee) {
    pthread_mutex_lock(&tee->lock);
    while (tee->free_turns == 0)
        pthread_cond_wait(&tee->changed, &tee->lock);
    tee->free_turns--;
    pthread_mutex_unlock(&tee->lock);
}

void pf_tee_leave(pf_tee *tee, int reader, const pf_error *failure) {
    pthread_mutex_lock(&tee->lock);
    if (failure)
        note_failure(tee, reader, failure);
    tee->next_row[reader] = tee->height;
    tee->free_turns++;
    pthread_cond_broadcast(&tee->changed);
    pthread_mutex_unlock(&tee->lock);
}

/* The functions from here to pf_tee_read() are called with the lock held. */

static bool can_go_on(const pf_tee *tee, int reader) {
    if (tee->failure.status != PF_OK || tee->next_row[reader] < tee->decoded)
        return true;
    int64_t slowest = tee->height;
    for (int i = 0; i < PF_MAX_OUTPUTS; i++)
        slowest = pf_min(slowest, tee->next_row[i]);
    return !tee->decoding && tee->decoded + tee->batch <= slowest + tee->capacity;
}

static void wait_for_others(pf_tee *tee, int reader) {
    tee->free_turns++;
    pthread_cond_broadcast(&tee->changed);
    while (tee->free_turns == 0 || !can_go_on(tee, reader))
        pthread_cond_wait(&tee->changed, &tee->lock);
    tee->free_turns--;
}

static char *place_of(const pf_tee *tee, int64_t row) {
    return tee->ring + row % tee->capacity * tee->row_bytes;
}

static void decode_batch(pf_tee *tee, int reader) {
    const int64_t first = tee->decoded, count = pf_min(tee->batch, tee->height - first);
    pf_error error;
    tee->decoding = true;
    pthread_mutex_unlock(&tee->lock);
    const pf_status status =
        pf_cursor_read(tee->cursor, tee->reduction, first, count, place_of(tee, first), &error);
    pthread_mutex_lock(&tee->lock);
    tee->decoding = false;
    if (status == PF_OK)
        tee->decoded += count;
    else
        note_failure(tee, reader, &error);
    pthread_cond_broadcast(&tee->changed);
}

/* Returns how many rows. Nothing overwrites them until the reader's place moves past them. */
static int64_t copy_some(pf_tee *tee, int reader, int64_t most, char *rows) {
    const int64_t first = tee->next_row[reader];
    const int64_t count =
        pf_min(pf_min(most, tee->decoded - first), tee->capacity - first % tee->capacity);
    pthread_mutex_unlock(&tee->lock);
    memcpy(rows, place_of(tee, first), count * tee->row_bytes);
    pthread_mutex_lock(&tee->lock);
    tee->next_row[reader] += count;
    pthread_cond_broadcast(&tee->changed);
    return count;
}

pf_status pf_tee_read(pf_tee *tee, int reader, int64_t count, void *rows, pf_error *error) {
    if (!tee->ring)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "only pf_file_write_many() evaluates the results of pf_file_resize_many()");
    pthread_mutex_lock(&tee->lock);
    for (int64_t done = 0; done < count && tee->failure.status == PF_OK;) {
        if (!can_go_on(tee, reader))
            wait_for_others(tee, reader);
        else if (tee->next_row[reader] == tee->decoded)
            decode_batch(tee, reader);
        else
            done += copy_some(tee, reader, count - done, (char *)rows + done * tee->row_bytes);
    }
    const pf_status status = tee->failure.status;
    if (status != PF_OK)
        *error = tee->failure;
    pthread_mutex_unlock(&tee->lock);
    return status;
}
