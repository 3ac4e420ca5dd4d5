/* Where each input's result goes. Every conflict is found before anything is written. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "patterns.h"
#include "tasks.h"

typedef struct output_settings {
    const char *path;   /* NULL if there is no -o */
    const char *format; /* an extension, or NULL */
    int quality;
    colour background;
    bool srgb, strip, strip_location;
    bool in_place;
} output_settings;

extern const option_spec output_options[];

/* How a batch names its outputs. */
typedef struct naming {
    const output_settings *settings;
    const width_list *widths; /* NULL for levels */
    pattern pattern;
    pf_format format; /* PF_FORMAT_AUTO keeps each input's */
} naming;

/* Checks that the output suits the inputs and the widths, which are NULL for levels, and fills
 * `names`. */
exit_status check_output(const operand_list *inputs, const output_settings *settings,
                         const width_list *widths, naming *names);

/* For one result that is made from all of the inputs: checks its conflicts, and gives its format.
 */
exit_status check_one_output(const operand_list *inputs, const output_settings *settings,
                             pf_format *format);

/* Gives each task its output, and refuses conflicts. */
exit_status name_outputs(task_list *tasks, const naming *names);

/* Removes and counts the tasks whose outputs exist. */
void drop_existing(task_list *tasks);

#endif
