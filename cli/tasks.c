#include "tasks.h"

#include <stdlib.h>
#include <string.h>

static exit_status append(task_list *tasks, const char *input, size_t name_start, task t) {
    if (tasks->count == tasks->capacity) {
        const size_t capacity = 2 * tasks->capacity + 16;
        task *items = reallocarray(tasks->items, capacity, sizeof *items);
        if (!items)
            return job_error("out of memory");
        tasks->items = items;
        tasks->capacity = capacity;
    }
    char *copy = strdup(input);
    if (!copy)
        return job_error("out of memory");
    t.input = copy;
    t.name = copy + name_start;
    tasks->items[tasks->count++] = t;
    return STATUS_DONE;
}

exit_status add_variants(task_list *tasks, const task *input, int count) {
    task t = *input;
    t.source = tasks->count;
    for (t.variant = 0; t.variant < count; t.variant++)
        if (append(tasks, input->input, input->name - input->input, t) != STATUS_DONE)
            return STATUS_FAILED;
    return STATUS_DONE;
}

exit_status add_task(task_list *tasks, const char *input, size_t name_start, pf_format kind,
                     const struct stat *status) {
    const task t = {
        .input = (char *)input,
        .name = input + name_start,
        .id = status ? id_of(status) : (file_id){0},
        .kind = kind,
        .is_pipe = status && !S_ISREG(status->st_mode),
    };
    return add_variants(tasks, &t, tasks->variants);
}

size_t count_siblings(const task *tasks, size_t count, size_t first) {
    size_t end = first;
    while (end < count && tasks[end].source == tasks[first].source)
        end++;
    return end - first;
}

void free_task(task *t) {
    free(t->input);
    free(t->output);
}

void free_tasks(task_list *tasks) {
    for (size_t i = 0; i < tasks->count; i++)
        free_task(&tasks->items[i]);
    free(tasks->items);
    for (size_t i = 0; i < tasks->input_count; i++) {
        pf_file_close(tasks->inputs[i].opened);
        free_task(&tasks->inputs[i]);
    }
    free(tasks->inputs);
}

file_id id_of(const struct stat *status) {
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return (file_id){0};
    return (file_id){status->st_dev, status->st_ino};
}

int compare_ids(const void *a, const void *b) {
    return memcmp(a, b, sizeof(file_id));
}
