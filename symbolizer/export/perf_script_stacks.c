/* "THREAD PID/TID SECONDS: WEIGHT EVENT:", a row "ADDRESS FUNCTION (MODULE)" for each frame, and an
 * empty row. The format has no escapes, so names are bent to what its readers' patterns take. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "export/perf_script.h"
#include "load/load.h"
#include "support/clock.h"
#include "support/text.h"

#define NS_PER_US 1000
#define NOTABLE_DISTORTION 0.02

struct writer {
    const struct sprof_profile *profile;
    FILE *out;
    SPROF_VEC(char *)
    rows; /* by location, and lastly for the end of a cut stack; made on first use */
};

/* For the caller to free, or NULL. A leading # makes a comment, and a leading { means JSON. */
static char *as_word(const char *name)
{
    char *word = sprof_text_printable(name[0] ? name : "[unknown]");
    for (char *at = word; at && *at; at++)
        if (*at == ' ' || (at == word && strchr("#{", *at)))
            *at = '_';
    return word;
}

static bool write_frame(const struct sprof_function *function, uint64_t address, const char *module,
                        FILE *out)
{
    char *name = sprof_text_printable(function->name);
    if (!name)
        return false;
    /* Readers drop a frame that starts with a bracket, as "(anonymous namespace)::f" does. */
    char *closing = strchr(name, ')');
    if (name[0] == '(' && closing) {
        name[0] = '{';
        *closing = '}';
    }
    /* They also strip one offset, which must not be that of "MODULE+0xADDRESS". */
    fprintf(out, "\t%16" PRIx64 " %s%s (%s)\n", address, name, function->is_named ? "" : "+0x0",
            module);
    free(name);
    return true;
}

static char *make_rows(const struct sprof_profile *profile, struct sprof_place place)
{
    const struct sprof_module *module =
        sprof_profile_module(profile, place.frames->function->module);
    char *path = as_word(!module                               ? ""
                         : module->kind == SPROF_MODULE_KERNEL ? "[kernel.kallsyms]"
                                                               : module->path);
    char *rows = NULL;
    size_t size;
    FILE *text = open_memstream(&rows, &size);
    bool ok = path && text;
    for (uint32_t i = 0; ok && i < place.frame_count; i++)
        ok = write_frame(place.frames[i].function, place.address, path, text) && !ferror(text);
    ok &= text && fclose(text) == 0;
    free(path);
    if (ok)
        return rows;
    free(rows);
    return NULL;
}

static bool write_frames(struct writer *writer, uint32_t stack)
{
    const struct sprof_catalog *catalog = writer->profile->catalog;
    for (struct sprof_frame_cursor at = sprof_frames_of(writer->profile, stack);
         sprof_next_frame(&at);) {
        if (at.passed > 1)
            continue;
        char **rows = &writer->rows.items[at.stack < SPROF_FIRST_STACK
                                              ? writer->rows.count - 1
                                              : sprof_catalog_stack(catalog, at.stack)->location];
        if (!*rows)
            *rows = make_rows(writer->profile, at.place);
        if (!*rows)
            return false;
        fputs(*rows, writer->out);
    }
    fputc('\n', writer->out);
    return true;
}

/* speedscope needs the second space after a name of one letter. */
static bool write_heading(const struct writer *writer, const struct sprof_sample *sample)
{
    const struct sprof_thread *thread =
        sprof_catalog_thread(writer->profile->catalog, sample->thread);
    char *name = as_word(thread->name);
    char *event = as_word(writer->profile->events.items[sample->event].name);
    bool ok = name && event;
    if (ok)
        fprintf(writer->out, "%s  %d/%d %" PRIu64 ".%06" PRIu64 ": %" PRIu64 " %s:\n", name,
                SPROF_MAX(thread->pid, 0), SPROF_MAX(thread->tid, 0),
                sample->time_ns / SPROF_NS_PER_S, sample->time_ns % SPROF_NS_PER_S / NS_PER_US,
                sample->weight, event);
    free(name);
    free(event);
    return ok;
}

static bool write_sample(void *context, const struct sprof_sample *sample,
                         struct sprof_error *error)
{
    struct writer *writer = context;
    if (sample->event != writer->profile->lead_event)
        return true;
    return (write_heading(writer, sample) &&
            write_frames(writer, sprof_own_stack(&writer->profile->own, sample->stack))) ||
           sprof_out_of_memory(error);
}

/* The most by which any share can change when samples are counted and not weighed. */
static double distortion_without_weights(const struct sprof_profile *profile)
{
    struct sprof_cost all = profile->events.items[profile->lead_event].kept;
    if (all.samples == 0)
        return all.count > 0 ? 1 : 0;
    double distortion = 0;
    uint32_t stack_count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    for (uint32_t stack = SPROF_FIRST_STACK; stack < stack_count; stack++) {
        struct sprof_cost self = sprof_profile_self(profile, stack)[profile->lead_event];
        distortion +=
            fmax(0, sprof_cost_share(self, all) - (double)self.samples / (double)all.samples);
    }
    return distortion;
}

static void note_ignored_weights(const struct sprof_profile *profile)
{
    double distortion = distortion_without_weights(profile);
    if (distortion < NOTABLE_DISTORTION)
        return;
    struct sprof_error note;
    sprof_error_set(&note,
                    "Firefox Profiler and speedscope ignore the weights in this format, which can "
                    "move a share by %.0f points: give them --format folded",
                    100 * distortion);
    sprof_export_note(profile, &note);
}

bool sprof_write_script_stacks(struct sprof_profile *profile, FILE *out, struct sprof_error *error)
{
    struct writer writer = {.profile = profile, .out = out};
    size_t location_count = sprof_catalog_count(profile->catalog, SPROF_LOCATIONS);
    bool ok = (sprof_vec_resize(&writer.rows, location_count + 1) || sprof_out_of_memory(error)) &&
              sprof_profile_replay(profile, (struct sprof_sink){&writer, write_sample},
                                   SPROF_PERF_SCRIPT_OPTION, error);
    if (ok)
        note_ignored_weights(profile);
    for (size_t i = 0; i < writer.rows.count; i++)
        free(writer.rows.items[i]);
    sprof_vec_free(&writer.rows);
    return ok;
}
