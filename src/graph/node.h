/* The graph's nodes. A pf_array is one. */
#ifndef PF_GRAPH_NODE_H
#define PF_GRAPH_NODE_H

#include <pixfuse/terrain.h>

#include "core/dtype.h"
#include "core/shape.h"
#include "core/status.h"
#include "graph/grid.h"
#include "resample/list.h"
#include "warp/projection.h"

#include <stdatomic.h>

typedef enum pf_node_kind {
    PF_NODE_INPUT,
    PF_NODE_LIST,       /* images of many sizes, which only a resampling of that list reads */
    PF_NODE_SCALAR,     /* a caller's number: a kernel argument */
    PF_NODE_CONSTANT,   /* a number that the library chose: part of the kernel */
    PF_NODE_COORDINATE, /* 0, 1, 2... along its one axis */
    PF_NODE_CAST,
    PF_NODE_OP,    /* its operands have one type */
    PF_NODE_WHERE, /* its operands are a bool and two of its own type */
    PF_NODE_VIEW,
    PF_NODE_RESAMPLE, /* gives floats, but for nearest; unrounded, but for a match */
    PF_NODE_REDUCE,   /* keeps its operand's axes; the reduced ones have one element */
    PF_NODE_RESHAPE,
    PF_NODE_TERRAIN,
    PF_NODE_WARP, /* like a resampling; warp.h has its operands */
} pf_node_kind;

/* Which axis of an array is which; -1 for one that it lacks. */
typedef struct pf_image_axes {
    int batch, y, x, channel;
} pf_image_axes;

typedef struct pf_resampling {
    pf_image_axes axes;
    pf_axis vertical, horizontal;
    /* Unless NULL, that of the leaf beneath. The axes then give only the size and the filter. */
    const pf_image_list *list;
    const pf_projection *warp; /* unless NULL, that of the node; the axes are as for a list */
} pf_resampling;

struct pf_array {
    atomic_int references;
    pf_node_kind kind;
    pf_dtype dtype;
    int ndim;
    int64_t shape[PF_MAX_DIMS];
    int64_t height; /* of the longest path down to a leaf */
    bool weak; /* made of numbers alone, so it takes the precision of the arrays that it meets */
    int shareable_paths; /* down to scalars and heavy nodes, counted up to 2 */
    /* Of a heavy node: what the caller was given, which is this node or one that
     * rounds or scales it. Not a reference, since nothing reaches this node but through that one.
     */
    const pf_array *finished;
    pf_array *operands[3];
    struct pf_row_input *rows; /* of an input that a callback fills; its buffer has no data */
    pf_image_list *list;       /* of that leaf, whose buffer has only the strides to expect */
    pf_projection *warp;       /* of a warp */
    pf_array *valid;           /* a reference to its mask, or NULL; see mask.h */
    pf_grid grid;
    union {
        pf_buffer buffer; /* input */
        double value;     /* scalar, constant */
        pf_op op;
        pf_map view;
        pf_resampling resampling;
        pf_terrain_options terrain;
        pf_reduction reduction; /* never the mean */
        pf_array *next_dead;    /* while it is being freed */
    };
};

/* Whether it has a `resampling`. */
static inline bool pf_node_resamples(const pf_array *node) {
    return node->kind == PF_NODE_RESAMPLE || node->kind == PF_NODE_WARP;
}

/* Whether it needs a stage's middle, between the load and store programs. */
static inline bool pf_node_is_heavy(const pf_array *node) {
    return pf_node_resamples(node) || node->kind == PF_NODE_REDUCE || node->kind == PF_NODE_TERRAIN;
}

/* The axis of a heavy node whose elements a stage has at hand together, or -1. */
static inline int pf_node_channel_axis(const pf_array *node) {
    return pf_node_resamples(node) ? node->resampling.axes.channel : -1;
}

static inline bool pf_node_is_number(const pf_array *node) {
    return node->kind == PF_NODE_SCALAR || node->kind == PF_NODE_CONSTANT;
}

int64_t pf_node_elements(const pf_array *node);

/* A node like `pattern`, holding references to the pattern's operands. */
pf_array *pf_node_create(const pf_array *pattern, pf_error *error);

/* A node of `like`'s type and shape, with no operands yet. */
pf_array pf_node_pattern(pf_node_kind kind, const pf_array *like);

/* Widens the pattern's shape to take in the operand's, or fills the error. */
bool pf_broadcast_with(pf_array *pattern, const pf_array *operand, pf_error *error);

/* Widens the type of `pattern`, and its being weak, to take in the operand's as pf_where() does. */
void pf_meet_with(pf_array *pattern, const pf_array *operand);

/* Like pf_scalar(). */
pf_array *pf_constant(double value, pf_error *error);
/* The indices along one axis, as `dtype`, in an array of `ndim` axes whose others have one element.
 */
pf_array *pf_axis_indices(int ndim, int axis, int64_t extent, pf_dtype dtype, pf_error *error);
pf_array *pf_view(pf_array *source, int ndim, const int64_t *shape, const pf_map *map,
                  pf_error *error);

/* A new node with the values of `a`, and with the mask `valid`, which may be NULL. */
pf_array *pf_alias(pf_array *a, pf_array *valid, pf_error *error);

/* Counts a negative axis from the end. Gives -1, and fills the error, if there is no such axis. */
int pf_resolve_axis(int axis, int ndim, const int64_t *shape, pf_error *error);

/* `a`, whose reference it takes over, combined with a constant. */
pf_array *pf_with_constant(pf_array *a, pf_op op, double value, pf_error *error);

/* Replaces *array by `next`, which was built from it. */
static inline void pf_array_advance(pf_array **array, pf_array *next) {
    pf_array_release(*array);
    *array = next;
}

/* Fills the error, and gives the NULL that a failed builder returns. */
#define pf_refuse(error, ...)                                                                      \
    (pf_set_error(error, PF_ERROR_ARGUMENT, __VA_ARGS__), (pf_array *)NULL)

/* The status of the failure that gave a NULL array. */
static inline pf_status pf_earlier_failure(const pf_error *error) {
    return error && error->status != PF_OK ? error->status : PF_ERROR_ARGUMENT;
}

#endif
