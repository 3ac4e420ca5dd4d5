/* The pixfuse command: finds the subcommand and runs it. */
#include <signal.h>
#include <string.h>

#include "command.h"

static const command *const commands[] = {
    &resize_command,  &warp_command, &mipmaps_command, &gray_command, &calc_command,
    &terrain_command, &info_command, &devices_command, &tune_command, NULL};

static void print_help(void) {
    puts("Usage: pixfuse COMMAND [OPTION]...\n\n"
         "Resizes and computes on images, on a GPU or a CPU.\n\n"
         "Commands:");
    for (const command *const *c = commands; *c; c++)
        printf("  %-9s%s\n", (*c)->name, (*c)->summary);
    puts("\nExamples:\n"
         "  pixfuse resize photo.jpg --width 1600 -o small.jpg\n"
         "  pixfuse calc '(a + b) / 2' a=day.png b=night.png -o dusk.png\n\n"
         "'pixfuse COMMAND --help' lists a command's options.");
}

static exit_status dispatch(int argc, char **argv) {
    if (argc < 2)
        return usage_error("no command; see 'pixfuse --help'");
    const char *word = argv[1];
    for (const command *const *c = commands; *c; c++)
        if (strcmp(word, (*c)->name) == 0)
            return (*c)->run(argc - 1, argv + 1);

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_help();
    else if (strcmp(word, "--version") == 0)
        print_version();
    else if (word[0] == '-')
        return usage_error("unknown option '%s' before the command; see 'pixfuse --help'", word);
    else
        return usage_error("unknown command '%s'; see 'pixfuse --help'", word);
    return STATUS_DONE;
}

int main(int argc, char **argv) {
    /* A write past the file size limit then fails like any other, and is cleaned up. */
    signal(SIGXFSZ, SIG_IGN);
    const exit_status status = dispatch(argc, argv);
    if (status == STATUS_DONE && (fflush(stdout) != 0 || ferror(stdout)))
        return job_error("standard output: cannot write: %m");
    return status;
}
