/* Where a picture lies on the earth, as GeoTIFF tells it. */
#ifndef PF_IO_GEOREFERENCE_H
#define PF_IO_GEOREFERENCE_H

#include <pixfuse/io.h>

enum {
    PF_KEY_SHORTS = 4, /* in the directory's header and in a key: id, location, count and value */
    PF_KEY_RASTER_TYPE = 1025,
    PF_KEY_GEOGRAPHIC_SYSTEM = 2048,
    PF_KEY_PROJECTED_SYSTEM = 3072,
    PF_TAG_KEY_DOUBLES = 34736,
    PF_RPC_NUMBERS = 92,
};

/* The blocks are from malloc(), or NULL. So are the place's points. */
typedef struct pf_geo {
    pf_georeference place;
    double z_scale, z_offset; /* from samples to heights */
    double rpc[PF_RPC_NUMBERS];
    /* The coordinate system, which is carried and compared, but never interpreted. */
    uint16_t *keys;
    double *key_doubles;
    char *key_text;
    size_t key_shorts, key_double_count;
} pf_geo;

void pf_geo_free(pf_geo *geo);

/* The value of a key that is one SHORT, or 0. */
int pf_geo_key(const pf_geo *geo, int id);

/* Makes it describe other pixels, given a map from those to its own as pf_array_grid_map() gives.
 * The moved control points go to `points`, which may be the place's own. */
void pf_geo_move(pf_geo *geo, const double map[6], pf_control_point *points);

/* A sum of the two ratios is no such ratio, so a map that mixes rows and columns drops them. */
bool pf_geo_moves_rpc(const double map[6]);

/* From the stored pixels, `width` by `height`, to the upright ones. */
void pf_geo_orient(pf_geo *geo, int orientation, double width, double height);

#endif
