/* Resizes a GEGL buffer, and fills another, a strip at a time. Needs GEGL, but not GIMP. */
#ifndef PIXFUSE_GIMP_STRIPS_H
#define PIXFUSE_GIMP_STRIPS_H

#include <gegl.h>
#include <pixfuse/pixfuse.h>

typedef struct strip_options {
    pf_filter filter;  /* indexed pixels take the nearest, whatever this is */
    bool linear_light; /* ignored where the samples are linear already */
    pf_device device;
    /* If not NULL, is told the share of a buffer that has been read or written. It is called on any
     * thread, but never during a transfer, so the two can share a connection to GIMP. */
    void (*progress)(void *context, double share);
    void *context;
} strip_options;

/* A buffer has its corner at the origin. `pixels` are dense, and in the buffer's format. */
pf_status resize_in_strips(GeglBuffer *from, int width, int height, void *pixels,
                           const strip_options *options, pf_error *error);
/* `pixels` cover `place`. Those that fall outside the buffer are dropped. */
void write_in_strips(const char *pixels, GeglRectangle place, GeglBuffer *to,
                     const strip_options *options);

#endif
