#include "batch.h"

#include <stdlib.h>
#include <string.h>

#include "paths.h"
#include "results.h"
#include "workers.h"

bool start_batch(const command *self, int argc, char **argv, option_group own, batch *work,
                 exit_status *status) {
    const option_group groups[] = {
        own,
        {"Output", output_options, &work->output},
        {"Folders", folder_options, &work->folders},
        {"General", general_options, &work->general},
        {0},
    };
    work->general.run.struct_size = sizeof work->general.run;
    return start_command(self, argc, argv, groups, &work->general, &work->inputs, status);
}

int count_variants(const batch *work) {
    return work->count_levels ? PF_MAX_OUTPUTS : work->widths.count > 0 ? work->widths.count : 1;
}

/* Gives each input a task for each level that its header calls for, or reports why not. */
static exit_status list_levels(const batch *work, task_list *tasks) {
    task *inputs = tasks->inputs = tasks->items;
    tasks->input_count = tasks->count;
    tasks->items = NULL;
    tasks->count = tasks->capacity = 0;
    exit_status status = STATUS_DONE;
    for (task *t = inputs; t < inputs + tasks->input_count && status == STATUS_DONE; t++) {
        pf_error error;
        pf_file *file = try_input(t->input, &work->general, &error);
        const int levels = file ? work->count_levels(file, work->transform_settings, &error) : 0;
        if (levels == 0) {
            report("%s: %s", input_name(t->input), error.message);
            tasks->tally.failed++;
        }
        if (levels > 0 && (t->is_pipe || is_standard_stream(t->input)))
            t->opened = file;
        else
            pf_file_close(file);
        status = add_variants(tasks, t, levels);
    }
    return status;
}

/* `folder`, which may be NULL, holds all the outputs. */
static exit_status list_tasks(const batch *work, const naming *names, const char *folder,
                              task_list *tasks) {
    exit_status status = list_inputs(&work->inputs, folder, &work->folders, &work->general, tasks);
    if (status == STATUS_DONE && work->count_levels)
        status = list_levels(work, tasks);
    if (status == STATUS_DONE)
        status = name_outputs(tasks, names);
    if (status == STATUS_DONE && work->folders.skip_existing)
        drop_existing(tasks);
    return status;
}

/* What would fail for every file is one error. */
static exit_status check_shared_needs(const batch *work, const char *folder,
                                      const task_list *tasks) {
    if (check_device(&work->general) != STATUS_DONE)
        return STATUS_FAILED;
    if (tasks->count < 2 || !folder || work->general.emit)
        return STATUS_DONE;
    char *inside = format_path("%s/", folder);
    const exit_status status = inside && make_parents(inside)
                                   ? STATUS_DONE
                                   : job_error("%s: cannot create the folder: %m", folder);
    free(inside);
    return status;
}

/* A file that is named alone is done sooner than a GPU's codec starts. */
static bool may_use_gpu_codec(const batch *work, const task_list *tasks) {
    const bool is_alone =
        !tasks->from_folder && count_siblings(tasks->items, tasks->count, 0) == tasks->count;
    return work->may_use_gpu_codec && !work->general.emit && !is_alone;
}

/* CUDA reads this as it starts. With its usual 8 queues, nvJPEG's streams and ours share some, and
 * the engines idle for a quarter of the time. */
static void ask_for_gpu_queues(void) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", false);
}

static exit_status choose_file_devices(batch *work, const task_list *tasks) {
    const general_settings *general = &work->general;
    const char **paths = (const char **)calloc(tasks->count + 1, sizeof *paths);
    if (!paths)
        return job_error("out of memory");
    size_t count = 0;
    for (size_t i = 0; i < tasks->count; i += count_siblings(tasks->items, tasks->count, i))
        if (tasks->items[i].kind == PF_FORMAT_JPEG && !tasks->items[i].is_pipe)
            paths[count++] = tasks->items[i].input;
    for (int i = 0; i < general->devices.count; i++) {
        pf_run_options run = general->run;
        pf_error error;
        run.device = general->devices.items[i];
        run.threads = count_shares(general, general->devices.count);
        const pf_status status = pf_file_choose_device(paths, count, work->largest_resize, &run,
                                                       &work->file_devices[i], &error);
        if (status != PF_OK && !general->quiet)
            report("notice: JPEG is decoded and encoded on the CPU: %s", error.message);
    }
    free((void *)paths);
    return STATUS_DONE;
}

exit_status run_batch(batch *work) {
    if (!work->output.path && !work->general.explain && !work->general.emit)
        return usage_error("no output; give %s",
                           work->count_levels ? "-o FOLDER"
                                              : "-o FILE, -o FOLDER/, or -o - for standard output");
    naming names;
    exit_status status = check_output(&work->inputs, &work->output,
                                      work->count_levels ? NULL : &work->widths, &names);
    if (status != STATUS_DONE)
        return status;
    char *folder = names.pattern.fixed ? strndup(names.pattern.text, names.pattern.fixed) : NULL;
    task_list tasks = {.variants = work->count_levels ? 1 : count_variants(work)};
    status = list_tasks(work, &names, folder, &tasks);
    const bool with_codec = status == STATUS_DONE && may_use_gpu_codec(work, &tasks);
    if (with_codec)
        ask_for_gpu_queues();
    if (status == STATUS_DONE)
        status = check_shared_needs(work, folder, &tasks);
    if (status == STATUS_DONE && with_codec)
        status = choose_file_devices(work, &tasks);
    if (status == STATUS_DONE) {
        progress counter;
        start_progress(&counter, &tasks, &work->general);
        run_tasks(work, tasks.items, tasks.count, &counter);
        status = finish_progress(&counter);
    }
    free_tasks(&tasks);
    free(folder);
    return status;
}
