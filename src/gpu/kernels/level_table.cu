/* Where each channel's result depends on its own level alone, the store program runs once a level.
 * The table is of the picture at `at`, and is ready after a barrier. */
#if TABULATED
INLINE void tabulate(const Arguments *a, const i64 *at, u32 *results) {
    for (int first = 2 * THREAD; first < 256; first += 2 * THREADS) {
        filtered_value levels[4 * CHANNELS];
        EACH (i, 4 * CHANNELS)
            levels[i] = first + i / CHANNELS;
        store_raw raw;
        u64 bits[STORE_RESULTS];
        store_fetch(a, at, 0, 4, false, &raw);
        store_compute(a, at, &raw, levels, bits);
        EACH (i, 2 * CHANNELS)
            results[i % CHANNELS * 256 + first + i / CHANNELS] = (u32)bits[i];
    }
}
#endif

/* Of value `index` of a run. */
INLINE u32 result_of_level(const u32 *results, int index, int level) {
    return results[index % CHANNELS * 256 + level];
}
