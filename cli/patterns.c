#include "patterns.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "paths.h"

typedef enum token { CHARACTER, NAME, NUMBER, DOUBLED } token;

static token next_token(const pattern *p, size_t at, size_t *length) {
    const struct {
        const char *spelling;
        token kind;
    } fields[] = {{"{name}", NAME},
                  {p->of_levels ? "{level}" : "{width}", NUMBER},
                  {"{{name}}", DOUBLED},
                  {p->of_levels ? "{{level}}" : "{{width}}", DOUBLED}};
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++) {
        *length = strlen(fields[i].spelling);
        if (strncmp(p->text + at, fields[i].spelling, *length) == 0)
            return fields[i].kind;
    }
    *length = 1;
    return CHARACTER;
}

/* The length of the longest start of `path` that is a folder already. */
static size_t existing_length(const char *path) {
    char start[PATH_MAX];
    struct stat status;
    for (int length = (int)strnlen(path, PATH_MAX - 1); length > 0; length--) {
        if (path[length] != '\0' && path[length - 1] != '/')
            continue;
        snprintf(start, sizeof start, "%.*s", length, path);
        if (stat(start, &status) == 0 && S_ISDIR(status.st_mode))
            return length;
    }
    return 0;
}

pattern read_pattern(const char *path, const operand_list *inputs, bool of_levels) {
    pattern p = {
        .text = path, .of_levels = of_levels, .is_folder = is_folder(path), .is_text = true};
    p.fixed = p.existing = existing_length(path);
    if (inputs->count == 1 && p.fixed == (size_t)(base_name(path) - path) &&
        strcmp(base_name(path), base_name(inputs->items[0])) == 0)
        p.fixed = strlen(path);

    const char *after_fields = path;
    for (size_t at = p.fixed, length; path[at]; at += length) {
        const token kind = next_token(&p, at, &length);
        p.has_name |= kind == NAME;
        p.has_number |= kind == NUMBER;
        p.is_text &= kind == CHARACTER;
        if (kind == NAME || kind == NUMBER)
            after_fields = path + at + length;
        if (p.is_text && path[at] == '/')
            p.fixed = at + 1;
    }
    p.extension = extension_of(after_fields);
    if (of_levels && !p.has_number) {
        p.is_folder = true;
        p.fixed = p.is_text ? strlen(path) : p.fixed;
    }
    return p;
}

/* Where subfolders are mirrored: before the part of the path that has the last {name}. */
static size_t mirror_position(const pattern *p) {
    size_t position = strlen(p->text), part = p->fixed;
    for (size_t at = p->fixed, length; !p->is_folder && p->text[at]; at += length) {
        if (next_token(p, at, &length) == NAME)
            position = part;
        if (p->text[at] == '/')
            part = at + 1;
    }
    return position;
}

char *fill_pattern(const pattern *p, const char *subfolder, const char *name, int64_t number,
                   const char *ending) {
    char *path = NULL;
    size_t size;
    FILE *out = open_memstream(&path, &size);
    if (!out)
        return NULL;
    const size_t mirror = mirror_position(p);
    fwrite(p->text, 1, p->fixed, out);
    for (size_t at = p->fixed, length; p->text[at]; at += length) {
        if (at == mirror)
            fputs(subfolder, out);
        switch (next_token(p, at, &length)) {
        case CHARACTER: fputc(p->text[at], out); break;
        case NAME: fputs(name, out); break;
        case NUMBER: fprintf(out, "%0*" PRId64, p->of_levels ? 2 : 1, number); break;
        case DOUBLED: fwrite(p->text + at + 1, 1, length - 2, out); break;
        }
    }
    if (p->is_folder)
        fprintf(out, "%s%s%s", *base_name(p->text) ? "/" : "", subfolder, name);
    if (p->is_folder || !*p->extension)
        fputs(ending, out);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return path;
    free(path);
    return NULL;
}
