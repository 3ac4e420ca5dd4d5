/* Moving a run between memory and registers; layout.h has the terms. Counts, sizes and alignments
 * are constants wherever these are called, so their loops unroll and their tests vanish. Of a run,
 * only the positions [from, to) exist. */

/* Removes the lowest digit, in base `count`, from `*index`. */
INLINE i64 take_digit(i64 *index, i64 count) {
    const bool narrow = (*index | count) >> 32 == 0;
    const i64 rest = narrow ? (i64)((u32)*index / (u32)count) : *index / count;
    const i64 digit = *index - rest * count;
    *index = rest;
    return digit;
}

INLINE u64 read_element(GLOBAL const u8 *address, int size, int alignment) {
    if (size > 1 && alignment >= size)
        return size == 2   ? *(GLOBAL const u16 *)address
               : size == 4 ? *(GLOBAL const u32 *)address
                           : *(GLOBAL const u64 *)address;
    u64 bits = 0;
    EACH (i, size)
        bits |= (u64)address[i] << 8 * i;
    return bits;
}

INLINE void write_element(GLOBAL u8 *address, u64 bits, int size, int alignment) {
    if (size == 1 || alignment < size) {
        EACH (i, size)
            address[i] = (u8)(bits >> 8 * i);
    } else if (size == 2) {
        *(GLOBAL u16 *)address = (u16)bits;
    } else if (size == 4) {
        *(GLOBAL u32 *)address = (u32)bits;
    } else {
        *(GLOBAL u64 *)address = bits;
    }
}

/* Gives each element a word, or two. */
INLINE void fetch_elements(u32 *words, GLOBAL const u8 *start, int from, int to, bool inside,
                           int length, int size, int alignment, int repeats, i64 stride,
                           i64 repeat_stride) {
    EACH (i, length * repeats) {
        const int position = i / repeats;
        u64 bits = 0;
        if (inside || (position >= from && position < to))
            bits = read_element(start + position * stride + i % repeats * repeat_stride, size,
                                alignment);
        words[size == 8 ? 2 * i : i] = (u32)bits;
        if (size == 8)
            words[2 * i + 1] = (u32)(bits >> 32);
    }
}

/* What a kernel READS_ONCE is the first to leave the caches. */
#if READS_ONCE && defined(__CUDACC__)
#define READ(address) __ldcs(address)
#else
#define READ(address) (*(address))
#endif

/* An unaligned range is kept as the aligned words around it, and then the bits by which it is
 * skewed. Shifting them here would wait for the load. */
INLINE void read_words(u32 *words, GLOBAL const u8 *start, int count, int alignment) {
    if (alignment == 16) {
        EVERY (i, count, 4) {
            const uint4 four = READ((GLOBAL const uint4 *)start + i / 4);
            words[i] = four.x;
            words[i + 1] = four.y;
            words[i + 2] = four.z;
            words[i + 3] = four.w;
        }
    } else if (alignment == 8) {
        EVERY (i, count, 2) {
            const uint2 two = READ((GLOBAL const uint2 *)start + i / 2);
            words[i] = two.x;
            words[i + 1] = two.y;
        }
    } else if (alignment == 4) {
        EACH (i, count)
            words[i] = READ((GLOBAL const u32 *)start + i);
    } else {
        const u32 skew = (u32)(u64)start % 4;
        GLOBAL const u32 *aligned = (GLOBAL const u32 *)(start - skew);
        EACH (i, count + 1)
            words[i] = READ(aligned + i);
        words[count + 1] = 8 * (u32)(u64)start;
    }
}

INLINE void settle_words(u32 *words, const u32 *fetched, int count, bool skewed) {
    EACH (i, count)
        words[i] =
            skewed ? funnel_shift(fetched[i], fetched[i + 1], fetched[count + 1]) : fetched[i];
}

/* Copies the run's bytes as they lie. */
INLINE void fetch_range(u32 *words, GLOBAL const u8 *start, int from, int to, bool inside,
                        int length, int size, int alignment, int pitch, int extent) {
    if (inside) {
        read_words(words, start, length * pitch / 4, alignment);
        return;
    }
    const int unit = alignment < 4 ? 1 : size < 4 && (pitch | extent) % 4 ? size : 4;
    EVERY (byte, length * pitch, unit) {
        const int position = byte / pitch;
        u32 bits = 0;
        if (position >= from && position < to && byte % pitch < extent)
            bits = (u32)read_element(start + byte, unit, unit);
        words[byte / 4] = byte % 4 ? words[byte / 4] | bits << 8 * (byte % 4) : bits;
    }
    if (alignment < 4)
        words[length * pitch / 4] = words[length * pitch / 4 + 1] = 0;
}

/* Word `index` of the elements results[0], results[step] and so on, laid side by side. */
INLINE u32 packed_word(const u64 *results, int step, int size, int index) {
    if (size == 8)
        return (u32)(results[index / 2 * step] >> 32 * (index % 2));
    u32 word = 0;
    EACH (i, 4 / size)
        word += (u32)results[(4 / size * index + i) * step] << 8 * size * i;
    return word;
}

INLINE void write_range(GLOBAL u8 *start, const u64 *results, int step, int count, int size,
                        int alignment) {
    EVERY (byte, count * size, alignment) {
        const int word = byte / 4;
        if (alignment == 16) {
            uint4 four;
            four.x = packed_word(results, step, size, word);
            four.y = packed_word(results, step, size, word + 1);
            four.z = packed_word(results, step, size, word + 2);
            four.w = packed_word(results, step, size, word + 3);
            *(GLOBAL uint4 *)(start + byte) = four;
        } else if (alignment == 8) {
            uint2 two;
            two.x = packed_word(results, step, size, word);
            two.y = packed_word(results, step, size, word + 1);
            *(GLOBAL uint2 *)(start + byte) = two;
        } else {
            *(GLOBAL u32 *)(start + byte) = packed_word(results, step, size, word);
        }
    }
}

INLINE void write_elements(GLOBAL u8 *start, const u64 *results, int from, int to, int length,
                           int lanes, int size, int alignment, i64 stride, i64 lane_stride) {
    EACH (position, length) {
        if (position >= from && position < to) {
            EACH (lane, lanes)
                write_element(start + position * stride + lane * lane_stride,
                              results[position * lanes + lane], size, alignment);
        }
    }
}

/* Every `together`-th result also holds, in its upper bits, those up to the next. */
INLINE void write_interleaved(GLOBAL u8 *start, const u64 *results, int from, int to, int length,
                              int lanes, int size, int alignment, int together) {
    if (from <= 0 && to >= length)
        write_range(start, results, together, length * lanes / together, size * together,
                    alignment);
    else
        write_elements(start, results, from, to, length, lanes, size, alignment, lanes * size,
                       size);
}

INLINE void write_planar(GLOBAL u8 *start, const u64 *results, int from, int to, int length,
                         int lanes, int size, int alignment, i64 lane_stride) {
    if (from <= 0 && to >= length) {
        EACH (lane, lanes)
            write_range(start + lane * lane_stride, results + lane, lanes, length, size, alignment);
    } else {
        write_elements(start, results, from, to, length, lanes, size, alignment, size, lane_stride);
    }
}
