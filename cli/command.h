/* Subcommands, and what all of them share. To add one, write its file and list it in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <pixfuse/io.h>
#include <pixfuse/tune.h>

#include "options.h"

typedef struct command {
    const char *name;
    const char *synopsis; /* what follows the name */
    const char *summary;
    exit_status (*run)(int argc, char **argv); /* argv[0] is the name */
    bool takes_expression;                     /* as its first operand */
    bool takes_no_operands;
    bool generates;    /* although it has no operands, it runs a job on files */
    bool shares_files; /* between a list of devices */
} command;

extern const command resize_command, warp_command, mipmaps_command, gray_command, calc_command,
    terrain_command, info_command, devices_command, tune_command;

typedef struct general_settings {
    pf_run_options run;  /* with the first of the devices */
    device_list devices; /* at least one */
    int64_t max_pixels;
    bool full_decode, several_passes; /* as in pf_open_options; the subcommand sets them */
    pf_device file_device;            /* the `device` there; a batch sets it for each file */
    const char *emit;
    bool explain, verbose, quiet, help, version;
} general_settings;

extern const option_spec general_options[];

#define ALPHA_OPTION(type, field)                                                                  \
    OPTION(type, field, "alpha", "MODE", &alpha_value,                                             \
           .help = "auto (default: as the file declares), straight (the\n"                         \
                   "last channel is opacity) or none")

/* Parses the arguments, and answers --help and --version. `groups` include one for `general`.
 * Returns whether there is work to do; if not, `status` is the one to exit with. */
bool start_command(const command *self, int argc, char **argv, const option_group *groups,
                   general_settings *general, operand_list *operands, exit_status *status);

void print_version(void);

typedef struct device_text {
    char text[24];
} device_text;

/* As --device takes it. */
device_text device_name(pf_device device);

/* Whether a path is "-", which means standard input or output. */
bool is_standard_stream(const char *path);

/* An input as messages call it. */
const char *input_name(const char *path);

/* Opens a file within the limits, or returns NULL. */
pf_file *try_input(const char *path, const general_settings *general, pf_error *error);

/* The same, and reports why not. */
pf_file *open_input(const char *path, const general_settings *general);

#endif
