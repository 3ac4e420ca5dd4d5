#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <pixfuse/gray.h>
#include <pixfuse/io.h>

#define DIGITS "0123456789"

static bool consists_of(const char *text, const char *characters) {
    return *text && text[strspn(text, characters)] == '\0';
}

static bool read_whole(const char *text, int64_t largest, int64_t *value) {
    errno = 0;
    *value = strtoll(text, NULL, 10);
    return consists_of(text, DIGITS) && errno == 0 && *value >= 1 && *value <= largest;
}

/* Reads a decimal number and moves past it. strtod() alone also takes "nan", "inf" and "0x10". */
static bool read_number(const char **text, double *value) {
    const size_t length = strspn(*text, DIGITS "+-.eE");
    char *end;
    *value = strtod(*text, &end);
    const bool is_number = length > 0 && end == *text + length && isfinite(*value);
    *text = end;
    return is_number;
}

static bool read_list(const char *text, double *values, int count) {
    for (int i = 0; i < count; i++) {
        if (i > 0 && *text++ != ',')
            return false;
        text += strspn(text, " ");
        if (!read_number(&text, &values[i]))
            return false;
    }
    return *text == '\0';
}

/* The position of `text` in a list that ends with NULL, or -1. */
static int find_word(const char *text, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (strcasecmp(text, words[i]) == 0)
            return i;
    return -1;
}

static bool parse_path(const char *text, void *field) {
    *(const char **)field = text;
    return *text != '\0';
}
const value_kind path_value = {"a path", parse_path};
const value_kind text_value = {"some text", parse_path};

static bool parse_side(const char *text, void *field) {
    return read_whole(text, PF_MAX_SIDE, field);
}
const value_kind side_value = {"a size in pixels, a whole number from 1 to 2^30", parse_side};

/* Reads up to `most` values of `size` bytes, with commas between them. Returns how many, or 0. */
static int read_items(const char *text, bool (*parse)(const char *, void *), void *items,
                      size_t size, int most) {
    for (int count = 0; count < most; text += 1 + strspn(text + 1, " ")) {
        char item[64];
        const int length = (int)strcspn(text, ",");
        if (snprintf(item, sizeof item, "%.*s", length, text) >= (int)sizeof item ||
            !parse(item, (char *)items + size * count++))
            return 0;
        text += length;
        if (*text == '\0')
            return count;
    }
    return 0;
}

static bool parse_widths(const char *text, void *field) {
    width_list *list = field;
    list->count = read_items(text, parse_side, list->items, sizeof *list->items, PF_MAX_OUTPUTS);
    for (int i = 0; i < list->count; i++)
        for (int j = 0; j < i; j++)
            if (list->items[i] == list->items[j])
                return false;
    return list->count > 0;
}
const value_kind widths_value = {"a size in pixels, a whole number from 1 to 2^30, or up to 32 "
                                 "different ones such as 400,800",
                                 parse_widths};

static bool parse_count(const char *text, void *field) {
    return read_whole(text, INT64_MAX, field);
}
const value_kind count_value = {"a whole number above 0", parse_count};

static bool read_int(const char *text, int largest, int *value) {
    int64_t wide;
    const bool valid = read_whole(text, largest, &wide);
    *value = (int)wide;
    return valid;
}

static bool parse_threads(const char *text, void *field) {
    return read_int(text, 4096, field);
}
const value_kind threads_value = {"a whole number from 1 to 4096", parse_threads};

static bool parse_quality(const char *text, void *field) {
    return read_int(text, 100, field);
}
const value_kind quality_value = {"a whole number from 1 to 100", parse_quality};

static bool parse_scale(const char *text, void *field) {
    double *scale = field;
    return read_list(text, scale, 1) && *scale > 0;
}
const value_kind scale_value = {"a number above 0, such as 0.5", parse_scale};

static bool parse_box(const char *text, void *field) {
    double *box = field;
    return read_list(text, box, 4) && box[0] >= 0 && box[1] >= 0 && box[0] < box[2] &&
           box[1] < box[3];
}
const value_kind box_value = {"LEFT,TOP,RIGHT,BOTTOM with 0 <= LEFT < RIGHT and 0 <= TOP < BOTTOM",
                              parse_box};

static bool parse_bytes(const char *text, void *field) {
    static const char units[] = "KMGT";
    double bytes;
    if (!read_number(&text, &bytes))
        return false;
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        text += strcasecmp(text + 1, "iB") == 0 ? 3 : 1;
    }
    if (bytes < 1 || bytes >= (double)SIZE_MAX || (*text && strcasecmp(text, "B") != 0))
        return false;
    *(size_t *)field = (size_t)ceil(bytes);
    return true;
}
const value_kind bytes_value = {"an amount of memory, such as 200M or 1.5G", parse_bytes};

/* "rgb" or "rrggbb". */
static bool read_hex_colour(const char *text, double *levels) {
    const size_t digits = strlen(text) / 3;
    if (!consists_of(text, DIGITS "abcdefABCDEF") || (strlen(text) != 3 && strlen(text) != 6))
        return false;
    for (int i = 0; i < 3; i++) {
        const char pair[] = {text[i * digits], text[i * digits + digits - 1], '\0'};
        levels[i] = strtol(pair, NULL, 16);
    }
    return true;
}

static bool parse_colour(const char *text, void *field) {
    static const char *const names[] = {"white", "black", "gray", "grey",
                                        "red",   "green", "blue", NULL};
    static const char *const css_values[] = {"#fff", "#000",    "#808080", "#808080",
                                             "#f00", "#008000", "#00f"};
    const int named = find_word(text, names);
    if (named >= 0)
        text = css_values[named];

    colour *result = field;
    if (read_list(text, result->rgb, 1))
        result->rgb[1] = result->rgb[2] = result->rgb[0];
    else if (!(*text == '#' ? read_hex_colour(text + 1, result->rgb)
                            : read_list(text, result->rgb, 3)))
        return false;
    for (int i = 0; i < 3; i++) {
        if (result->rgb[i] < 0 || result->rgb[i] > 255)
            return false;
        result->rgb[i] /= 255;
    }
    result->given = true;
    return true;
}
const value_kind colour_value = {
    "white, black, gray, red, green, blue, #rrggbb, or R,G,B or a grey from 0 to 255",
    parse_colour};

static bool parse_device(const char *text, void *field) {
    return pf_device_parse(text, field, NULL) == PF_OK;
}

static bool parse_devices(const char *text, void *field) {
    device_list *list = field;
    list->count = read_items(text, parse_device, list->items, sizeof *list->items, MOST_DEVICES);
    return list->count > 0;
}
const value_kind devices_value = {
    "auto, cpu, cuda[:N] or opencl[:N], or up to 64 of them such as cuda:0,cuda:1", parse_devices};

static bool parse_target(const char *text, void *field) {
    *(const char **)field = text;
    return strcmp(text, "cuda") == 0 || strcmp(text, "opencl") == 0 ||
           (strncmp(text, "sm_", 3) == 0 && consists_of(text + 3, DIGITS));
}
const value_kind target_value = {"cuda, opencl or an architecture such as sm_80", parse_target};

/* Keeps the spelling, which becomes the extension of files in a folder. */
static bool parse_format(const char *text, void *field) {
    pf_format format;
    *(const char **)field = text + (*text == '.');
    return pf_format_parse(text, &format, NULL) == PF_OK;
}
const value_kind format_value = {"jpg, png, tif, webp, avif, pnm, npy, r16, obj or glb",
                                 parse_format};

static bool parse_filter(const char *text, void *field) {
    return pf_filter_parse(text, field, NULL) == PF_OK;
}
const value_kind filter_value = {
    "nearest, area, linear, cubic, mitchell, bspline, lanczos2 or lanczos3", parse_filter};

static bool parse_fit(const char *text, void *field) {
    static const char *const words[] = {
        [PF_FIT_STRETCH] = "stretch", [PF_FIT_INSIDE] = "inside", [PF_FIT_COVER] = "cover", NULL};
    const int found = find_word(text, words);
    *(pf_fit *)field = (pf_fit)found;
    return found >= 0;
}
const value_kind fit_value = {"stretch, inside or cover", parse_fit};

static bool parse_match(const char *text, void *field) {
    static const char *const words[] = {
        [PF_MATCH_NONE] = "none", [PF_MATCH_PILLOW] = "pillow", NULL};
    const int found = find_word(text, words);
    *(pf_match *)field = (pf_match)found;
    return found >= 0;
}
const value_kind match_value = {"pillow or none", parse_match};

static bool parse_alpha(const char *text, void *field) {
    static const char *const words[] = {
        [ALPHA_AS_DECLARED] = "auto", [ALPHA_STRAIGHT] = "straight", [ALPHA_NONE] = "none", NULL};
    const int found = find_word(text, words);
    *(alpha_choice *)field = (alpha_choice)found;
    return found >= 0;
}
const value_kind alpha_value = {"auto, straight or none", parse_alpha};

pf_alpha chosen_alpha(alpha_choice choice, pf_alpha declared) {
    if (choice == ALPHA_AS_DECLARED)
        return declared;
    return choice == ALPHA_STRAIGHT ? PF_ALPHA_STRAIGHT : PF_ALPHA_NONE;
}

static bool parse_weights(const char *text, void *field) {
    static const char *const words[] = {[PF_GRAY_BT601] = "bt601", [PF_GRAY_BT709] = "bt709", NULL};
    const int found = find_word(text, words);
    *(pf_gray_weights *)field = (pf_gray_weights)found;
    return found >= 0;
}
const value_kind weights_value = {"bt601 or bt709", parse_weights};

static bool parse_dtype(const char *text, void *field) {
    pf_dtype *dtype = field;
    for (*dtype = PF_BOOL; pf_dtype_name(*dtype); ++*dtype)
        if (strcasecmp(text, pf_dtype_name(*dtype)) == 0)
            return true;
    return false;
}
const value_kind dtype_value = {"bool, int8, uint8, int16, uint16, int32, uint32, int64, float16, "
                                "bfloat16, float32 or float64",
                                parse_dtype};

static bool parse_number(const char *text, void *field) {
    return read_list(text, field, 1);
}

static int read_numbers(const char *text, bool (*parse)(const char *, void *), number_list *list) {
    list->count = read_items(text, parse, list->items, sizeof *list->items, PF_MAX_BACKGROUND);
    return list->count;
}

static bool parse_angle(const char *text, void *field) {
    return read_numbers(text, parse_number, field) == 1;
}
const value_kind angle_value = {"a finite number of degrees, such as -2.5", parse_angle};

static bool parse_matrix(const char *text, void *field) {
    const int count = read_numbers(text, parse_number, field);
    return count == 6 || count == 9;
}
const value_kind matrix_value = {"6 or 9 finite numbers with commas between them", parse_matrix};

static bool parse_corners(const char *text, void *field) {
    return read_numbers(text, parse_number, field) == 8;
}
const value_kind corners_value = {"8 finite numbers, X,Y of four points, with commas between them",
                                  parse_corners};

static bool parse_sample(const char *text, void *field) {
    *(double *)field = NAN;
    return strcasecmp(text, "nan") == 0 || parse_number(text, field);
}

static bool parse_samples(const char *text, void *field) {
    return read_numbers(text, parse_sample, field) > 0;
}
const value_kind samples_value = {"a number or nan, or up to 16 of them with commas between",
                                  parse_samples};

static bool parse_flip(const char *text, void *field) {
    static const char *const words[] = {[FLIP_NONE] = "none",
                                        [FLIP_HORIZONTAL] = "horizontal",
                                        [FLIP_VERTICAL] = "vertical",
                                        [FLIP_BOTH] = "both",
                                        NULL};
    const int found = find_word(text, words);
    *(flip_choice *)field = (flip_choice)found;
    return found >= 0;
}
const value_kind flip_value = {"horizontal, vertical or both", parse_flip};

static bool parse_sampler(const char *text, void *field) {
    return pf_sampler_parse(text, field, NULL) == PF_OK;
}
const value_kind sampler_value = {"point, bilinear, cubic, trilinear or anisotropic",
                                  parse_sampler};

static bool parse_border(const char *text, void *field) {
    return pf_border_parse(text, field, NULL) == PF_OK;
}
const value_kind border_value = {"background, clamp, repeat or mirror", parse_border};

static bool parse_faults(const char *text, void *field) {
    return read_whole(text, PF_MAX_FAULTS, field);
}
const value_kind faults_value = {"a whole number from 1 to the limit of 2^24 (16777216)",
                                 parse_faults};

static bool parse_seed(const char *text, void *field) {
    errno = 0;
    *(uint64_t *)field = strtoull(text, NULL, 10);
    return consists_of(text, DIGITS) && errno == 0;
}
const value_kind seed_value = {"a whole number from 0 to 2^64 - 1", parse_seed};

static bool parse_profile(const char *text, void *field) {
    return pf_terrain_profile_parse(text, field, NULL) == PF_OK;
}
const value_kind profile_value = {"step, sine or cosine", parse_profile};

const value_kind transition_value = {"a number of pixels above 0", parse_scale};

static bool parse_decay(const char *text, void *field) {
    double *decay = field;
    return read_list(text, decay, 1) && *decay >= 0 && *decay <= 1;
}
const value_kind decay_value = {"a number from 0 to 1", parse_decay};

static bool parse_region(const char *text, void *field) {
    double numbers[4];
    if (!read_list(text, numbers, 4))
        return false;
    for (int i = 0; i < 4; i++) {
        if (numbers[i] != floor(numbers[i]) || numbers[i] < (i >= 2) || numbers[i] > PF_MAX_SIDE)
            return false;
        ((int64_t *)field)[i] = (int64_t)numbers[i];
    }
    return true;
}
const value_kind region_value = {"X,Y,WIDTH,HEIGHT in whole pixels, from 0,0,1,1 up", parse_region};

static bool read_heights(const char *text, heights_choice *choice, int count) {
    choice->given = read_list(text, choice->values, count);
    for (int i = 0; choice->given && i < count; i++) {
        choice->given = fabs(choice->values[i]) <= FLT_MAX;
        choice->values[i] = choice->given ? (float)choice->values[i] : 0;
    }
    return choice->given;
}

static bool parse_range(const char *text, void *field) {
    heights_choice *range = field;
    return read_heights(text, range, 2) && range->values[0] < range->values[1];
}
const value_kind range_value = {"two heights LOW,HIGH with LOW < HIGH", parse_range};

static bool parse_level(const char *text, void *field) {
    return read_heights(text, field, 1);
}
const value_kind level_value = {"a height", parse_level};
