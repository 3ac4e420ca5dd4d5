/* The threads and the memory limit are cut into equal shares, each of one thread and its part of
 * the memory. A file runs on the shares that it holds. Only the library knows what a file needs,
 * and says so by refusing it, so a refused file is tried again on twice as many, and in the end on
 * all of them. That refusal is the one that the file would get alone. */
#include "workers.h"

#include <malloc.h>
#include <sys/param.h>

#include "job.h"

enum {
    MOST_SHARES = 256,
    /* A GPU's JPEG engines need batches, and a thread sleeps while its file is in one. */
    FILES_FOR_A_GPU_CODEC = 28,
    /* It takes only what fits a share whole. This holds a photo of 36 million pixels. */
    SHARE_FOR_A_GPU_CODEC = 256 << 20,
};

typedef struct crew {
    const batch *work;
    const task *tasks;
    size_t count;
    progress *counter;
    int threads, shares;
    size_t memory;

    /* Held while waiting, so that small files cannot starve one that needs many shares. */
    pthread_mutex_t turn;
    pthread_mutex_t lock;
    pthread_cond_t freed;
    int free_shares;
    size_t unstarted; /* inputs */
    size_t next;      /* the first task that no one has taken */
    int running[MOST_DEVICES], next_device;
} crew;

/* The tasks of one input. */
typedef struct assignment {
    const task *tasks;
    size_t count;
    int device;
} assignment;

/* The device with the fewest files under way, which is the one that has just finished one. Those
 * that tie take turns. */
static int take_device(crew *c) {
    const int count = c->work->general.devices.count;
    int best = c->next_device;
    for (int i = 1; i < count; i++) {
        const int device = (c->next_device + i) % count;
        best = c->running[device] < c->running[best] ? device : best;
    }
    c->next_device = (best + 1) % count;
    c->running[best]++;
    return best;
}

/* Replaces the caller's last assignment, if it had one. False when none is left. */
static bool take_next(crew *c, assignment *a) {
    pthread_mutex_lock(&c->lock);
    if (a->count > 0)
        c->running[a->device]--;
    a->count = count_siblings(c->tasks, c->count, c->next);
    if (a->count > 0) {
        a->tasks = c->tasks + c->next;
        a->device = take_device(c);
        c->next += a->count;
    }
    pthread_mutex_unlock(&c->lock);
    return a->count > 0;
}

/* Takes `least` shares, and more if there are too few files left to use them. */
static int take_shares(crew *c, int least, bool is_first_try) {
    pthread_mutex_lock(&c->turn);
    pthread_mutex_lock(&c->lock);
    while (c->free_shares < least)
        pthread_cond_wait(&c->freed, &c->lock);
    c->unstarted -= is_first_try;
    const int taken = MAX(least, (int)(c->free_shares / (c->unstarted + 1)));
    c->free_shares -= taken;
    pthread_mutex_unlock(&c->lock);
    pthread_mutex_unlock(&c->turn);
    return taken;
}

static void return_shares(crew *c, int shares) {
    pthread_mutex_lock(&c->lock);
    c->free_shares += shares;
    pthread_cond_signal(&c->freed);
    pthread_mutex_unlock(&c->lock);
}

static bool run_on_shares(const crew *c, const assignment *a, int shares, job_failure *failure) {
    batch own = *c->work;
    pf_run_options *run = &own.general.run;
    run->device = own.general.devices.items[a->device];
    own.general.file_device = own.file_devices[a->device];
    /* The last file is to use the processors that the others are about to leave. That would
     * briefly pass a number that the user gave. */
    const bool is_last = a->tasks + a->count == c->tasks + c->count;
    const bool takes_all = shares == c->shares || (is_last && run->threads == 0);
    run->threads = takes_all ? c->threads : MIN(shares, c->threads);
    run->max_memory = shares == c->shares ? c->memory : MAX(c->memory / c->shares * shares, 1);
    return run_job(&own, a->tasks, a->count, failure) == STATUS_DONE;
}

static bool run_assignment(crew *c, const assignment *a) {
    int least = a->tasks->is_pipe || a->tasks->opened ? c->shares : 1;
    for (bool is_first_try = true;; is_first_try = false) {
        job_failure failure;
        const int shares = take_shares(c, least, is_first_try);
        const bool done = run_on_shares(c, a, shares, &failure);
        return_shares(c, shares);
        if (done)
            return true;
        const pf_status cause = failure.error.status;
        if (shares == c->shares || (cause != PF_ERROR_LIMIT && cause != PF_ERROR_MEMORY)) {
            report("%s: %s", failure.subject, failure.error.message);
            return false;
        }
        least = MIN(2 * shares, c->shares);
    }
}

static void *work_through(void *context) {
    crew *c = context;
    for (assignment a = {0}; take_next(c, &a);) {
        const bool done = run_assignment(c, &a);
        for (size_t i = 0; i < a.count; i++)
            count_file(c->counter, done);
    }
    return NULL;
}

/* Freed memory that glibc keeps saves the next file its page faults. But it keeps some for each
 * thread, by default up to 64 MB, which no limit would count. */
static void bound_kept_memory(size_t share) {
#ifdef M_TRIM_THRESHOLD
    const int kept = (int)MIN(share / 8, 64 << 20);
    mallopt(M_TRIM_THRESHOLD, kept);
    mallopt(M_MMAP_THRESHOLD, kept / 2);
#endif
}

static int count_threads(const general_settings *general) {
    return general->run.threads ? general->run.threads : pf_cpu_threads();
}

int count_shares(const general_settings *general, int gpu_codecs) {
    /* Descriptions go to standard output, in the order of the files. */
    if (general->explain || general->emit)
        return 1;
    const size_t wanted = general->run.threads ? 0 : (size_t)gpu_codecs * FILES_FOR_A_GPU_CODEC;
    const size_t room = pf_memory_limit(general->run.max_memory) / SHARE_FOR_A_GPU_CODEC;
    const int for_codecs = (int)MIN(wanted, room), threads = count_threads(general);
    return MIN(MAX(threads, for_codecs), MOST_SHARES);
}

void run_tasks(const batch *work, const task *tasks, size_t count, progress *counter) {
    const general_settings *general = &work->general;
    int gpu_codecs = 0;
    for (int i = 0; i < general->devices.count; i++)
        gpu_codecs += work->file_devices[i].backend != PF_BACKEND_AUTO;
    const int threads = count_threads(general), shares = count_shares(general, gpu_codecs);
    size_t inputs = 0;
    for (size_t i = 0; i < count; i += count_siblings(tasks, count, i))
        inputs++;
    crew c = {
        .work = work,
        .tasks = tasks,
        .count = count,
        .counter = counter,
        .threads = threads,
        .shares = shares,
        .memory = pf_memory_limit(general->run.max_memory),
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .freed = PTHREAD_COND_INITIALIZER,
        .free_shares = shares,
        .unstarted = inputs,
    };
    if (inputs > 1)
        bound_kept_memory(c.memory / shares);

    pthread_t helpers[MOST_SHARES];
    size_t started = 0;
    while (started + 1 < MIN((size_t)shares, inputs) &&
           pthread_create(&helpers[started], NULL, work_through, &c) == 0)
        started++;
    work_through(&c);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
