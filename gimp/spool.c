#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <gegl-buffer-swap.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_IN_MEMORY ((size_t)256 << 20)
#define HOST ((pf_device){PF_BACKEND_CPU, 0})

/* Returns an errno. */
static int map_new_file(const char *path, size_t bytes, spool *pixels) {
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    unlink(path);
    int cause = posix_fallocate(file, 0, (off_t)bytes);
    if (!cause) {
        void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (memory == MAP_FAILED)
            cause = errno;
        else
            *pixels = (spool){memory, bytes};
    }
    close(file);
    return cause;
}

spool spool_open(size_t bytes, pf_error *error) {
    /* There is no path if the user has turned swapping off. */
    g_autofree char *path = bytes > MOST_IN_MEMORY ? gegl_buffer_swap_create_file("pixfuse") : NULL;
    if (!path)
        return (spool){.memory = pf_memory_alloc(HOST, MAX(bytes, 1), error)};
    spool pixels = {0};
    int cause = map_new_file(path, bytes, &pixels);
    if (cause) {
        g_autofree char *folder = g_path_get_dirname(path);
        *error = (pf_error){.status = PF_ERROR_IO};
        g_snprintf(error->message, sizeof error->message,
                   "cannot keep %zu MiB of new pixels in the swap folder %s: %s", bytes >> 20,
                   folder, g_strerror(cause));
    }
    return pixels;
}

void spool_close(spool *pixels) {
    if (pixels->mapped)
        munmap(pixels->memory, pixels->mapped);
    else
        pf_memory_free(HOST, pixels->memory);
}
