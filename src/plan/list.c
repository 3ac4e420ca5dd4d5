#include "plan/list.h"

#include "core/memory.h"
#include "plan/bind.h"
#include "plan/link.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    GROUP_BYTES = 256 << 20, /* of the images that are on a GPU at once, unless one is larger */
    STAGING_BYTES = 4 << 20,
    LEAST_STAGING_BYTES = 4 << 10,
};

pf_block pf_image_block(const pf_image_list *list, const pf_image *image) {
    const pf_side *y = &image->sides[PF_DOWN], *x = &image->sides[PF_ACROSS];
    return (pf_block){
        {image->memory, image->offset, {y->stride, x->stride, image->channel_stride}, list->dtype},
        3,
        {{y->held_start, x->held_start, 0}, {y->held_stop, x->held_stop, list->channels}}};
}

pf_status pf_list_check_output(const pf_image_list *list, const pf_given *output, pf_error *error) {
    for (int64_t i = 0; i < list->count; i++) {
        const pf_given image = {pf_image_block(list, &list->images[i]), list->device, NULL};
        if (pf_givens_overlap(&image, output))
            return pf_fail(error, PF_ERROR_ARGUMENT,
                           "the output overlaps image %" PRId64 " of the batch", i);
    }
    return PF_OK;
}

/* The part of the image that the job reads, which for mere padding is one pixel. */
static pf_image needed_part(const pf_job *job, pf_image image) {
    for (int i = 0; i < 2; i++) {
        pf_side *side = &image.sides[i];
        int64_t start = job->region.start[PF_AXIS_Y + i], stop = job->region.stop[PF_AXIS_Y + i];
        pf_side_clip(side, &start, &stop);
        side->held_stop = 1;
        if (start < stop) {
            pf_side_reach(side, &start, &stop);
            side->held_start = start;
            side->held_stop = stop;
        }
    }
    return image;
}

/* Lays out the job's next images, as many as fit, in one block of `*bytes`. Returns how many. */
static int64_t pack_group(const pf_job *job, int64_t first, size_t room, pf_image *packed,
                          size_t *bytes) {
    int64_t count = 0;
    for (*bytes = 0; first + count < job->region.stop[PF_AXIS_IMAGE]; count++) {
        pf_image *image = &packed[count];
        *image = needed_part(job, job->images[first + count]);
        const pf_block host = pf_image_block(job->stage->list, image);
        size_t size;
        const pf_access place = pf_block_packed(&host, &size).access;
        if (count > 0 && *bytes + size > room)
            break;
        image->offset = (int64_t)*bytes + place.offset;
        image->sides[PF_DOWN].stride = place.strides[0];
        image->sides[PF_ACROSS].stride = place.strides[1];
        image->channel_stride = place.strides[2];
        *bytes += (size_t)pf_round_up((int64_t)size, PF_PITCH_ALIGNMENT);
    }
    return count;
}

static pf_status upload_group(pf_link *link, const pf_image_list *list, const pf_image *from,
                              pf_image *packed, int64_t count, void *memory, pf_error *error) {
    PF_TRY(pf_link_follow(link, PF_LANE_UP, PF_LANE_KERNELS, error));
    for (int64_t i = 0; i < count; i++) {
        packed[i].memory = memory;
        const pf_block place = pf_image_block(list, &packed[i]);
        const pf_block device = pf_block_distinct(&place), host = pf_image_block(list, &from[i]);
        PF_TRY(pf_link_upload(link, &device, &host, true, error));
    }
    return pf_link_follow(link, PF_LANE_KERNELS, PF_LANE_UP, error);
}

static pf_status run_groups(const pf_engine *engine, pf_link *link, const pf_job *job, int stage,
                            const pf_run_options *options, pf_image *packed, pf_error *error) {
    size_t room = options->max_memory
                      ? (size_t)pf_min((int64_t)(options->max_memory / 4), GROUP_BYTES)
                      : GROUP_BYTES;
    for (int64_t first = 0; first < job->region.stop[PF_AXIS_IMAGE];) {
        size_t bytes;
        const int64_t count = pack_group(job, first, room, packed, &bytes);
        if (options->max_memory)
            PF_TRY(pf_memory_check((double)bytes, options->max_memory, error));
        void *memory;
        pf_status status = engine->ops->borrow(engine->context, bytes, job->stream, &memory, error);
        if (status == PF_ERROR_MEMORY && count > 1) {
            room = bytes / 2;
            continue;
        }
        PF_TRY(status);
        pf_job group = *job;
        pf_job_take_images(&group, first, count);
        status = upload_group(link, job->stage->list, group.images, packed, count, memory, error);
        group.images = packed;
        if (status == PF_OK)
            status = pf_engine_run(engine, &group, stage, options, error);
        else
            (void)pf_link_finish(link, status, NULL);
        engine->ops->give_back(engine->context, memory, job->stream);
        PF_TRY(status);
        first += count;
    }
    return PF_OK;
}

pf_status pf_list_upload_and_run(const pf_engine *engine, const pf_job *job, int stage,
                                 const pf_run_options *options, pf_error *error) {
    size_t staging = STAGING_BYTES;
    while (options->max_memory && staging > LEAST_STAGING_BYTES &&
           staging > options->max_memory / 4 / PF_LINK_RING)
        staging /= 2;
    pf_link *link;
    PF_TRY(pf_link_open(engine, options, staging, &link, error));
    pf_image *packed = malloc((size_t)job->region.stop[PF_AXIS_IMAGE] * sizeof *packed);
    pf_status status = packed ? run_groups(engine, link, job, stage, options, packed, error)
                              : pf_out_of_memory(error);
    status = pf_link_finish(link, status, error);
    pf_link_close(link);
    free(packed);
    return status;
}
