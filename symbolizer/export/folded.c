/* Folded stacks, as flame graph tools read them: "root;caller;leaf N", where N is the stack's
 * weight in mean periods. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "export/folded_lines.h"
#include "export/format.h"
#include "support/buffer.h"

/* Of the total, how far the rounded numbers may run ahead of the true ones. */
#define MAX_DRIFT 0.0025
/* Weights count as even when their standard deviation is at most this part of their mean. */
#define EVEN_SPREAD 0.1

enum {
    SCALE_STEP = 10,
    MAX_SCALE = 1000000
};

/* Readers take only whole numbers, and drop a line of 0. What rounding adds to one line it takes
 * from the next, so that the lines below a frame, which follow each other, keep their sum. */
struct rounder {
    double unit; /* the weight that is written as 1 */
    double drift;
};

struct writer {
    const struct sprof_profile *profile;
    struct sprof_folded_lines folded;
    SPROF_VEC(double) errors; /* of rounding, by the leaf's label */
};

static double round_next(struct rounder *rounder, double weight)
{
    double exact = weight / rounder->unit;
    double rounded = fmax(1, round(exact - rounder->drift));
    rounder->drift += rounded - exact;
    return rounded;
}

/* Whether every frame and every function keeps its share, to within twice `slack` units. */
static bool keeps_shares(struct writer *writer, double unit, double slack)
{
    struct rounder rounder = {.unit = unit};
    double *errors = writer->errors.items;
    for (size_t id = 0; id < writer->errors.count; id++)
        errors[id] = 0;
    for (size_t i = 0, added = 0; i < writer->folded.lines.count; i++) {
        const struct sprof_folded_line *line = &writer->folded.lines.items[i];
        double weight = (double)line->weight;
        added += line->added_frames;
        errors[writer->folded.added_frames.items[added - 1]] +=
            round_next(&rounder, weight) - weight / unit;
        if (fabs(rounder.drift) > slack)
            return false;
    }
    for (size_t id = 0; id < writer->errors.count; id++)
        if (fabs(errors[id]) > 2 * slack)
            return false;
    return true;
}

/* A group's member is read at the samples of its leader, which comes before it. */
static double readings_of_lead_event(const struct sprof_profile *profile)
{
    uint32_t event = profile->lead_event;
    while (event > 0 && profile->events.items[event].kept.samples == 0)
        event--;
    return fmax(1, (double)profile->events.items[event].kept.samples);
}

/* The mean period, or a power of ten less where whole ones would be too coarse. */
static double choose_unit(struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    struct sprof_cost all = profile->events.items[profile->lead_event].kept;
    double readings = readings_of_lead_event(profile);
    double period = fmax(1, (double)all.count) / readings;
    /* Among even weights, one more or less is no finer than the samples themselves. */
    bool is_even = all.variance / readings <= period * period * (1 + EVEN_SPREAD * EVEN_SPREAD);
    int scale = 1;
    while (scale < MAX_SCALE &&
           !keeps_shares(writer, period / scale, MAX_DRIFT * readings * scale + (is_even ? 1 : 0)))
        scale *= SCALE_STEP;
    if (scale > 1) {
        struct sprof_error note;
        sprof_error_set(&note,
                        "the samples differ in weight, so one of mean weight counts as %d, to keep "
                        "the shares",
                        scale);
        sprof_export_note(profile, &note);
    }
    return period / scale;
}

static bool write_lines(const struct sprof_folded_lines *folded, double unit, FILE *out)
{
    struct rounder rounder = {.unit = unit};
    struct sprof_buffer text = {0};
    SPROF_VEC(size_t) starts = {0}; /* of each frame in the text, and of one more */
    const uint32_t *added = folded->added_frames.items;
    bool ok = sprof_vec_push(&starts, 0);
    for (size_t i = 0; ok && i < folded->lines.count; i++) {
        const struct sprof_folded_line *line = &folded->lines.items[i];
        text.bytes.count = starts.items[line->kept_frames];
        starts.count = line->kept_frames + 1;
        for (uint32_t frame = 0; ok && frame < line->added_frames; frame++) {
            const char *label = sprof_map_key(sprof_map_at(&folded->labels, *added++));
            sprof_buffer_bytes(&text, label, strlen(label));
            sprof_buffer_bytes(&text, ";", 1);
            ok = !text.failed && sprof_vec_push(&starts, text.bytes.count);
        }
        if (!ok)
            break;
        fwrite(text.bytes.items, 1, text.bytes.count - 1, out);
        fprintf(out, " %" PRIu64 "\n", (uint64_t)round_next(&rounder, (double)line->weight));
    }
    sprof_buffer_free(&text);
    sprof_vec_free(&starts);
    return ok;
}

static bool write_folded(const struct sprof_export_job *job, struct sprof_error *error)
{
    struct writer writer = {.profile = job->profile};
    bool ok = sprof_fold(&writer.folded, job->profile, job->root) &&
              sprof_vec_resize(&writer.errors, sprof_map_count(&writer.folded.labels)) &&
              write_lines(&writer.folded, choose_unit(&writer), job->out);
    sprof_folded_lines_clear(&writer.folded);
    sprof_vec_free(&writer.errors);
    return ok || sprof_out_of_memory(error);
}

const struct sprof_export_format sprof_export_folded = {.name = "folded",
                                                        .extensions = ".folded .collapsed",
                                                        .needs.only_names = true,
                                                        .has_roots = true,
                                                        .write = write_folded};
