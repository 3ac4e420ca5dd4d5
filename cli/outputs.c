#include "outputs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "conflicts.h"
#include "paths.h"

#define OUTPUT(field, ...) OPTION(output_settings, field, __VA_ARGS__)

const option_spec output_options[] = {
    OUTPUT(path, "output", "PATH", &path_value, .letter = 'o',
           .help = "a file, - for standard output, or a folder\n(existing, or ending in /)"),
    OUTPUT(format, "format", "EXT", &format_value,
           .help = "jpg, png, tif, webp, avif, pnm, npy, r16, obj or glb\n"
                   "(default: by the output's extension; for a folder\nor -, the input's)"),
    OUTPUT(quality, "quality", "Q", &quality_value,
           .help =
               "of a JPEG, WebP or AVIF, from 1 to 100 (default: 85);\nWebP at 100 is lossless"),
    OUTPUT(background, "background", "COLOUR", &colour_value,
           .help = "a name, #rrggbb or R,G,B: what shows through alpha in\na JPEG (default: "
                   "white), and around a warp"),
    OUTPUT(srgb, "srgb", .help = "convert the colours to sRGB, and keep other metadata"),
    OUTPUT(strip, "strip",
           .help = "convert to sRGB, and keep no profile, EXIF, XMP\nor resolution"),
    OUTPUT(strip_location, "strip-location", .help = "remove GPS data from EXIF and XMP"),
    OUTPUT(in_place, "in-place", .help = "let an output replace its input"),
    {0},
};

static exit_status choose_format(const output_settings *settings, pf_format *format) {
    const char *path = settings->path, *extension = settings->format;
    *format = PF_FORMAT_AUTO;
    if (!extension) {
        if (!path || is_folder(path) || is_standard_stream(path))
            return STATUS_DONE;
        extension = extension_of(path);
        if (!*extension)
            return usage_error("%s: no extension names the format; add one, give --format, or end "
                               "a folder with /",
                               path);
    }
    pf_error error;
    if (pf_format_parse(extension, format, &error) != PF_OK)
        return usage_error("%s: %s", path, error.message);
    if (!pf_format_can_write(*format))
        return usage_error("%s: %s is not written; 'pixfuse --version' lists the formats that are, "
                           "and any missing codec",
                           path ? path : "--format", pf_format_name(*format));
    return STATUS_DONE;
}

static exit_status refuse_terminal(const char *path) {
    if (path && is_standard_stream(path) && isatty(STDOUT_FILENO))
        return usage_error("standard output is a terminal; redirect it, or name a file");
    return STATUS_DONE;
}

static bool uses_input_names(const pattern *p) {
    return p->is_folder || p->has_name;
}

/* A chain's folder need not end in a slash, so what was meant as one file is told by its name. */
static exit_status check_levels(const pattern *p) {
    const bool is_file = is_standard_stream(p->text) || format_by_extension(p->text);
    if (is_file && !p->has_number && !is_folder(p->text))
        return usage_error("%s: the levels need a folder as the output, or {level} in its name",
                           p->text);
    return STATUS_DONE;
}

static exit_status check_pattern(const operand_list *inputs, const pattern *p,
                                 const width_list *widths) {
    const bool named = uses_input_names(p);
    if (!named && inputs->count > 1)
        return usage_error("%d inputs need a folder as the output, and '%s' is none; end it with "
                           "/, or put {name} in it",
                           inputs->count, p->text);
    if (!named && is_folder(inputs->items[0]))
        return usage_error("%s: a folder needs a folder as the output, and '%s' is none; end it "
                           "with /, or put {name} in it",
                           inputs->items[0], p->text);
    for (int i = 0; named && i < inputs->count; i++)
        if (is_standard_stream(inputs->items[i]))
            return usage_error("standard input has no name to use %s; name a file%s",
                               p->has_name ? "for {name}" : "in a folder",
                               widths ? "" : ", such as 'mips/{level}.png'");
    if (!widths)
        return check_levels(p);
    if (widths->count > 1 && !p->has_number)
        return usage_error("%d widths need {width} in the output, such as "
                           "'web/{name}-{width}.jpg', and '%s' has none",
                           widths->count, p->text);
    if (widths->count == 0 && p->has_number)
        return usage_error("%s: {width} needs --width; {{width}} is the text itself", p->text);
    return STATUS_DONE;
}

exit_status check_output(const operand_list *inputs, const output_settings *settings,
                         const width_list *widths, naming *names) {
    const char *path = settings->path;
    *names = (naming){.settings = settings, .widths = widths};
    if (!path)
        return choose_format(settings, &names->format);
    const pattern *p = &names->pattern;
    names->pattern = read_pattern(path, inputs, !widths);
    exit_status status = check_pattern(inputs, p, widths);
    const bool keeps_formats =
        (p->is_folder || (p->has_name && !*p->extension)) && !settings->format;
    if (status == STATUS_DONE && !keeps_formats)
        status = choose_format(settings, &names->format);
    return status == STATUS_DONE ? refuse_terminal(path) : status;
}

exit_status check_one_output(const operand_list *inputs, const output_settings *settings,
                             pf_format *format) {
    const char *path = settings->path;
    if (path && is_folder(path))
        return usage_error("%s: the output is a folder; name a file", path);
    exit_status status = choose_format(settings, format);
    if (status == STATUS_DONE)
        status = refuse_terminal(path);
    if (status == STATUS_DONE && path && !settings->in_place)
        status = refuse_replacing_any(inputs, path);
    return status;
}

/* A new extension replaces an image's, or with `keep_old` follows it in lower case. It follows any
 * other ending, which may be all that tells scan.001 from scan.002. */
static char *output_path(const task *t, const naming *names, bool keep_old) {
    const pattern *p = &names->pattern;
    const char *extension = names->settings->format     ? names->settings->format
                            : t->kind == PF_FORMAT_HEIC ? "jpg"
                                                        : NULL;
    const char *base = base_name(t->name);
    const char *old = format_by_extension(base) ? extension_of(base) : strchr(base, '\0');
    char kept[16] = "", ending[32] = "";
    for (size_t i = 0; keep_old && old[i] && i + 1 < sizeof kept; i++)
        kept[i] = (char)tolower((unsigned char)old[i]);
    if (uses_input_names(p))
        snprintf(ending, sizeof ending, "%s%s", extension ? "." : "", extension ? extension : old);

    char *subfolder = strndup(t->name, base - t->name);
    char level[16] = "";
    if (p->of_levels && !p->has_number)
        snprintf(level, sizeof level, "-mip%02d", t->variant);
    char *name = format_path("%.*s%s%s", (int)(old - base), base, kept, level);
    const int64_t number = p->of_levels ? t->variant : names->widths->items[t->variant];
    char *path = subfolder && name ? fill_pattern(p, subfolder, name, number, ending) : NULL;
    free(subfolder);
    free(name);
    return path;
}

static int compare_ignoring_case(const void *a, const void *b) {
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

/* A phone may save both IMG_1.HEIC and IMG_1.JPG. Letter case is ignored, as its disks do. */
static exit_status rename_heic_twins(task_list *tasks, const naming *names) {
    char **others = calloc(tasks->count + 1, sizeof *others);
    if (!others)
        return job_error("out of memory");
    size_t count = 0;
    for (size_t i = 0; i < tasks->count; i++)
        if (tasks->items[i].kind != PF_FORMAT_HEIC)
            others[count++] = tasks->items[i].output;
    qsort(others, count, sizeof *others, compare_ignoring_case);

    exit_status status = STATUS_DONE;
    for (size_t i = 0; i < tasks->count && status == STATUS_DONE; i++) {
        task *t = &tasks->items[i];
        if (t->kind != PF_FORMAT_HEIC ||
            !bsearch(&t->output, others, count, sizeof *others, compare_ignoring_case))
            continue;
        free(t->output);
        if (!(t->output = output_path(t, names, true)))
            status = job_error("out of memory");
    }
    free(others);
    return status;
}

/* An input keeps the format of its content, except where its name decides. */
static pf_format format_by_name(pf_format kind) {
    if (kind == PF_FORMAT_PBM || kind == PF_FORMAT_PGM || kind == PF_FORMAT_PPM)
        return kind;
    return kind == PF_FORMAT_HEIC ? PF_FORMAT_JPEG : PF_FORMAT_AUTO;
}

/* Where .. leads from a folder that has yet to be made, no check for conflicts can follow. */
static bool climbs(const char *path) {
    return strncmp(path, "../", 3) == 0 || strstr(path, "/../");
}

exit_status name_outputs(task_list *tasks, const naming *names) {
    const output_settings *settings = names->settings;
    const pf_format format = names->format;
    const bool in_folder = uses_input_names(&names->pattern);
    for (size_t i = 0; i < tasks->count; i++) {
        task *t = &tasks->items[i];
        t->in_folder = in_folder || names->pattern.has_number;
        t->format = format != PF_FORMAT_AUTO ? format : format_by_name(t->kind);
        if (!settings->path)
            continue;
        t->output = output_path(t, names, false);
        if (!t->output)
            return job_error("out of memory");
        if (t->in_folder && climbs(t->output + names->pattern.existing))
            return usage_error("%s: the output of %s has .. after a missing folder or a field",
                               t->output, t->input);
    }
    if (!settings->path)
        return STATUS_DONE;
    exit_status status = in_folder ? rename_heic_twins(tasks, names) : STATUS_DONE;
    if (status == STATUS_DONE)
        status = refuse_shared_outputs(tasks);
    return status == STATUS_DONE ? refuse_replacing_inputs(tasks, settings->in_place) : status;
}

/* A power cut can leave a new file empty, and that one is made again. */
static bool exists(const char *path) {
    struct stat file;
    return path && !is_standard_stream(path) && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           file.st_size > 0;
}

void drop_existing(task_list *tasks) {
    size_t kept = 0;
    for (size_t i = 0; i < tasks->count; i++) {
        if (exists(tasks->items[i].output))
            free_task(&tasks->items[i]);
        else
            tasks->items[kept++] = tasks->items[i];
    }
    tasks->tally.existing += tasks->count - kept;
    tasks->count = kept;
}
