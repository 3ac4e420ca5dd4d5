/* The kinds of value that options take. Each reads the whole text or nothing. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <pixfuse/io.h>
#include <pixfuse/warp.h>

typedef struct value_kind {
    /* Completes "--option must be ...". */
    const char *expected;
    bool (*parse)(const char *text, void *field);
} value_kind;

typedef struct colour {
    bool given;
    double rgb[3];
} colour;

/* Heights are float32, and so these are rounded to it. */
typedef struct heights_choice {
    bool given;
    double values[2];
} heights_choice;

typedef struct width_list {
    int64_t items[PF_MAX_OUTPUTS];
    int count;
} width_list;

typedef struct number_list {
    double items[PF_MAX_BACKGROUND];
    int count; /* 0 if the option was not given */
} number_list;

typedef enum flip_choice { FLIP_NONE, FLIP_HORIZONTAL, FLIP_VERTICAL, FLIP_BOTH } flip_choice;

enum { MOST_DEVICES = 64 };

typedef struct device_list {
    pf_device items[MOST_DEVICES];
    int count;
} device_list;

/* The values of --alpha. */
typedef enum alpha_choice { ALPHA_AS_DECLARED, ALPHA_STRAIGHT, ALPHA_NONE } alpha_choice;

pf_alpha chosen_alpha(alpha_choice choice, pf_alpha declared);

/* After each, the type of its field. */
extern const value_kind path_value;    /* const char * */
extern const value_kind text_value;    /* const char * */
extern const value_kind side_value;    /* int64_t */
extern const value_kind widths_value;  /* width_list */
extern const value_kind count_value;   /* int64_t */
extern const value_kind threads_value; /* int */
extern const value_kind quality_value; /* int */
extern const value_kind scale_value;   /* double */
extern const value_kind box_value;     /* double[4] */
extern const value_kind bytes_value;   /* size_t */
extern const value_kind colour_value;  /* colour */
extern const value_kind devices_value; /* device_list */
extern const value_kind target_value;  /* const char * */
extern const value_kind format_value;  /* const char * */
extern const value_kind filter_value;  /* pf_filter */
extern const value_kind fit_value;     /* pf_fit */
extern const value_kind match_value;   /* pf_match */
extern const value_kind alpha_value;   /* alpha_choice */
extern const value_kind weights_value; /* pf_gray_weights */
extern const value_kind dtype_value;   /* pf_dtype */

extern const value_kind angle_value;   /* number_list, of one */
extern const value_kind matrix_value;  /* number_list */
extern const value_kind corners_value; /* number_list */
extern const value_kind samples_value; /* number_list */
extern const value_kind flip_value;    /* flip_choice */
extern const value_kind sampler_value; /* pf_sampler */
extern const value_kind border_value;  /* pf_border */

extern const value_kind faults_value;     /* int64_t */
extern const value_kind seed_value;       /* uint64_t */
extern const value_kind profile_value;    /* pf_terrain_profile */
extern const value_kind transition_value; /* double */
extern const value_kind decay_value;      /* double */
extern const value_kind region_value;     /* int64_t[4] */
extern const value_kind range_value;      /* heights_choice */
extern const value_kind level_value;      /* heights_choice, with one value */

#endif
