/* Writing several results of one file side by side, each on a thread that reads the file's tee. */
#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "io/file.h"
#include "io/write.h"

enum { MOST_NOTICES = 32 };

typedef struct output {
    pf_write_job job;
    int index; /* among the caller's, and as a reader */
    pf_tee *tee;
    size_t least_bytes;
    pthread_t thread;
} output;

typedef struct output_set {
    pf_file *file;
    output *items;
    int count;
    int culprit; /* the index of the output that failed, or -1 */
} output_set;

static pf_status blame(output_set *set, const output *o, pf_status status) {
    if (status != PF_OK)
        set->culprit = o->index;
    return status;
}

/* Each gets at least one; the tee lets no more of them work at once than the total returned. */
static int divide_threads(output_set *set) {
    const int given = set->items[0].job.run.threads, threads = given ? given : pf_cpu_threads();
    for (int i = 0; i < set->count; i++)
        set->items[i].job.run.threads = (int)pf_max((threads + i) / set->count, 1);
    return threads;
}

static bool fits(output *o, size_t max_memory) {
    o->job.run.max_memory = pf_max(max_memory, 1);
    return pf_write_check(&o->job, NULL) == PF_OK;
}

/* Equal parts if those will do; else each gets its least, and an equal part of the rest. */
static pf_status divide_memory(output_set *set, pf_error *error) {
    const size_t limit = pf_memory_limit(set->items[0].job.run.max_memory);
    const double held = pf_write_source_bytes(set->file);
    double need = held > 0 ? held : pf_tee_fit(&set->file->tee, limit);
    bool all_fit = need < (double)limit;
    for (int i = 0; i < set->count && all_fit; i++)
        all_fit = fits(&set->items[i], (limit - (size_t)need) / set->count);
    if (all_fit)
        return PF_OK;

    need = held > 0 ? held : pf_tee_fit(&set->file->tee, 0);
    for (output *o = set->items; o < set->items + set->count; o++) {
        PF_TRY(blame(set, o, pf_write_least(&o->job, &o->least_bytes, error)));
        need += (double)o->least_bytes;
    }
    PF_TRY(pf_memory_check(need, limit, error));
    for (output *o = set->items; o < set->items + set->count; o++)
        o->job.run.max_memory = o->least_bytes + (limit - (size_t)need) / set->count;
    return PF_OK;
}

static void *store(void *context) {
    output *o = context;
    pf_error error;
    pf_tee_enter(o->tee);
    const pf_status status = pf_write_store(&o->job, &error);
    pf_tee_leave(o->tee, o->index, status == PF_OK ? NULL : &error);
    return NULL;
}

/* Not on the pool, which promises no thread: here each output waits for the others. */
static pf_status store_all(output_set *set, int threads, pf_error *error) {
    pf_tee *tee = &set->file->tee;
    PF_TRY(pf_tee_open(tee, threads, error));
    for (int i = 0; i < set->count; i++)
        pf_tee_add(tee, set->items[i].index);

    output *o = set->items + 1, *const end = set->items + set->count;
    while (o < end && pthread_create(&o->thread, NULL, store, o) == 0)
        o++;
    if (o == end) {
        store(set->items);
    } else {
        pf_set_error(error, PF_ERROR_MEMORY, "cannot start a thread for each output");
        pf_tee_enter(tee);
        pf_tee_leave(tee, o->index, error);
    }
    while (--o > set->items)
        pthread_join(o->thread, NULL);
    pf_tee_close(tee);

    if (tee->failure.status == PF_OK)
        return pf_cursor_check(tee->cursor, error);
    *error = tee->failure;
    set->culprit = pf_file_failure(set->file) ? -1 : tee->culprit;
    return error->status;
}

/* One that replaces the source comes last, so that a failure leaves the job to be done again. */
static pf_status commit_all(output_set *set, pf_error *error) {
    for (int last = 0; last <= 1; last++)
        for (output *o = set->items; o < set->items + set->count; o++)
            if (o->job.sink.replaces_input == last)
                PF_TRY(blame(set, o, pf_sink_commit(&o->job.sink, error)));
    return PF_OK;
}

typedef struct notice_filter {
    pf_notice_handler *handler;
    void *context;
    char *given[MOST_NOTICES];
    int count;
} notice_filter;

static void notify_once(void *context, const char *message) {
    notice_filter *filter = context;
    for (int i = 0; i < filter->count; i++)
        if (strcmp(filter->given[i], message) == 0)
            return;
    if (filter->count < MOST_NOTICES && (filter->given[filter->count] = strdup(message)))
        filter->count++;
    filter->handler(filter->context, message);
}

static void report_losses(output_set *set, pf_array *const *images) {
    notice_filter filter = {0};
    for (output *o = set->items; o < set->items + set->count; o++) {
        pf_write_options *options = &o->job.options;
        filter.handler = options->on_notice;
        filter.context = options->notice_context;
        options->on_notice = filter.handler ? notify_once : NULL;
        options->notice_context = &filter;
        pf_write_report_losses(&o->job, images[o->index]);
    }
    while (filter.count > 0)
        free(filter.given[--filter.count]);
}

static pf_status write_set(output_set *set, pf_array *const *images, const char *const *paths,
                           const pf_write_options *const *options,
                           const pf_run_options *const *runs, pf_error *error) {
    for (int i = 0; i < set->file->branch_count; i++) {
        if (!images[i])
            continue;
        output *o = &set->items[set->count++];
        o->index = i;
        o->tee = &set->file->tee;
        o->job.shares_source = options && options[i] && options[i]->source == set->file;
        PF_TRY(blame(set, o,
                     pf_write_prepare(&o->job, images[i], paths[i], options ? options[i] : NULL,
                                      runs ? runs[i] : NULL, error)));
    }
    if (set->count == 0)
        return PF_OK;
    const int threads = divide_threads(set);
    PF_TRY(divide_memory(set, error));
    set->file->branches_written = true;
    PF_TRY(store_all(set, threads, error));
    PF_TRY(commit_all(set, error));
    report_losses(set, images);
    return PF_OK;
}

pf_status pf_file_write_many(pf_file *file, pf_array *const *images, const char *const *paths,
                             const pf_write_options *const *options,
                             const pf_run_options *const *runs, int *failed, pf_error *error) {
    pf_error ignored_error;
    int ignored_index;
    error = error ? error : &ignored_error;
    failed = failed ? failed : &ignored_index;
    *failed = -1;
    if (!file || file->branches_written || !images || !paths)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "pf_file_write_many() needs a file, images and paths, and writes several "
                       "results once");
    if (file->branch_count <= 1) {
        const pf_status status =
            images[0] ? pf_file_write(images[0], paths[0], options ? options[0] : NULL,
                                      runs ? runs[0] : NULL, error)
                      : PF_OK;
        *failed = status == PF_OK || pf_file_failure(file) ? -1 : 0;
        return status;
    }

    output_set set = {
        .file = file, .items = calloc(file->branch_count, sizeof(output)), .culprit = -1};
    if (!set.items)
        return pf_out_of_memory(error);
    const pf_status status = write_set(&set, images, paths, options, runs, error);
    for (int i = 0; i < set.count; i++)
        pf_write_clear(&set.items[i].job);
    free(set.items);
    *failed = set.culprit;
    return status;
}
