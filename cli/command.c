#include "command.h"

#include <string.h>

#define GENERAL(field, ...) OPTION(general_settings, field, __VA_ARGS__)

const option_spec general_options[] = {
    GENERAL(devices, "device", "DEVICE", &devices_value,
            .help = "auto (default), cpu, cuda[:N] or opencl[:N];\n$PIXFUSE_DEVICE replaces auto; "
                    "a list, such as\n"
                    "cuda:0,cuda:1, shares a batch's files"),
    GENERAL(run.threads, "threads", "N", &threads_value,
            .help = "the most CPU threads (default: all that are allowed)"),
    GENERAL(run.max_memory, "max-memory", "SIZE", &bytes_value,
            .help = "work in pieces that fit, such as 200M, or refuse\n"
                    "(default: half of what the process may use)"),
    GENERAL(max_pixels, "max-pixels", "N", &count_value,
            .help = "refuse an image with more (default: 2^34)"),
    GENERAL(explain, "explain", .help = "print the stages and their kernels"),
    GENERAL(emit, "emit", "TARGET", &target_value,
            .help = "print the kernel source for cuda, opencl or sm_NN,\n"
                    "and write nothing; needs no GPU"),
    GENERAL(verbose, "verbose", .letter = 'v',
            .help = "report each file, and each stage's device and time"),
    GENERAL(quiet, "quiet", .letter = 'q', .help = "print errors, but no notices"),
    GENERAL(help, "help", .letter = 'h', .help = "print this help"),
    GENERAL(version, "version", .help = "print the version, and the formats of this build"),
    {0},
};

static void print_formats(const char *heading, bool (*is_listed)(pf_format)) {
    printf("%s:", heading);
    for (pf_format format = 1; pf_format_name(format); format++)
        if (is_listed(format))
            printf(" %s", pf_format_name(format));
    printf("\n");
}

void print_version(void) {
    printf("pixfuse %s\n", pf_version());
    print_formats("reads", pf_format_can_read);
    print_formats("writes", pf_format_can_write);
    for (int i = 0; pf_missing_library(i); i++)
        printf("built without %s\n", pf_missing_library(i));
}

device_text device_name(pf_device device) {
    device_text name = {"cpu"};
    if (device.backend != PF_BACKEND_CPU)
        snprintf(name.text, sizeof name.text, "%s:%d", pf_backend_name(device.backend),
                 device.index);
    return name;
}

/* The first option given that means something only for a job on files, or NULL. */
static const char *job_option(const general_settings *general) {
    return general->run.max_memory ? "--max-memory"
           : general->max_pixels   ? "--max-pixels"
           : general->explain      ? "--explain"
           : general->emit         ? "--emit"
                                   : NULL;
}

bool start_command(const command *self, int argc, char **argv, const option_group *groups,
                   general_settings *general, operand_list *operands, exit_status *status) {
    general->run.may_start_gpu = true;
    *status = parse_options(argc, argv, groups, self->takes_expression, operands);
    if (*status != STATUS_DONE)
        return false;
    general->devices.count += general->devices.count == 0;
    general->run.device = general->devices.items[0];
    if (general->help) {
        printf("Usage: pixfuse %s %s\n\n%s.\n", self->name, self->synopsis, self->summary);
        print_options(groups);
    } else if (general->version) {
        print_version();
    } else if (general->devices.count > 1 && !self->shares_files) {
        *status = usage_error("'pixfuse %s' takes one --device; a list is for commands that "
                              "take a batch of files",
                              self->name);
    } else if (self->takes_no_operands && operands->count > 0) {
        *status = usage_error("unexpected '%s'; usage: pixfuse %s %s", operands->items[0],
                              self->name, self->synopsis);
    } else if (self->takes_no_operands && !self->generates && job_option(general)) {
        *status = usage_error("%s is for jobs on files, and does not apply to 'pixfuse %s'",
                              job_option(general), self->name);
    } else if (!self->takes_no_operands && operands->count == 0) {
        *status = usage_error("no %s; usage: pixfuse %s %s",
                              self->takes_expression ? "expression" : "input file", self->name,
                              self->synopsis);
    } else {
        return true;
    }
    return false;
}

bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

const char *input_name(const char *path) {
    return is_standard_stream(path) ? "standard input" : path;
}

pf_file *try_input(const char *path, const general_settings *general, pf_error *error) {
    const pf_open_options options = {
        .struct_size = sizeof options,
        .stream = is_standard_stream(path) ? stdin : NULL,
        .max_pixels = general->max_pixels,
        .max_memory = general->run.max_memory,
        .threads = general->run.threads,
        .full_decode = general->full_decode,
        .several_passes = general->several_passes,
        .device = general->file_device,
    };
    return pf_file_open(path, &options, error);
}

pf_file *open_input(const char *path, const general_settings *general) {
    pf_error error;
    pf_file *file = try_input(path, general, &error);
    if (!file)
        report("%s: %s", input_name(path), error.message);
    return file;
}
