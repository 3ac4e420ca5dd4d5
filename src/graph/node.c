/* Lifetime of nodes, and the leaves. */
#include "graph/node.h"

#include "graph/mask.h"
#include "graph/rows.h"

#include <stdlib.h>
#include <string.h>

pf_array *pf_node_create(const pf_array *pattern, pf_error *error) {
    if (pf_shape_check("result", pattern->ndim, pattern->shape, error) != PF_OK)
        return NULL;
    pf_array *node = malloc(sizeof *node);
    if (!node) {
        (void)pf_out_of_memory(error);
        return NULL;
    }
    memcpy(node, pattern, sizeof *node);
    atomic_init(&node->references, 1);
    node->weak |= pf_node_is_number(node);
    node->shareable_paths = pf_node_is_heavy(node) || node->kind == PF_NODE_SCALAR;
    node->finished = node;
    for (size_t i = 0; i < PF_COUNT(node->operands) && node->operands[i]; i++) {
        const pf_array *operand = pf_array_retain(node->operands[i]);
        node->height = pf_max(node->height, operand->height + 1);
        node->shareable_paths = (int)pf_min(node->shareable_paths + operand->shareable_paths, 2);
    }
    if (node->kind == PF_NODE_VIEW) /* pf_view() knows the source, which may not be the operand */
        return node;
    node->grid = pf_grid_of(node);
    if (!pf_inherit_mask(node, error))
        pf_array_advance(&node, NULL);
    return node;
}

int64_t pf_node_elements(const pf_array *node) {
    int64_t count = 1;
    for (int i = 0; i < node->ndim; i++)
        count *= node->shape[i];
    return count;
}

pf_array pf_node_pattern(pf_node_kind kind, const pf_array *like) {
    pf_array pattern = {.kind = kind, .dtype = like->dtype, .ndim = like->ndim};
    memcpy(pattern.shape, like->shape, sizeof pattern.shape);
    return pattern;
}

pf_array *pf_array_retain(pf_array *array) {
    if (array)
        atomic_fetch_add(&array->references, 1);
    return array;
}

static void drop_reference(pf_array *array, pf_array **dead) {
    if (array && atomic_fetch_sub(&array->references, 1) == 1) {
        array->next_dead = *dead;
        *dead = array;
    }
}

/* A list in place of recursion: a chain may be deeper than the stack. */
void pf_array_release(pf_array *array) {
    pf_array *dead = NULL;
    drop_reference(array, &dead);
    while (dead) {
        pf_array *node = dead;
        dead = node->next_dead;
        for (size_t i = 0; i < PF_COUNT(node->operands); i++)
            drop_reference(node->operands[i], &dead);
        pf_row_input_free(node->rows);
        free(node->list);
        free(node->warp);
        drop_reference(node->valid, &dead);
        free(node);
    }
}

pf_dtype pf_array_dtype(const pf_array *array) {
    return array ? array->dtype : PF_DTYPE_DEFAULT;
}

int pf_array_ndim(const pf_array *array) {
    return array ? array->ndim : 0;
}

const int64_t *pf_array_shape(const pf_array *array) {
    return array ? array->shape : NULL;
}

pf_array *pf_wrap(const pf_buffer *buffer, pf_error *error) {
    if (pf_buffer_check("input", buffer, error) != PF_OK)
        return NULL;
    pf_array pattern = {
        .kind = PF_NODE_INPUT, .dtype = buffer->dtype, .ndim = buffer->ndim, .buffer = *buffer};
    memcpy(pattern.shape, buffer->shape, (size_t)buffer->ndim * sizeof *pattern.shape);
    return pf_node_create(&pattern, error);
}

pf_array *pf_scalar(double value, pf_error *error) {
    const pf_array pattern = {.kind = PF_NODE_SCALAR, .dtype = PF_FLOAT64, .value = value};
    return pf_node_create(&pattern, error);
}

pf_array *pf_constant(double value, pf_error *error) {
    const pf_array pattern = {.kind = PF_NODE_CONSTANT, .dtype = PF_FLOAT64, .value = value};
    return pf_node_create(&pattern, error);
}
