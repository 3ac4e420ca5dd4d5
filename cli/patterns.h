/* Outputs that are named after their inputs: a folder, or a path with fields: {name}, and {width}
 * or {level}. */
#ifndef CLI_PATTERNS_H
#define CLI_PATTERNS_H

#include "command.h"

typedef struct pattern {
    const char *text;
    size_t fixed;    /* the length of the folders at its start that all outputs share */
    size_t existing; /* and of those that exist */
    bool of_levels;  /* its number is {level}, and not {width} */
    bool has_name, has_number;
    bool is_folder;        /* the input's name follows it */
    const char *extension; /* its own, with the dot; else "" */
    bool is_text;          /* it has no fields, and no doubled ones */
} pattern;

/* Braces are text in a folder that exists, and in a file that is named as the input is. Levels go
 * to a folder unless {level} is in the path. */
pattern read_pattern(const char *path, const operand_list *inputs, bool of_levels);

/* The path for an input in `subfolder`, which is "" or ends in a slash. `ending` is added to a
 * pattern without an extension. What is filled in is never read as a field. NULL without memory. */
char *fill_pattern(const pattern *p, const char *subfolder, const char *name, int64_t number,
                   const char *ending);

#endif
