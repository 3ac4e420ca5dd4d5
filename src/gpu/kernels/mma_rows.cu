/* How the tensor-core resamplers move rows of bytes: from the source into a stage of shared memory,
 * and from a finished band there to the output. Both hold 16 rows of a strip, and ROW_THREADS
 * threads share each row, a chunk of 16 bytes at a time. Eight neighbouring threads always take one
 * 128-byte line of memory, or it would be moved in pieces. */

#define WARPS (THREADS / 32)
#define LANE (THREAD & 31)
#define WARP (THREAD >> 5)
#define ROW_THREADS (THREADS / 16)
#define OWN_ROW (THREAD / ROW_THREADS)
#define OWN_PLACE (THREAD % ROW_THREADS)
#define ROUND_BYTES (16 * ROW_THREADS)
#define STAGE_WIDTH (COPIES * ROUND_BYTES)
/* Rows an odd number of chunks apart share no bank. */
#define STAGE_PITCH (STAGE_WIDTH + 16)

INLINE u32 shared_address(const u8 *pointer) {
    return (u32)__cvta_generic_to_shared(pointer);
}

/* The compiler works out such values again wherever they are used, unless it loses sight of them.
 */
INLINE u32 kept(u32 value) {
    return __shfl_sync(~0u, value, LANE);
}

INLINE u8 *kept(u8 *shared) {
    return (u8 *)__cvta_shared_to_generic(__shfl_sync(~0u, shared_address(shared), 0));
}

INLINE void copy_chunk(u8 *to, const void *from, u32 needed) {
    asm volatile("{.reg .pred needed; setp.ne.u32 needed, %2, 0;"
                 "@needed cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(shared_address(to)),
                 "l"(from), "r"(needed));
}

/* Rows that no block will want `again` are the first to leave the L2 cache. So they push out
 * neither the rows that one will, nor results that would first have to be written to memory. */
INLINE u64 cache_policy(bool again) {
    u64 usual, brief;
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(usual));
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(brief));
    return again ? usual : brief;
}

INLINE void copy_chunk(u32 to, const void *from, u32 needed, u64 policy) {
    asm volatile("{.reg .pred needed; setp.ne.u32 needed, %2, 0;"
                 "@needed cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %3;}" ::"r"(to),
                 "l"(from), "r"(needed), "l"(policy));
}

INLINE void commit_copies() {
    asm volatile("cp.async.commit_group;");
}

/* Waits for this thread's copies into the oldest stage. */
INLINE void await_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
}

/* The COUNT chunks that start `shift` bytes, below 16, into aligned ones. */
template <int COUNT> INLINE void read_shifted(const u8 *chunks, int shift, uint4 (&moved)[COUNT]) {
    u32 w[4 * COUNT + 4];
    read_words(w, chunks, 4 * COUNT + 4, 16);
    EACH (i, 4 * COUNT + 2)
        w[i] = shift & 8 ? w[i + 2] : w[i];
    EACH (i, 4 * COUNT + 1)
        w[i] = shift & 4 ? w[i + 1] : w[i];
    EACH (i, 4 * COUNT)
        w[i] = funnel_shift(w[i], w[i + 1], 8 * shift);
    EACH (i, COUNT)
        moved[i] = make_uint4(w[4 * i], w[4 * i + 1], w[4 * i + 2], w[4 * i + 3]);
}

/* A block's place in the job. */
typedef struct {
    u32 strip, image, plane;
    int top, bottom; /* its output rows */
} Share;

INLINE Share share_of(const Arguments *a, i64 block) {
    const u32 rest = (u32)block / a->strips, segment = rest % a->segments;
    const u32 picture = rest / a->segments;
    const int first =
        a->first_grain + segment * a->segment_grains + min(segment, a->longer_segments);
    const int stop = first + a->segment_grains + (segment < a->longer_segments);
    return Share{a->first_strip + (u32)block % a->strips, picture / a->planes, picture % a->planes,
                 max(first * a->grain, a->top), min(stop * a->grain, a->bottom)};
}

/* One thread's share of the copies. Source row y goes to row y % 16 of a stage, so all of a
 * thread's rows are aligned alike. What is not copied keeps stale bytes, which only ever meet zero
 * weights or outputs that are not written. */
typedef struct {
    const u8 *chunk; /* its first in row y, which may be before the strip */
    int y;
    u8 *place;  /* of that chunk in the first stage */
    u32 needed; /* a bit for each of its chunks */
} Feed;

/* The address of a byte of row 0. */
INLINE const u8 *source_of(const Arguments *a, const Share *share, int byte) {
    return a->source_memory + a->source_offset + share->image * a->source_stride0 +
           share->plane * a->source_stride1 + byte;
}

/* How far into its first chunk a row starts, in memory and so in a stage. */
INLINE int skew_of(const Arguments *a, const Share *share, int y) {
    return SOURCE_ALIGNED ? 0 : (u64)(source_of(a, share, 0) + y * a->source_stride2) & 15;
}

/* The strip reads the bytes [from, to) of the rows from `y`. A stage begins with the byte `start`,
 * a multiple of 16. */
INLINE Feed start_feed(const Arguments *a, const Share *share, int start, int from, int to, int y,
                       u8 *stages) {
    y += (OWN_ROW - y) & 15;
    const u8 *row = source_of(a, share, start) + y * a->source_stride2;
    const int own = 16 * OWN_PLACE - (int)((u64)row & 127);
    from = max(from, a->source_left) - start;
    to = min(to, a->source_right) - start;
    u32 needed = 0;
    EACH (i, COPIES + 1)
        needed |= (u32)(own + i * ROUND_BYTES + 16 > from && own + i * ROUND_BYTES < to) << i;
    return Feed{row + own, y, stages + OWN_ROW * STAGE_PITCH + own + ((u64)row & 15), kept(needed)};
}

INLINE void skip_row(const Arguments *a, Feed *feed) {
    feed->y += 16;
    feed->chunk += 16 * a->source_stride2;
}

/* The chunk in which the source ends is read by the byte: the rest may be no one's memory. Gives
 * the chunks that remain. */
INLINE u32 copy_tail(const Arguments *a, const u8 *from, u8 *to, u32 needed) {
    const int last = 31 - __clz(needed), at = last * ROUND_BYTES;
    const i64 bytes = a->source_end - (i64)(from + at);
    if (!needed || bytes >= 16)
        return needed;
    NO_UNROLL
    for (int i = at; i < at + (int)bytes; i++)
        to[i] = from[i];
    return needed ^ 1 << last;
}

/* Starts the copies of the feed's row, if it is before `stop`. */
INLINE void copy_row(const Arguments *a, const Feed *feed, int stop, int stage, bool again) {
    const bool wanted = feed->y >= a->source_top && feed->y < min(stop, a->source_bottom);
    u32 needed = wanted ? feed->needed : 0;
    u8 *to = feed->place + stage;
    if ((i64)feed->chunk > a->source_end - (STAGE_WIDTH + 16))
        needed = copy_tail(a, feed->chunk, to, needed);
    /* A copy with a policy must find its whole address in one register. */
    const u32 address = kept(shared_address(to));
    EACH (i, COPIES + 1)
        copy_chunk(address + i * ROUND_BYTES, feed->chunk + i * ROUND_BYTES, needed & 1 << i,
                   cache_policy(again));
}

/* A strip of the output. A band has OUTPUT_PLANES times 16 rows, which are BAND_PITCH apart. */
typedef struct {
    int start;    /* its first byte in a row */
    int from, to; /* the bytes to write, counted from there */
#if PLAIN_OUTPUT
    u8 *memory; /* of its first byte, in row 0 */
#elif TABULATED
    u32 *results;
#endif
} Output;

/* It is ready after a barrier. */
INLINE Output output_of(const Arguments *a, const Share *share, u8 *shared) {
    const int start = share->strip * a->strip_bytes;
    Output output = {start, max(a->left - start, 0), min(a->right - start, a->strip_bytes)};
#if PLAIN_OUTPUT
    output.memory = a->output_memory + a->output_offset + share->image * a->output_stride0 +
                    share->plane * a->output_stride1 + start;
#elif TABULATED
    const i64 at[AXES] = {share->image, share->plane, 0, 0, 0};
    output.results = (u32 *)(shared + a->results_start);
    tabulate(a, at, output.results);
#endif
    return output;
}

#if PLAIN_OUTPUT
#define OUTPUT_ROUNDS ((BAND_WIDTH + ROUND_BYTES - 1) / ROUND_BYTES)

INLINE void write_chunks(const Arguments *a, const Output *output, u8 *row, const u8 *bytes) {
    const int shift = OUTPUT_ALIGNED ? 0 : -(u32)(u64)row & 15;
    const int own = 16 * OWN_PLACE - (OUTPUT_ALIGNED ? 0 : (u32)(u64)row & 127);
    const u32 span = max(output->to - output->from - 15, 0);
    EACH (i, OUTPUT_ROUNDS) {
        const int at = own + (i == 0 && own < 0 ? OUTPUT_ROUNDS : i) * ROUND_BYTES;
        if ((u32)(at - output->from) >= span)
            continue;
        uint4 chunk[1];
        if (OUTPUT_ALIGNED)
            chunk[0] = *(const uint4 *)(bytes + at);
        else
            read_shifted(bytes + at - shift, shift, chunk);
        *(uint4 *)(row + at) = chunk[0];
    }
}

/* The single bytes before the first whole chunk, and after the last. */
INLINE void write_ends(const Output *output, u8 *row, const u8 *bytes) {
    const u32 address = (u32)(u64)row;
    const int head_stop = min(output->from + (int)(-(address + output->from) & 15), output->to);
    const int tail_start = max(output->to - (int)((address + output->to) & 15), head_stop);
    EVERY (i, 16, ROW_THREADS) {
        const int head = output->from + OWN_PLACE + i, tail = tail_start + OWN_PLACE + i;
        if (head < head_stop)
            row[head] = bytes[head];
        if (tail < output->to)
            row[tail] = bytes[tail];
    }
}

INLINE void write_row(const Arguments *a, const Share *share, const Output *output, int y,
                      const u8 *bytes) {
    u8 *row = output->memory + y * a->output_stride2;
    NO_UNROLL
    for (int plane = 0; plane < OUTPUT_PLANES; plane++) {
        write_chunks(a, output, row, bytes);
        if (!OUTPUT_ALIGNED || (output->from | output->to) & 15)
            write_ends(output, row, bytes);
        row += a->output_stride4;
        bytes += 16 * BAND_PITCH;
    }
}
#else
/* Runs the store program on four pixels at a time. */
INLINE void write_row(const Arguments *a, const Share *share, const Output *output, int y,
                      const u8 *bytes) {
    const int from = output->from / CHANNELS, to = output->to / CHANNELS;
    for (int x = (from & ~3) + 4 * OWN_PLACE; x < to; x += 4 * ROW_THREADS) {
        const u32 *words = (const u32 *)(bytes + x * CHANNELS);
        const int first = output->start / CHANNELS + x;
        const int left = a->left / CHANNELS - first, right = a->right / CHANNELS - first;
        const i64 at[AXES] = {share->image, share->plane, y, first, 0};
#if TABULATED
        u64 bits[4 * CHANNELS];
        EACH (k, 4 * CHANNELS)
            bits[k] = result_of_level(output->results, k, words[k / 4] >> 8 * (k % 4) & 255);
        store_write(a, at, left, right, bits);
#else
        filtered_value filtered[4 * CHANNELS];
        EACH (k, 4 * CHANNELS)
            filtered[k] = float_from_byte(words[k / 4], k % 4);
        store_run(a, at, left, right, filtered);
#endif
    }
}
#endif

INLINE void write_band(const Arguments *a, const Share *share, const Output *output, int band,
                       const u8 *bytes) {
    const int y = 16 * band + OWN_ROW;
    if (y >= share->top && y < share->bottom)
        write_row(a, share, output, y, bytes + OWN_ROW * BAND_PITCH);
}

/* Two integers as saturated bytes, with the low half of `above` over them. */
INLINE u32 prepend_bytes(int first, int second, u32 above) {
    u32 word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
        : "=r"(word)
        : "r"(second), "r"(first), "r"(above));
    return word;
}
