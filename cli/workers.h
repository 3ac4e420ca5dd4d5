/* Running a batch's files side by side, within its threads and its memory. */
#ifndef CLI_WORKERS_H
#define CLI_WORKERS_H

#include "batch.h"
#include "progress.h"

/* The most files that are under way at once, each with that share of the memory. */
int count_shares(const general_settings *general, int gpu_codecs);

/* Reports each failure, and counts each file. */
void run_tasks(const batch *work, const task *tasks, size_t count, progress *counter);

#endif
