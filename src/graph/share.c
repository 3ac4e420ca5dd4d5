#include "graph/share.h"

#include "core/hash.h"

#include <stdlib.h>
#include <string.h>

typedef struct pf_twin {
    const pf_array *node; /* NULL in a free slot */
    const pf_array *first;
    uint64_t hash; /* of the content */
} pf_twin;

/* All that a node's values depend on, with no padding. */
typedef struct content {
    int64_t kind, dtype, ndim, shape[PF_MAX_DIMS];
    const pf_array *operands[3];
    union {
        const pf_array *identity;
        int64_t choice;
        double numbers[16];
        pf_map view;
        struct {
            pf_image_axes axes;
            pf_projection projection;
        } warp;
    };
} content;

/* The slot that holds the node, or the free one where it belongs. */
static pf_twin *address_slot(const pf_sharing *sharing, const pf_array *node) {
    const uintptr_t address = (uintptr_t)node;
    for (size_t i = address * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
        pf_twin *slot = &sharing->by_address[i & (sharing->capacity - 1)];
        if (!slot->node || slot->node == node)
            return slot;
    }
}

static void describe_axis(const pf_axis *axis, int position, double *numbers) {
    const double fields[] = {position,     axis->start,     axis->stop,
                             axis->filter, axis->antialias, axis->match};
    memcpy(numbers, fields, sizeof fields);
}

static void describe_terrain(const pf_terrain_options *terrain, double *numbers) {
    const double fields[] = {(double)terrain->width,
                             (double)terrain->height,
                             (double)terrain->faults,
                             (uint32_t)terrain->seed,
                             (uint32_t)(terrain->seed >> 32),
                             terrain->profile,
                             terrain->transition,
                             terrain->decay,
                             (double)terrain->region[0],
                             (double)terrain->region[1]};
    memcpy(numbers, fields, sizeof fields);
}

static void describe(const pf_sharing *sharing, const pf_array *node, content *c) {
    memset(c, 0, sizeof *c);
    c->kind = node->kind;
    c->dtype = node->dtype;
    c->ndim = node->ndim;
    memcpy(c->shape, node->shape, (size_t)node->ndim * sizeof *c->shape);
    for (size_t i = 0; i < PF_COUNT(node->operands) && node->operands[i]; i++)
        c->operands[i] = address_slot(sharing, node->operands[i])->first;
    switch (node->kind) {
    case PF_NODE_LIST:
    case PF_NODE_INPUT: c->identity = node; break; /* it may be bound to other memory */
    case PF_NODE_SCALAR:
    case PF_NODE_CONSTANT: c->numbers[0] = node->value; break;
    case PF_NODE_OP: c->choice = node->op; break;
    case PF_NODE_REDUCE: c->choice = node->reduction; break;
    case PF_NODE_VIEW: c->view = node->view; break;
    case PF_NODE_RESAMPLE:
        describe_axis(&node->resampling.vertical, node->resampling.axes.y, c->numbers);
        describe_axis(&node->resampling.horizontal, node->resampling.axes.x, c->numbers + 8);
        break;
    case PF_NODE_WARP:
        c->warp.axes = node->resampling.axes;
        c->warp.projection = *node->warp;
        break;
    case PF_NODE_TERRAIN: describe_terrain(&node->terrain, c->numbers); break;
    default: break;
    }
}

/* The slot that holds the content, or the free one where it belongs. With NULL, a free one. */
static pf_twin *content_slot(const pf_sharing *sharing, uint64_t hash, const void *wanted) {
    for (size_t i = hash >> 32;; i++) {
        pf_twin *slot = &sharing->by_content[i & (sharing->capacity - 1)];
        if (!slot->node)
            return slot;
        if (!wanted || slot->hash != hash)
            continue;
        content found;
        describe(sharing, slot->node, &found);
        if (memcmp((const char *)&found, wanted, sizeof found) == 0)
            return slot;
    }
}

const pf_array *pf_first_twin(const pf_sharing *sharing, const pf_array *node) {
    const pf_array *plain = node->kind == PF_NODE_CAST ? node->operands[0] : node;
    if (!sharing->capacity || plain->kind == PF_NODE_SCALAR)
        return node;
    const pf_array *first = address_slot(sharing, node)->first;
    return first ? first : node;
}

static pf_status grow(pf_sharing *sharing, pf_error *error) {
    pf_sharing old = *sharing;
    sharing->capacity = old.capacity ? 2 * old.capacity : 64;
    sharing->by_address = calloc(sharing->capacity, sizeof(pf_twin));
    sharing->by_content = calloc(sharing->capacity, sizeof(pf_twin));
    const bool made = sharing->by_address && sharing->by_content;
    for (size_t i = 0; i < old.capacity && made; i++) {
        if (old.by_address[i].node)
            *address_slot(sharing, old.by_address[i].node) = old.by_address[i];
        if (old.by_content[i].node)
            *content_slot(sharing, old.by_content[i].hash, NULL) = old.by_content[i];
    }
    pf_sharing_clear(&old);
    return made ? PF_OK : pf_out_of_memory(error);
}

/* Its operands have been added. */
static pf_status add(pf_sharing *sharing, const pf_array *node, pf_error *error) {
    if (2 * ++sharing->count > sharing->capacity)
        PF_TRY(grow(sharing, error));
    content c;
    describe(sharing, node, &c);
    const uint64_t hash = pf_hash(PF_HASH_START, &c, sizeof c);
    pf_twin *first = content_slot(sharing, hash, &c);
    if (!first->node)
        *first = (pf_twin){node, node, hash};
    *address_slot(sharing, node) = (pf_twin){node, first->node, hash};
    return PF_OK;
}

static const pf_array *unseen_operand(const pf_sharing *sharing, const pf_array *node) {
    for (size_t i = 0; i < PF_COUNT(node->operands) && node->operands[i]; i++)
        if (!address_slot(sharing, node->operands[i])->node)
            return node->operands[i];
    return NULL;
}

/* Walks with a stack of its own, which is at most as deep as the root is high. */
pf_status pf_sharing_find(pf_sharing *sharing, const pf_array *root, pf_error *error) {
    if (root->shareable_paths < 2)
        return PF_OK;
    PF_TRY(grow(sharing, error));
    const pf_array **path = malloc(((size_t)root->height + 1) * sizeof(pf_array *));
    if (!path)
        return pf_out_of_memory(error);
    pf_status status = PF_OK;
    path[0] = root;
    for (int64_t depth = 0; depth >= 0 && status == PF_OK;) {
        const pf_array *operand = unseen_operand(sharing, path[depth]);
        if (operand)
            path[++depth] = operand;
        else
            status = add(sharing, path[depth--], error);
    }
    free(path);
    return status;
}

void pf_sharing_clear(pf_sharing *sharing) {
    free(sharing->by_address);
    free(sharing->by_content);
}
