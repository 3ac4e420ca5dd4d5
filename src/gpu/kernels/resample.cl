/* The share of each block. resample_across.cl describes the kernel. */

INLINE int source_of_group(const Arguments *a, int group) {
    return *(GLOBAL const int *)(a->group_records + group * a->group_bytes);
}

#if !IN_PARTS
INLINE void find_rectangle(const Arguments *a, Work *work, int column, int row) {
    const int left = (a->x_start / GROUP + column * a->block_groups) * GROUP;
    const int top = (OPEN ? a->y_start : a->y_start & -ROWS) + row * a->block_rows;
    work->left = max(left, a->x_start);
    work->right = left + min(a->block_groups * GROUP, a->x_stop - left);
    work->top = max(top, a->y_start);
    work->bottom = top + min(a->block_rows, a->y_stop - top);
    work->start = source_of_group(a, left / GROUP);
    work->stop = source_of_group(a, (work->right - 1) / GROUP) + a->steps * STEP;
#if OPEN
    work->source_top = a->row_spans[2 * work->top];
    work->source_bottom = min(a->row_spans[2 * work->bottom - 1], a->source_y_stop);
#endif
}
#endif

/* Blocks that share sources are numbered close together, so that the cache serves the overlap. */
INLINE void run_block(const Arguments *a, i64 block, SHARED u8 *shared) {
#if IN_PARTS
    if (block >= a->parts) {
        add_up_parts(a, block - a->parts);
        return;
    }
#endif
    Work work;
    const int column = (int)take_digit(&block, a->across), row = (int)take_digit(&block, a->down);
#if IN_PARTS
    find_part(a, &work, column, row, block);
#else
    find_rectangle(a, &work, column, row);
#endif
    find_image(a, block, work.image);
    work.group_start = work.left / GROUP;
    work.group_count = (work.right - 1) / GROUP + 1 - work.group_start;
    work.shared = shared;
    work.tile = (SHARED real *)(shared + BYTE_TABLE_BYTES);
    work.results = work.tile + ROWS * PITCH;
    work.row_records = (SHARED u8 *)(work.results + ROWS * a->result_pitch);
    GLOBAL const u8 *groups = a->group_records + work.group_start * a->group_bytes;
#if STAGED
    stage(work.row_records + a->row_record_room, groups, work.group_count * (int)a->group_bytes);
    work.group_records = work.row_records + a->row_record_room;
#else
    work.group_records = groups;
#endif
    filter_bands(a, &work);
}
