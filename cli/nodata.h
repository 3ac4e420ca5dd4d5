/* --nodata and --out-nodata, and what stands in for them when they are not given. */
#ifndef CLI_NODATA_H
#define CLI_NODATA_H

#include <pixfuse/io.h>
#include <pixfuse/nodata.h>

#include "options.h"

typedef struct nodata_choice {
    bool given, none;
    double value;
} nodata_choice;

typedef struct nodata_settings {
    nodata_choice input, output;
} nodata_settings;

extern const value_kind nodata_value, out_nodata_value; /* nodata_choice */

/* Two rows of an option table, for settings whose `field` is a nodata_settings. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot stand in them. */
#define NODATA_OPTIONS(type, field)                                                                \
    OPTION(type, field.input, "nodata", "V", &nodata_value,                                        \
           .help = "the input's no-data, or none (default: the file's)"),                          \
        OPTION(type, field.output, "out-nodata", "V", &out_nodata_value,                           \
               .help = "the output's (default: nan if float, else the input's)")
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether --nodata names a value. Only libjpeg's pixels may be compared with it. */
bool names_nodata(const nodata_settings *settings);

/* The value that marks no-data in the file, or NULL. */
const double *input_nodata(const nodata_settings *settings, const pf_file_info *info);

/* Sets the no-data value of an output of the file's own type, if it is to have one. `copied` says
 * that its samples are the file's, unchanged. */
void choose_nodata(const nodata_settings *settings, const pf_file_info *info, bool copied,
                   pf_write_options *write);

/* The no-data value for a `result` of calc that is stored as another type, given that of the first
 * input to have one, which may be NULL, and that input's type. */
double result_nodata(const double *inherited, pf_dtype input, pf_dtype result, pf_dtype stored);

bool is_float(pf_dtype dtype);

#endif
