#include "io/jpeg_scan.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "core/status.h"

enum {
    LEAST_SIDE = 16, /* libjpeg does not interpolate the chroma of the very smallest */
    LONGEST_CODE = 16,
    LONGEST_VALUE = 11, /* so the 56 bits of a refill hold a step, and the next one's code */
    QUICK_BITS = 10,
    TABLES = 2,      /* of each kind */
    MOST_BLOCKS = 6, /* of a unit */
    /* What a unit of junk can read past the data, and a refill's reach. */
    PADDING = MOST_BLOCKS * DCTSIZE2 * 4 + 16,
    /* Steps through a block: they add up to 64, or end with an end of block, or else are wrong. */
    END_OF_BLOCK = 128,
    NO_CODE = 255,
};

/* What a code does: it takes its bits and its value's, and passes so many coefficients. */
typedef struct step {
    uint8_t bits, coefficients;
} step;

typedef struct code_table {
    step quick[1 << QUICK_BITS];     /* by the next bits; none for a longer code */
    uint8_t length[1 << QUICK_BITS]; /* of that code */
    /* For each length: the first 16 bits that are past its codes, and from a code to its step. */
    uint32_t limit[LONGEST_CODE + 1];
    int offset[LONGEST_CODE + 1];
    step steps[256];
} code_table;

typedef struct ac_table {
    code_table codes;
    /* By the next bits: the sum of the steps whose codes lie in them, up to an end of block. Where
     * there are none, it passes a whole block. */
    step strides[1 << QUICK_BITS];
} ac_table;

typedef struct scan {
    code_table dc[TABLES];
    ac_table ac[TABLES];
    int blocks; /* of a unit */
    const code_table *dc_of[MOST_BLOCKS];
    const ac_table *ac_of[MOST_BLOCKS];
} scan;

static bool has_plain_tables(const struct jpeg_decompress_struct *in,
                             const jpeg_component_info *c) {
    if ((unsigned)c->quant_tbl_no >= NUM_QUANT_TBLS || (unsigned)c->dc_tbl_no >= TABLES ||
        (unsigned)c->ac_tbl_no >= TABLES)
        return false;
    const JQUANT_TBL *divisors = in->quant_tbl_ptrs[c->quant_tbl_no];
    for (int i = 0; i < DCTSIZE2; i++)
        if (!divisors || divisors->quantval[i] > UINT8_MAX)
            return false;
    return in->dc_huff_tbl_ptrs[c->dc_tbl_no] && in->ac_huff_tbl_ptrs[c->ac_tbl_no];
}

bool pf_jpeg_is_plain(const struct jpeg_decompress_struct *in) {
    /* Where the marks of RGB and of YCbCr disagree, so may two decoders. */
    const bool is_colour = in->jpeg_color_space == JCS_YCbCr &&
                           (!in->saw_Adobe_marker || in->Adobe_transform == 1) &&
                           in->comp_info[0].component_id != 'R';
    if ((!is_colour && in->jpeg_color_space != JCS_GRAYSCALE) || in->progressive_mode ||
        in->arith_code || in->comps_in_scan != in->num_components || in->Ss != 0 ||
        in->Se != DCTSIZE2 - 1 || in->Ah != 0 || in->Al != 0 ||
        pf_min(in->image_width, in->image_height) < LEAST_SIDE)
        return false;
    for (int i = 0; i < in->num_components; i++) {
        const jpeg_component_info *c = &in->comp_info[i];
        const int most = is_colour && i == 0 ? 2 : 1;
        if (in->cur_comp_info[i] != c || c->h_samp_factor > most || c->v_samp_factor > most ||
            !has_plain_tables(in, c))
            return false;
    }
    return true;
}

static step step_of(int symbol, int length, bool is_dc) {
    const int value_bits = symbol & 15, zeros = symbol >> 4;
    if (value_bits > LONGEST_VALUE || (!is_dc && value_bits == 0 && zeros != 0 && zeros != 15))
        return (step){(uint8_t)length, NO_CODE};
    return (step){(uint8_t)(length + value_bits), !is_dc && symbol == 0 ? END_OF_BLOCK : zeros + 1};
}

/* False for a table that libjpeg would refuse. It has counted the symbols. */
static bool build_table(code_table *table, const JHUFF_TBL *given, bool is_dc) {
    memset(table->quick, 0, sizeof table->quick);
    int code = 0, index = 0;
    for (int length = 1; length <= LONGEST_CODE; length++, code *= 2) {
        if (code + given->bits[length] >= 1 << length)
            return false;
        table->offset[length] = index - code;
        for (int i = 0; i < given->bits[length]; i++, code++, index++) {
            if (is_dc && given->huffval[index] > 15)
                return false;
            table->steps[index] = step_of(given->huffval[index], length, is_dc);
            const int spare = QUICK_BITS - length;
            for (int k = 0; spare >= 0 && k < 1 << spare; k++) {
                table->quick[(code << spare) + k] = table->steps[index];
                table->length[(code << spare) + k] = (uint8_t)length;
            }
        }
        table->limit[length] = (uint32_t)code << (LONGEST_CODE - length);
    }
    return true;
}

static step stride_of(const code_table *table, unsigned bits) {
    step sum = {0};
    while (sum.bits < QUICK_BITS && sum.coefficients < END_OF_BLOCK) {
        const unsigned rest = (bits << sum.bits) % (1 << QUICK_BITS);
        const step next = table->quick[rest];
        if (next.bits == 0 || sum.bits + table->length[rest] > QUICK_BITS ||
            sum.coefficients + next.coefficients % END_OF_BLOCK >= DCTSIZE2)
            break;
        sum.bits += next.bits;
        sum.coefficients += next.coefficients;
    }
    return sum.bits ? sum : (step){0, DCTSIZE2};
}

static bool build_ac_table(ac_table *table, const JHUFF_TBL *given) {
    if (!build_table(&table->codes, given, false))
        return false;
    for (unsigned bits = 0; bits < PF_COUNT(table->strides); bits++)
        table->strides[bits] = stride_of(&table->codes, bits);
    return true;
}

static bool prepare(scan *s, const struct jpeg_decompress_struct *in) {
    bool has_dc[TABLES] = {0}, has_ac[TABLES] = {0};
    s->blocks = 0;
    for (int i = 0; i < in->num_components; i++) {
        const jpeg_component_info *c = &in->comp_info[i];
        const int dc = c->dc_tbl_no, ac = c->ac_tbl_no;
        if ((!has_dc[dc] && !build_table(&s->dc[dc], in->dc_huff_tbl_ptrs[dc], true)) ||
            (!has_ac[ac] && !build_ac_table(&s->ac[ac], in->ac_huff_tbl_ptrs[ac])))
            return false;
        has_dc[dc] = has_ac[ac] = true;
        for (int k = 0; k < c->h_samp_factor * c->v_samp_factor; k++, s->blocks++) {
            s->dc_of[s->blocks] = &s->dc[dc];
            s->ac_of[s->blocks] = &s->ac[ac];
        }
    }
    return true;
}

typedef struct bit_reader {
    const unsigned char *next;
    uint64_t bits; /* from the top */
    unsigned count;
} bit_reader;

static inline void refill(bit_reader *r) {
    uint64_t word;
    memcpy(&word, r->next, sizeof word);
    r->bits |= be64toh(word) >> r->count;
    r->next += (63 - r->count) >> 3;
    r->count |= 56;
}

static step long_step(const code_table *table, uint32_t bits) {
    for (int length = QUICK_BITS + 1; length <= LONGEST_CODE; length++)
        if (bits < table->limit[length])
            return table->steps[(int)(bits >> (LONGEST_CODE - length)) + table->offset[length]];
    return (step){0, NO_CODE};
}

static inline step next_step(const bit_reader *r, const code_table *table) {
    const step s = table->quick[r->bits >> (64 - QUICK_BITS)];
    return __builtin_expect(s.bits != 0, 1)
               ? s
               : long_step(table, (uint32_t)(r->bits >> (64 - LONGEST_CODE)));
}

/* The refill comes after the look-up of the step, so that neither waits for the other. */
static inline unsigned take(bit_reader *r, step s) {
    refill(r);
    r->bits <<= s.bits;
    r->count -= s.bits;
    return s.coefficients;
}

static inline bool pass_block(bit_reader *r, const code_table *dc, const ac_table *ac) {
    unsigned passed = take(r, next_step(r, dc));
    while (passed < DCTSIZE2) {
        step s = ac->strides[r->bits >> (64 - QUICK_BITS)];
        /* A stride that fills the block may hold codes of the next. */
        if (__builtin_expect((passed + s.coefficients) & DCTSIZE2, 0))
            s = next_step(r, &ac->codes);
        passed += take(r, s);
    }
    return passed == DCTSIZE2 || passed - END_OF_BLOCK < DCTSIZE2;
}

/* Whether the bytes are so many units. Some cameras fill up with zeros. */
static bool holds_units(const scan *s, const unsigned char *bytes, size_t size, int64_t units) {
    bit_reader r = {.next = bytes};
    size_t used = 0;
    refill(&r);
    for (; units > 0; units--) {
        for (int i = 0; i < s->blocks; i++)
            if (!pass_block(&r, s->dc_of[i], s->ac_of[i]))
                return false;
        used = (size_t)(r.next - bytes) - r.count / 8;
        if (used > size)
            return false;
    }
    while (used < size && bytes[used] == 0)
        used++;
    return used == size;
}

/* Copies the data up to the next marker, without the zero that follows each of its 0xff. Returns
 * the marker's code, or 0 if there is none, and moves `*from` past it. */
static int unstuff(const unsigned char **from, const unsigned char *end, unsigned char *to,
                   size_t *size) {
    for (*size = 0;; ++*size) {
        const unsigned char *mark = memchr(*from, 0xff, end - *from);
        if (!mark || mark + 1 == end)
            return 0;
        memcpy(to + *size, *from, mark + 1 - *from);
        *size += mark - *from;
        *from = mark + 2;
        if (mark[1] != 0)
            return mark[1];
    }
}

size_t pf_jpeg_scan_size(const struct jpeg_decompress_struct *in, const unsigned char *bytes,
                         size_t size) {
    scan s;
    unsigned char *data = prepare(&s, in) ? malloc(size + PADDING) : NULL;
    int64_t left = pf_divide_up(in->image_width, (int64_t)DCTSIZE * in->max_h_samp_factor) *
                   pf_divide_up(in->image_height, (int64_t)DCTSIZE * in->max_v_samp_factor);
    const int64_t interval = in->restart_interval ? in->restart_interval : left;
    const unsigned char *next = bytes;
    bool is_whole = data != NULL;
    for (int restart = 0; is_whole && left > 0; restart++, left -= interval) {
        size_t data_size;
        const int marker = unstuff(&next, bytes + size, data, &data_size);
        memset(data + data_size, 0, PADDING);
        is_whole = marker == (left > interval ? JPEG_RST0 + restart % 8 : JPEG_EOI) &&
                   holds_units(&s, data, data_size, pf_min(left, interval));
    }
    free(data);
    return is_whole ? (size_t)(next - bytes) : 0;
}
