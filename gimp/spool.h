/* Where new pixels wait until all have been computed. */
#ifndef PIXFUSE_GIMP_SPOOL_H
#define PIXFUSE_GIMP_SPOOL_H

#include <gegl.h>
#include <pixfuse/pixfuse.h>

typedef struct spool {
    char *memory;  /* NULL on failure */
    size_t mapped; /* the bytes that are a file's, if any */
} spool;

/* More than 256 MiB are a nameless file in GEGL's swap folder, so that the system can page them
 * out. Its space is claimed at once: GEGL's own swap would lose pixels on a full disk. */
spool spool_open(size_t bytes, pf_error *error);
void spool_close(spool *pixels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spool, spool_close)

#endif
