/* A costly function of one byte, table_entry(), as a table in shared memory. Each entry stands
 * TABLE_COPIES times in a row, so that neighbouring threads meet in no bank whatever their bytes.
 *
 * A kernel that sets its load's `tabulated` fills the table, and puts what that returns in each
 * load_raw before it computes. */

/* The table is ready after a barrier. */
INLINE SHARED const float *fill_table(const Arguments *a, SHARED float *table) {
    NO_UNROLL
    for (int byte = THREAD; byte < 256; byte += THREADS) {
        uint4 four;
        four.x = four.y = four.z = four.w = float_bits(table_entry(a, (float)byte));
        EACH (i, TABLE_COPIES / 4)
            ((SHARED uint4 *)(table + byte * TABLE_COPIES))[(byte + i) & (TABLE_COPIES / 4 - 1)] =
                four;
    }
    return table + (THREAD & (TABLE_COPIES - 1));
}

INLINE float look_up(SHARED const float *table, const u32 *words, int byte) {
#ifdef __CUDACC__
    /* One instruction picks the byte, scales it and adds the address. */
    const u32 address = __dp4a(words[byte / 4], 4u * TABLE_COPIES << 8 * (byte % 4),
                               (u32)__cvta_generic_to_shared(table));
    return *(const float *)__cvta_shared_to_generic(address);
#else
    return table[(bits_at(words, byte) & 255) * TABLE_COPIES];
#endif
}
