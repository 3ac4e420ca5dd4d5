#include "nodata.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool parse_number(const char *text, void *field) {
    char *end;
    *(nodata_choice *)field = (nodata_choice){.given = true, .value = strtod(text, &end)};
    return end != text && *end == '\0';
}
const value_kind out_nodata_value = {"a number or nan", parse_number};

static bool parse_number_or_none(const char *text, void *field) {
    nodata_choice *choice = field;
    return parse_number(text, choice) || (choice->none = strcmp(text, "none") == 0);
}
const value_kind nodata_value = {"a number, nan or none", parse_number_or_none};

bool is_float(pf_dtype dtype) {
    return pf_nodata_fits(NAN, dtype);
}

bool names_nodata(const nodata_settings *settings) {
    return settings->input.given && !settings->input.none;
}

const double *input_nodata(const nodata_settings *settings, const pf_file_info *info) {
    const nodata_choice *choice = &settings->input;
    const double *value = choice->given ? &choice->value : &info->nodata;
    const bool has_one = choice->given ? !choice->none : info->has_nodata;
    return has_one && pf_nodata_fits(*value, info->dtype) ? value : NULL;
}

void choose_nodata(const nodata_settings *settings, const pf_file_info *info, bool copied,
                   pf_write_options *write) {
    const double *own = input_nodata(settings, info);
    write->has_nodata = own || settings->output.given;
    if (settings->output.given)
        write->nodata = settings->output.value;
    else if (own)
        write->nodata = is_float(info->dtype) && !copied ? NAN : *own;
}

/* A truth value or a count takes no input's no-data value, which is often 0 or 1. */
double result_nodata(const double *inherited, pf_dtype input, pf_dtype result, pf_dtype stored) {
    if (is_float(stored))
        return NAN;
    const bool counts = result == PF_BOOL || (result == PF_INT64 && input != PF_INT64);
    if (inherited && !counts && pf_nodata_fits(*inherited, stored))
        return *inherited;
    const double white = pf_dtype_white(stored);
    return pf_nodata_fits(-1, stored) ? -white - 1 : white;
}
