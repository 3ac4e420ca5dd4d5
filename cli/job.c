#include "job.h"

#include <inttypes.h>

#include "paths.h"
#include "results.h"
#include "stages.h"

/* One input on its way to its outputs. The lists go by variant. */
typedef struct job {
    const batch *work;
    const task *tasks;
    size_t task_count;
    const char *input_name;
    pf_file *file;
    pf_write_options writes[PF_MAX_OUTPUTS];
    pf_array *results[PF_MAX_OUTPUTS];
    job_failure *failure;
} job;

static exit_status fail(job_failure *failure, const char *subject, const pf_error *error) {
    *failure = (job_failure){subject, *error};
    return STATUS_FAILED;
}

/* NULL if the job is only described. */
static const char *output_of(const job *j, const task *t) {
    return j->work->general.emit ? NULL : t->output;
}

static const char *output_name(const char *path) {
    return is_standard_stream(path) ? "standard output" : path;
}

static exit_status describe_task(const job *j, const task *t) {
    const pf_write_options *write = &j->writes[t->variant];
    pf_error error;
    const char *output = output_of(j, t);
    pf_plan *plan = pf_file_write_plan(j->results[t->variant], output, write, &error);
    if (describe_plan(plan, &j->work->general, output && is_standard_output(output), &error))
        return STATUS_DONE;
    return fail(j->failure, j->input_name, &error);
}

static void report_task(const job *j, const task *t, const stage_times *times, double start) {
    const int64_t *from = pf_file_describe(j->file)->shape;
    const int64_t *to = pf_array_shape(j->results[t->variant]);
    report("%s (%" PRId64 "x%" PRId64 ") -> %s (%" PRId64 "x%" PRId64 ") in %.0f ms", j->input_name,
           from[1], from[0], output_name(t->output), to[1], to[0], milliseconds_now() - start);
    const pf_device decoder = pf_file_describe(j->file)->device;
    if (decoder.backend != PF_BACKEND_AUTO && t == j->tasks)
        report("%s: decoded by nvJPEG on %s", j->input_name, device_name(decoder).text);
    report_stages(j->input_name, times);
}

static exit_status write_results(const job *j, double start) {
    const general_settings *general = &j->work->general;
    pf_array *images[PF_MAX_OUTPUTS] = {0};
    const char *paths[PF_MAX_OUTPUTS] = {0};
    const pf_write_options *writes[PF_MAX_OUTPUTS] = {0};
    const pf_run_options *runs[PF_MAX_OUTPUTS] = {0};
    pf_run_options own_runs[PF_MAX_OUTPUTS];
    stage_times times[PF_MAX_OUTPUTS] = {0};
    pf_error error = {.status = PF_ERROR_IO};
    for (const task *t = j->tasks; t < j->tasks + j->task_count; t++) {
        if (t->in_folder && !make_parents(t->output)) {
            snprintf(error.message, sizeof error.message, "cannot create the folder: %m");
            return fail(j->failure, t->output, &error);
        }
        const int i = t->variant;
        images[i] = j->results[i];
        paths[i] = t->output;
        writes[i] = &j->writes[i];
        own_runs[i] = general->run;
        runs[i] = &own_runs[i];
        if (general->verbose)
            time_stages(&own_runs[i], &times[i]);
    }

    int failed;
    if (pf_file_write_many(j->file, images, paths, writes, runs, &failed, &error) != PF_OK)
        return fail(j->failure, failed < 0 ? j->input_name : output_name(paths[failed]), &error);
    for (size_t i = 0; general->verbose && i < j->task_count; i++)
        report_task(j, &j->tasks[i], &times[j->tasks[i].variant], start);
    return STATUS_DONE;
}

/* What the source declares. The tasks of an input differ in nothing that this reads. */
static pf_write_options declared_options(const job *j) {
    const task *t = j->tasks;
    const pf_file_info *info = pf_file_describe(j->file);
    pf_write_options write =
        write_options(&j->work->general, &j->work->output, output_of(j, t), j->input_name);
    write.source = write.georeference = j->file;
    write.format = t->format != PF_FORMAT_AUTO ? t->format : info->format;
    if (write.format == PF_FORMAT_HEIC && t->format == PF_FORMAT_AUTO)
        write.format = PF_FORMAT_JPEG;
    write.alpha = info->alpha;
    write.bits = info->bits;
    return write;
}

exit_status run_job(const batch *work, const task *tasks, size_t count, job_failure *failure) {
    const general_settings *general = &work->general;
    const double start = milliseconds_now();
    pf_error error;
    job j = {
        .work = work,
        .tasks = tasks,
        .task_count = count,
        .input_name = input_name(tasks->input),
        .file = tasks->opened ? tasks->opened : try_input(tasks->input, general, &error),
        .failure = failure,
    };
    if (!j.file)
        return fail(failure, j.input_name, &error);

    /* Also the widths whose outputs exist, so that a resumed run decodes at the same size. */
    for (int i = 0; i < count_variants(work); i++)
        j.writes[i] = declared_options(&j);
    exit_status status = STATUS_DONE;
    if (work->transform(j.file, j.writes, work->transform_settings, j.results, &error) != PF_OK)
        status = fail(failure, j.input_name, &error);
    else if (!j.results[tasks[count - 1].variant])
        status =
            fail(failure, j.input_name,
                 &(pf_error){.status = PF_ERROR_IO, .message = "its size changed during the run"});
    for (size_t i = 0; i < count && status == STATUS_DONE; i++)
        if (general->explain || general->emit)
            status = describe_task(&j, &tasks[i]);
    if (status == STATUS_DONE && output_of(&j, tasks))
        status = write_results(&j, start);
    for (int i = 0; i < count_variants(work); i++)
        pf_array_release(j.results[i]);
    if (!tasks->opened)
        pf_file_close(j.file);
    return status;
}
