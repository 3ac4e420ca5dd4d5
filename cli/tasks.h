/* The files of a batch. They are all listed, named and checked before the first is read. */
#ifndef CLI_TASKS_H
#define CLI_TASKS_H

#include <sys/stat.h>

#include "command.h"

/* A regular file or a folder, whatever path or link leads to it. All 0 for anything else. */
typedef struct file_id {
    uint64_t device, inode;
} file_id;

/* One input, and where one of its results goes. The tasks of an input are neighbours. */
typedef struct task {
    char *input;
    const char *name; /* the end of `input` that an output folder mirrors */
    char *output;     /* NULL if the job is only described */
    file_id id;       /* of the input */
    pf_format kind;   /* what the input's extension says, or else its content; or PF_FORMAT_AUTO */
    pf_format format; /* of the output; PF_FORMAT_AUTO keeps the input's */
    size_t source;    /* the same for the tasks that share a decoding */
    int variant;      /* which of the widths or levels */
    bool in_folder;   /* that is created if it is missing */
    bool is_pipe;     /* or a device: the input can be read only once */
    pf_file *opened;  /* such an input, if its header was needed to list its tasks */
} task;

/* What has become of the files. */
typedef struct tally {
    size_t done, failed, existing, not_images, raw_files, subfolders;
} tally;

typedef struct task_list {
    task *items;
    size_t count, capacity;
    int variants; /* the tasks that each input gets */
    task *inputs; /* or NULL: one for each input, which owns its `opened` */
    size_t input_count;
    tally tally;
    bool from_folder; /* one of the inputs is a folder */
} task_list;

/* Appends the tasks for a copy of `input`, whose name begins at `name_start`. `status` is the
 * input's, or NULL if it has none. Reports a failure. */
exit_status add_task(task_list *tasks, const char *input, size_t name_start, pf_format kind,
                     const struct stat *status);

/* Appends `count` tasks like `input`. */
exit_status add_variants(task_list *tasks, const task *input, int count);

void free_task(task *t);
void free_tasks(task_list *tasks);

/* How many tasks, from the one at `first`, share its source. */
size_t count_siblings(const task *tasks, size_t count, size_t first);

file_id id_of(const struct stat *status);
int compare_ids(const void *a, const void *b);

#endif
