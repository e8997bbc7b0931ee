#include "fuzz/outputs.h"

#include <jansson.h>
#include <unistd.h>

#include "fuzz/target.h"
#include "sprof/annotate.h"
#include "sprof/export.h"
#include "sprof/pack.h"
#include "sprof/report.h"

enum kind {
    OVERVIEW,
    VIEW,
    OTHER_VIEW,
    EXPORT,
    ANNOTATE,
    TREE,
    CALLS,
    PACK,
    KIND_COUNT
};

/* The names are those that a refusal lists, so that a new view or format is covered too. */
static const char *name_listed_in(struct sprof_error *refusal, unsigned choice)
{
    char *list = strstr(refusal->message, "choose from ");
    promise(list);
    list += strlen("choose from ");
    const char *names[32];
    size_t count = 0;
    while (count < SPROF_COUNT_OF(names) && (names[count] = strtok_r(list, ", ", &list)))
        count++;
    promise(count > 0);
    return names[choice % count];
}

static bool export(const struct sprof_input *input, unsigned choice, FILE *out,
                   struct sprof_error *error)
{
    struct sprof_export_options options = {0};
    struct sprof_error refusal;
    sprof_export_check(&options, &refusal);
    options.format = name_listed_in(&refusal, choice);
    return sprof_export(input, &options, out, error);
}

static bool annotate(const struct sprof_input *input, unsigned choice, FILE *out,
                     struct sprof_error *error)
{
    struct sprof_annotate_options options = {
        .function = "outer", .all = choice & 1, .width = choice & 2 ? 40 : 0, .colour = choice & 4};
    return sprof_annotate(input, &options, out, error);
}

static bool pack(const struct sprof_input *input, struct sprof_error *error)
{
    struct sprof_pack_options options = {.path = "packed"};
    bool ok = sprof_pack(input, &options, error);
    unlink(options.path);
    return ok;
}

/* Whatever the names hold, JSON stays JSON, and a terminal gets no control character. */
static void check_report(const char *format, const char *text, size_t size)
{
    if (strcmp(format, "json") == 0) {
        json_t *json = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, NULL);
        promise(json);
        json_decref(json);
    }
    for (size_t i = 0; strcmp(format, "text") == 0 && i < size; i++)
        promise((uint8_t)text[i] >= ' ' || text[i] == '\n');
}

static bool report(const struct sprof_input *input, enum kind kind, unsigned choice,
                   struct sprof_error *error)
{
    static const char *const formats[] = {"text", "json", "csv", "text"};
    struct sprof_report_options options = {.by = "?"};
    struct sprof_error refusal;
    sprof_report_check(&options, &refusal);
    options.format = formats[choice % 4];
    options.width = choice % 4 == 3 ? 40 : 0;
    choice /= 4;
    options.by = kind == VIEW || kind == OTHER_VIEW ? name_listed_in(&refusal, choice) : NULL;
    options.tree = kind == TREE;
    *(choice % 2 ? &options.callers : &options.callees) = kind == CALLS ? "inner" : NULL;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    promise(out);
    bool ok = sprof_report(input, &options, out, error);
    promise(fclose(out) == 0);
    if (ok)
        check_report(options.format, text, size);
    free(text);
    return ok;
}

static void take_note(void *context, const char *note)
{
    (void)context;
    touch(note, strlen(note));
}

bool make_chosen_output(const uint8_t choice[CHOICE_SIZE])
{
    static const char *const twice[] = {INPUT_FILE, INPUT_FILE};
    enum kind kind = choice[0] % KIND_COUNT;
    unsigned variant = choice[0] / KIND_COUNT;
    struct sprof_input input = {.paths = {twice, variant == 1 && kind != PACK ? 2 : 1},
                                .no_inline = variant == 2,
                                .focus = variant == 3 ? "in+er" : NULL,
                                .time = variant == 4 ? "0.001,1" : NULL,
                                .take_note = take_note};
    struct sprof_error error = {0};
    FILE *nowhere = fopen("/dev/null", "we");
    promise(nowhere);
    bool ok = kind == PACK       ? pack(&input, &error)
              : kind == ANNOTATE ? annotate(&input, choice[1], nowhere, &error)
              : kind == EXPORT   ? export(&input, choice[1], nowhere, &error)
                                 : report(&input, kind, choice[1], &error);
    promise(fclose(nowhere) == 0);
    promise(ok || error.message[0]);
    return ok;
}

void add_seed_with_choices(const void *bytes, size_t size, unsigned choices)
{
    for (unsigned i = 0; i < choices; i++) {
        struct sprof_buffer seed = {0};
        sprof_buffer_bytes(&seed, (uint8_t[]){i % KIND_COUNT, i * 5}, CHOICE_SIZE);
        sprof_buffer_bytes(&seed, bytes, size);
        add_seed(seed.bytes.items, seed.bytes.count);
        sprof_buffer_free(&seed);
    }
}
