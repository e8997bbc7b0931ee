/* A row is a sampled line, with the steps that led to it and its nearest callers. */
#include "view/path.h"

#include "load/load.h"
#include <string.h>

enum {
    MAX_SKIPPED_INSTRUCTIONS = 8
};

struct filling {
    struct sprof_table *table;
    struct sprof_tracer tracer;
    struct sprof_map interned; /* from a step or a subject to the table's copy */
    struct sprof_map rows;     /* by struct row_key */
    double weight;
};

struct row_key {
    const struct sprof_subject *sampled;
    struct sprof_route route;
};

static const void *intern(struct filling *filling, const void *bytes, size_t size)
{
    const void **copy = sprof_map_put(&filling->interned, bytes, size, NULL);
    if (copy && !*copy)
        *copy = sprof_arena_copy(&filling->table->arena, bytes, size);
    filling->table->failed |= !copy || !*copy;
    return copy ? *copy : NULL;
}

/* Copies of one line, as in an unrolled loop, are one place. */
static struct sprof_subject in_source_terms(struct sprof_subject subject)
{
    if (subject.file && subject.line)
        subject.address = 0;
    return subject;
}

static struct sprof_subject target_of(struct filling *filling, const struct sprof_step *step,
                                      const struct sprof_subject *from)
{
    bool is_conditional = step->kind == SPROF_STEP_TAKEN || step->kind == SPROF_STEP_NOT_TAKEN;
    struct sprof_position at = step->to;
    struct sprof_instruction instruction;
    for (int skipped = 0;; skipped++, at.offset += instruction.size) {
        struct sprof_subject to =
            in_source_terms(sprof_target_subject(filling->table, from, at, step->branch_kind));
        /* A conditional's own line does not say which way it went; the next line does. */
        if (!is_conditional || skipped == MAX_SKIPPED_INSTRUCTIONS ||
            memcmp(&to, from, sizeof(to)) != 0 ||
            !sprof_code_decode(filling->tracer.history->code, (uint32_t)at.module, at.offset,
                               &instruction) ||
            instruction.flow != SPROF_FLOW_NEXT)
            return to;
    }
}

static void add_steps(struct filling *filling, const struct sprof_path *path,
                      struct sprof_route *route)
{
    int32_t outermost = 0;
    for (uint32_t i = 0; i < path->count; i++)
        outermost = SPROF_MIN(outermost, path->steps[i].depth);
    route->sample_depth = (uint8_t)SPROF_MIN(-outermost, UINT8_MAX);
    for (uint32_t i = path->count; i-- > 0;) {
        const struct sprof_step *step = &path->steps[i];
        struct sprof_source_step source = {.kind = step->kind,
                                           .began_earlier = step->began_earlier};
        if (step->kind != SPROF_STEP_GAP) {
            source.from = in_source_terms(sprof_position_subject(filling->table, step->from));
            source.to = target_of(filling, step, &source.from);
        }
        route->depths[route->step_count] = (uint8_t)SPROF_MIN(step->depth - outermost, UINT8_MAX);
        route->steps[route->step_count++] = intern(filling, &source, sizeof(source));
    }
}

static void add_callers(struct filling *filling, uint32_t stack, struct sprof_route *route)
{
    const struct sprof_profile *profile = filling->table->profile;
    for (uint32_t frame = 1;
         stack >= SPROF_FIRST_STACK && route->caller_count < SPROF_MAX_PATH_CALLERS;
         stack = sprof_catalog_stack(profile->catalog, stack)->caller, frame = 0) {
        struct sprof_place place = sprof_profile_place(profile, stack);
        for (; frame < place.frame_count && route->caller_count < SPROF_MAX_PATH_CALLERS; frame++) {
            struct sprof_subject caller = sprof_line_subject(profile, &place.frames[frame]);
            route->callers[route->caller_count++] = intern(filling, &caller, sizeof(caller));
        }
    }
}

static void declare_files(struct sprof_sources *sources, const struct sprof_route *route)
{
    for (size_t i = 0; i < route->caller_count; i++)
        if (route->callers[i]->file)
            sprof_sources_declare(sources, route->callers[i]->file);
    for (size_t i = 0; i < route->step_count; i++) {
        if (route->steps[i]->from.file)
            sprof_sources_declare(sources, route->steps[i]->from.file);
        if (route->steps[i]->to.file)
            sprof_sources_declare(sources, route->steps[i]->to.file);
    }
}

static struct sprof_row *row_of(struct filling *filling, const struct row_key *key)
{
    struct sprof_table *table = filling->table;
    struct sprof_row **row =
        table->failed ? NULL : sprof_map_put(&filling->rows, key, sizeof(*key), NULL);
    if (row && !*row && key->sampled) {
        struct sprof_path_row path = {.route = key->route};
        memset(path.least_rounds, UINT8_MAX, sizeof(path.least_rounds));
        declare_files(&table->sources, &key->route);
        *row = sprof_table_detailed_row(table, *key->sampled, &path, sizeof(path));
    }
    return row ? *row : NULL;
}

static struct sprof_path_row *path_of(const struct sprof_row *row)
{
    return sprof_row_subject(row)->detail;
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct filling *filling = context;
    if (sample->event != filling->tracer.history->event || sample->branch_count == 0)
        return true;
    const struct sprof_catalog *catalog = filling->table->profile->catalog;
    struct sprof_path path;
    sprof_trace_path(&filling->tracer, sample, &path);
    struct sprof_subject sampled = in_source_terms(sprof_position_subject(
        filling->table,
        sprof_position_of(catalog, sprof_catalog_stack(catalog, sample->stack)->location)));
    struct row_key key = {.sampled = intern(filling, &sampled, sizeof(sampled))};
    add_steps(filling, &path, &key.route);
    add_callers(filling, sample->stack, &key.route);
    struct sprof_row *row = filling->tracer.failed ? NULL : row_of(filling, &key);
    if (!row)
        return sprof_out_of_memory(error);
    struct sprof_path_row *sums = path_of(row);
    for (uint32_t i = 0; i < path.count; i++) {
        uint32_t rounds = path.steps[path.count - 1 - i].rounds;
        sums->least_rounds[i] = SPROF_MIN(sums->least_rounds[i], rounds);
        sums->most_rounds[i] = SPROF_MAX(sums->most_rounds[i], rounds);
    }
    row->rank++;
    row->costs[0].count += sample->weight;   /* not shown: it orders rows of equal count */
    sums->percent += (double)sample->weight; /* until the whole is known */
    filling->weight += (double)sample->weight;
    return true;
}

#define PLACE_FIELDS "function", "module", "file", "line"

/* Fills the values of PLACE_FIELDS, and returns the next one. */
static struct sprof_value *put_place(struct sprof_table *table, const struct sprof_subject *subject,
                                     struct sprof_value *value)
{
    static const struct sprof_column *const parts[] = {&sprof_field_function, &sprof_field_module,
                                                       &sprof_field_file, &sprof_field_line};
    for (size_t i = 0; subject->module && i < SPROF_COUNT_OF(parts); i++)
        value[i] = sprof_subject_part(table, subject, parts[i]);
    return value + SPROF_COUNT_OF(parts);
}

static struct sprof_value address_of(const struct sprof_subject *subject)
{
    bool is_known = subject->module && !(subject->file && subject->line);
    return (struct sprof_value){.kind = is_known ? SPROF_VALUE_ADDRESS : SPROF_VALUE_UNKNOWN,
                                .integer = subject->address};
}

static const char *step_text(struct sprof_table *table, const struct sprof_path_row *path,
                             size_t index)
{
    const struct sprof_subject *from = &path->route.steps[index]->from;
    const char *words = sprof_step_words(table, path, index);
    const char *where = from->module ? sprof_subject_where(table, from) : NULL;
    return where && words ? sprof_table_printf(table, "%s %s", where, words) : words;
}

static struct sprof_value get_steps(struct sprof_table *table, const struct sprof_path_row *path)
{
    static const char *const fields[] = {"text",   "kind",  PLACE_FIELDS, "address",
                                         "source", "depth", "min_rounds", "max_rounds"};
    struct sprof_list *list =
        sprof_table_list(table, fields, SPROF_COUNT_OF(fields), path->route.step_count);
    struct sprof_value *value = list ? list->values : NULL;
    for (size_t i = 0; list && i < list->item_count; i++) {
        const struct sprof_source_step *step = path->route.steps[i];
        bool has_rounds = path->most_rounds[i] > 0;
        *value++ = sprof_text_value(step_text(table, path, i));
        *value++ = sprof_text_value(sprof_step_kind_name(step->kind));
        value = put_place(table, &step->from, value);
        *value++ = address_of(&step->from);
        *value++ = sprof_subject_part(table, &step->from, &sprof_field_source);
        *value++ = sprof_integer_value(true, path->route.depths[i]);
        *value++ = sprof_integer_value(has_rounds, path->least_rounds[i]);
        *value++ = sprof_integer_value(has_rounds && !step->began_earlier, path->most_rounds[i]);
    }
    return sprof_list_value(table, list);
}

static struct sprof_value get_callers(struct sprof_table *table, const struct sprof_route *route)
{
    static const char *const fields[] = {"text", PLACE_FIELDS};
    struct sprof_list *list =
        sprof_table_list(table, fields, SPROF_COUNT_OF(fields), route->caller_count);
    struct sprof_value *value = list ? list->values : NULL;
    for (size_t i = 0; list && i < list->item_count; i++) {
        *value++ = sprof_text_value(sprof_caller_words(table, route->callers[i]));
        value = put_place(table, route->callers[i], value);
    }
    return sprof_list_value(table, list);
}

enum measure {
    ADDRESS,
    COUNT,
    PERCENT,
    CALLERS,
    STEPS
};

static struct sprof_value get_measure(struct sprof_table *table, const struct sprof_row *row,
                                      size_t measure)
{
    switch ((enum measure)measure) {
    case ADDRESS:
        return address_of(sprof_row_subject(row));
    case COUNT:
        return sprof_integer_value(true, row->rank);
    case PERCENT:
        return (struct sprof_value){.kind = SPROF_VALUE_PERCENT, .percent = path_of(row)->percent};
    case CALLERS:
        return get_callers(table, &path_of(row)->route);
    case STEPS:
        break;
    }
    return get_steps(table, path_of(row));
}

static void add_columns(struct sprof_table *table)
{
    static const struct sprof_column measures[] = {
        {{"address"}, NULL, NULL, 0, ADDRESS, get_measure},
        {{"count"}, NULL, NULL, 0, COUNT, get_measure},
        {{"percent"}, NULL, NULL, SPROF_COLUMN_NOT_A_KEY, PERCENT, get_measure},
        {{"callers"}, NULL, NULL, SPROF_COLUMN_NOT_A_KEY, CALLERS, get_measure},
        {{"steps"}, NULL, NULL, SPROF_COLUMN_NOT_A_KEY, STEPS, get_measure}};
    sprof_table_add_columns(table, SPROF_COLUMNS(&sprof_field_function, &sprof_field_module,
                                                 &sprof_field_file, &sprof_field_line));
    for (size_t i = 0; i < SPROF_COUNT_OF(measures); i++)
        sprof_table_add_columns(table, SPROF_COLUMNS(&measures[i]));
}

static bool add_paths(struct sprof_table *table, struct sprof_history *history,
                      struct sprof_error *error)
{
    if (!sprof_history_require(history, error))
        return false;
    add_columns(table);
    table->print_text = sprof_print_paths;
    table->title =
        sprof_table_printf(table, "The commonest paths to samples of %s, oldest step first",
                           table->profile->events.items[history->event].name);
    struct filling filling = {.table = table,
                              .tracer.history = history,
                              .interned = SPROF_MAP_OF(const void *),
                              .rows = SPROF_MAP_OF(struct sprof_row *)};
    bool ok = sprof_profile_replay(table->profile, (struct sprof_sink){&filling, take_sample},
                                   "--by path", error);
    for (size_t i = 0; filling.weight > 0 && i < sprof_map_count(&table->all_rows); i++)
        path_of(sprof_map_at(&table->all_rows, i))->percent *= 100 / filling.weight;
    sprof_tracer_clear(&filling.tracer);
    sprof_map_clear(&filling.interned);
    sprof_map_clear(&filling.rows);
    return ok;
}

static bool fill_paths(struct sprof_table *table, const struct sprof_view_request *request,
                       struct sprof_error *error)
{
    (void)request;
    return sprof_fill_from_history(table, add_paths, error);
}

const struct sprof_view sprof_view_path = {
    .name = "path",
    .needs = {.histories = true, .replay = true},
    .text_rows = 5,
    .fill = fill_paths,
};
