/* The cache lines that were found modified by another core, the worst first. A row is what one
 * function does to one place in a line. */
#include <inttypes.h>

#include "analysis/accesses.h"
#include "analysis/sharing.h"
#include "code/skid.h"
#include "load/load.h"
#include "view/access.h"
#include "view/field.h"

struct line {
    uint64_t contended_weight;
    uint64_t number; /* from 1 */
    struct sprof_line_users users;
    enum sprof_sharing sharing;
};

struct thread_link {
    struct sprof_thread thread;
    const struct sprof_line_use *use; /* of the whole line; valid while the table is filled */
    uint64_t contended_bytes;
    struct thread_link *next;
};

/* The detail of a row. */
struct place {
    struct sprof_latency latency;
    struct line *line; /* valid while the table is filled */
    uint64_t line_number;
    enum sprof_sharing sharing;
    uint64_t offset;      /* in the line */
    uint64_t data_offset; /* in the variable, if it has one */
    const char *field;
    uint64_t loads;
    uint64_t stores;
    uint64_t contended;
    struct thread_link *threads;
    size_t thread_count;
};

struct filling {
    struct sprof_table *table;
    struct sprof_variables variables;
    struct sprof_code code;
    struct sprof_fields fields;
    struct sprof_map lines; /* by scrambled number */
    struct sprof_map uses;  /* by line and thread */
    struct sprof_map rows;
    struct sprof_map links; /* by row and thread */
};

static struct place *place_of(const struct sprof_row *row)
{
    return sprof_row_subject(row)->detail;
}

static bool find_line(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct filling *filling = context;
    uint64_t number = sample->data.scrambled_addr / SPROF_CACHE_LINE_SIZE;
    uint64_t access = sprof_attribute_of(filling->table, sample, SPROF_ATTRIBUTE_ACCESS);
    if (number == 0 || !(access & SPROF_ACCESS_CONTENDED))
        return true;
    struct line *line = sprof_map_put(&filling->lines, &number, sizeof(number), NULL);
    if (!line)
        return sprof_out_of_memory(error);
    line->contended_weight += sample->weight;
    return true;
}

/* NULL when the sample's instruction may not be the one that made the access. */
static const struct sprof_location *instruction_of(const struct sprof_profile *profile,
                                                   const struct sprof_sample *sample)
{
    const struct sprof_location *at = sprof_catalog_location(
        profile->catalog, sprof_catalog_stack(profile->catalog, sample->stack)->location);
    return !at->is_return && sprof_lands_exactly(profile, sample->event) ? at : NULL;
}

/* NULL when memory runs out. */
static struct sprof_row *row_of(struct filling *filling, struct line *line,
                                const struct sprof_sample *sample, const struct sprof_field *field)
{
    struct sprof_table *table = filling->table;
    struct sprof_place frames = sprof_profile_place_with_libraries(table->profile, sample->stack);
    struct sprof_subject subject = {.function =
                                        sprof_profile_function(table->profile, &frames.frames[0])};
    const uintptr_t key[] = {sample->data.scrambled_addr, (uintptr_t)subject.function,
                             (uintptr_t)field->layout, (uintptr_t)field->path};
    struct sprof_row **row =
        (struct sprof_row **)sprof_map_put(&filling->rows, key, sizeof(key), NULL);
    if (!row || *row)
        return row ? *row : NULL;
    struct sprof_datum datum = sprof_datum_of(table, &filling->variables, sample);
    sprof_name_datum(table, datum, &subject);
    const struct place place = {
        .line = line,
        .offset = sample->data.scrambled_addr % SPROF_CACHE_LINE_SIZE,
        .data_offset = datum.variable ? sample->data.elf_addr - datum.variable->start : 0,
        .field = sprof_field_text(table, field)};
    *row = sprof_table_detailed_row(table, subject, &place, sizeof(place));
    return *row;
}

/* NULL when memory runs out. */
static struct thread_link *link_of(struct filling *filling, struct place *place,
                                   const struct sprof_thread *thread)
{
    const uintptr_t key[] = {(uintptr_t)place, (uint32_t)thread->tid};
    struct thread_link **link =
        (struct thread_link **)sprof_map_put(&filling->links, key, sizeof(key), NULL);
    if (!link || *link)
        return link ? *link : NULL;
    const struct thread_link added = {.thread = *thread, .next = place->threads};
    *link = sprof_arena_copy(&filling->table->arena, &added, sizeof(added));
    if (*link) {
        place->threads = *link;
        place->thread_count++;
    }
    return *link;
}

static bool take_access(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct filling *filling = context;
    struct sprof_table *table = filling->table;
    uint64_t number = sample->data.scrambled_addr / SPROF_CACHE_LINE_SIZE;
    struct line *line = sprof_map_find(&filling->lines, &number, sizeof(number));
    if (!line)
        return true;
    const struct sprof_thread *thread =
        sprof_catalog_thread(table->profile->catalog, sample->thread);
    const uintptr_t user[] = {(uintptr_t)line, (uint32_t)thread->tid};
    struct sprof_line_use *use = sprof_map_put(&filling->uses, user, sizeof(user), NULL);
    const struct sprof_location *at = instruction_of(table->profile, sample);
    struct sprof_field field =
        at ? sprof_field_at(&filling->fields, at->module, at->offset) : (struct sprof_field){0};
    struct sprof_row *row = row_of(filling, line, sample, &field);
    struct thread_link *link = row ? link_of(filling, place_of(row), thread) : NULL;
    if (!use || !link)
        return sprof_out_of_memory(error);

    struct place *place = place_of(row);
    uint64_t access = sprof_attribute_of(table, sample, SPROF_ATTRIBUTE_ACCESS);
    uint64_t size = at ? sprof_access_size(&filling->code, at->module, at->offset) : 0;
    uint64_t bytes = sprof_line_bytes(place->offset, SPROF_MAX(size, 1));
    link->use = use;
    use->touched |= bytes;
    use->written |= access & (SPROF_ACCESS_STORE | SPROF_ACCESS_LOCKED) ? bytes : 0;
    link->contended_bytes |= access & SPROF_ACCESS_CONTENDED ? bytes : 0;
    place->loads += (access & SPROF_ACCESS_LOAD) != 0;
    place->stores += (access & SPROF_ACCESS_STORE) != 0;
    place->contended += (access & SPROF_ACCESS_CONTENDED) != 0;
    sprof_charge_sample(table, row, sample);
    sprof_latency_add(&place->latency, table, sample);
    return true;
}

static int worst_first(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left;
    const struct line *b = *(struct line *const *)right;
    int sign = SPROF_COMPARE(b->contended_weight, a->contended_weight);
    return sign ? sign : SPROF_COMPARE(sprof_map_index(a), sprof_map_index(b));
}

static bool number_lines(const struct sprof_map *lines)
{
    SPROF_VEC(struct line *) sorted = {0};
    if (!sprof_vec_resize(&sorted, sprof_map_count(lines)))
        return false;
    for (size_t i = 0; i < sorted.count; i++)
        sorted.items[i] = sprof_map_at(lines, i);
    sprof_vec_sort(&sorted, worst_first);
    for (size_t i = 0; i < sorted.count; i++)
        sorted.items[i]->number = i + 1;
    sprof_vec_free(&sorted);
    return true;
}

static void judge_lines(const struct filling *filling)
{
    for (size_t i = 0; i < sprof_map_count(&filling->uses); i++) {
        const struct sprof_line_use *use = sprof_map_at(&filling->uses, i);
        struct line *line = *(struct line *const *)sprof_map_key(use);
        sprof_line_add_user(&line->users, *use);
    }
    const struct sprof_map *rows = &filling->table->all_rows;
    for (size_t i = 0; i < sprof_map_count(rows); i++) {
        const struct place *place = place_of(sprof_map_at(rows, i));
        struct line *line = place->line;
        for (const struct thread_link *link = place->threads; link; link = link->next)
            if (link->contended_bytes != 0)
                line->sharing = sprof_judge_sharing(line->sharing, &line->users, *link->use,
                                                    link->contended_bytes);
    }
    for (size_t i = 0; i < sprof_map_count(rows); i++) {
        struct sprof_row *row = sprof_map_at(rows, i);
        struct place *place = place_of(row);
        place->line_number = place->line->number;
        place->sharing = place->line->sharing;
        row->rank = UINT64_MAX - (place->line_number * SPROF_CACHE_LINE_SIZE + place->offset);
    }
}

enum part {
    LINE,
    OFFSET,
    LOADS,
    STORES,
    CONTENDED
};

static struct sprof_value get_number(struct sprof_table *table, const struct sprof_row *row,
                                     size_t part)
{
    (void)table;
    const struct place *place = place_of(row);
    const uint64_t numbers[] = {place->line_number, place->offset, place->loads, place->stores,
                                place->contended};
    return sprof_integer_value(true, numbers[part]);
}

static struct sprof_value get_sharing(struct sprof_table *table, const struct sprof_row *row,
                                      size_t argument)
{
    (void)table, (void)argument;
    static const char *const names[] = {[SPROF_SHARING_FALSE] = "false",
                                        [SPROF_SHARING_TRUE] = "true",
                                        [SPROF_SHARING_BOTH] = "both",
                                        [SPROF_SHARING_LIKELY_FALSE] = "likely false",
                                        [SPROF_SHARING_LIKELY_TRUE] = "likely true"};
    return sprof_text_value(names[place_of(row)->sharing]);
}

static struct sprof_value get_field(struct sprof_table *table, const struct sprof_row *row,
                                    size_t argument)
{
    (void)table, (void)argument;
    return sprof_text_value(place_of(row)->field);
}

static struct sprof_value get_data(struct sprof_table *table, const struct sprof_row *row,
                                   size_t is_text)
{
    const struct sprof_subject *subject = sprof_row_subject(row);
    uint64_t offset = place_of(row)->data_offset;
    if (!is_text)
        return sprof_integer_value(subject->module && subject->data, offset);
    const char *name = sprof_datum_text(table, subject);
    return sprof_text_value(name && offset ? sprof_table_printf(table, "%s+%" PRIu64, name, offset)
                                           : name);
}

static struct sprof_value get_function(struct sprof_table *table, const struct sprof_row *row,
                                       size_t is_text)
{
    (void)table;
    const struct sprof_function *function = sprof_row_subject(row)->function;
    return sprof_text_value(is_text ? function->short_name : function->name);
}

static struct sprof_value get_threads(struct sprof_table *table, const struct sprof_row *row,
                                      size_t is_text)
{
    static const char *const fields[] = {"text", "thread", "pid", "tid"};
    const struct place *place = place_of(row);
    const struct thread_link *link = place->threads;
    if (is_text)
        return sprof_text_value(place->thread_count > 1
                                    ? sprof_table_printf(table, "%zu threads", place->thread_count)
                                    : sprof_table_printf(table, "%" PRId32, link->thread.tid));
    struct sprof_list *list =
        sprof_table_list(table, fields, SPROF_COUNT_OF(fields), place->thread_count);
    for (size_t i = place->thread_count; list && i-- > 0; link = link->next) {
        struct sprof_value *values = &list->values[i * SPROF_COUNT_OF(fields)];
        const struct sprof_thread *thread = &link->thread;
        values[0] =
            sprof_text_value(sprof_table_printf(table, "%s/%" PRId32, thread->name, thread->tid));
        values[1] = sprof_text_value(*thread->name ? thread->name : NULL);
        values[2] = sprof_integer_value(thread->pid >= 0, (uint64_t)thread->pid);
        values[3] = sprof_integer_value(thread->tid >= 0, (uint64_t)thread->tid);
    }
    return sprof_list_value(table, list);
}

static void add_columns(struct sprof_table *table)
{
    static const struct sprof_column figures[] = {
        {{"cache_line"}, "Line", NULL, SPROF_COLUMN_RIGHT, LINE, get_number},
        {{"sharing"}, "Sharing", NULL, SPROF_COLUMN_WHOLE, 0, get_sharing},
        {{"offset"}, "Offset", NULL, SPROF_COLUMN_RIGHT, OFFSET, get_number},
        {{"contended"}, "Contended", NULL, SPROF_COLUMN_RIGHT, CONTENDED, get_number},
        {{"loads"}, "Loads", NULL, SPROF_COLUMN_RIGHT | SPROF_COLUMN_FAINT, LOADS, get_number},
        {{"stores"}, "Stores", NULL, SPROF_COLUMN_RIGHT | SPROF_COLUMN_FAINT, STORES, get_number}};
    static const struct sprof_column names[] = {
        {.field = {"data_offset"}, .get = get_data},
        {.field = {"threads"}, .flags = SPROF_COLUMN_NOT_A_KEY, .get = get_threads},
        {.field = {"function"}, .get = get_function},
        {.heading = "Thread", .flags = SPROF_COLUMN_WHOLE, .argument = true, .get = get_threads},
        {.heading = "Data", .flags = SPROF_COLUMN_KEEP_END, .argument = true, .get = get_data},
        {.field = {"field"}, .heading = "Field", .flags = SPROF_COLUMN_OPTIONAL, .get = get_field},
        {.heading = "Function", .argument = true, .get = get_function}};
    for (size_t i = 0; i < SPROF_COUNT_OF(figures); i++)
        sprof_table_add_columns(table, SPROF_COLUMNS(&figures[i]));
    sprof_add_latency_columns(table);
    sprof_table_add_columns(
        table, SPROF_COLUMNS(&sprof_field_data, &sprof_field_data_kind, &sprof_field_data_module));
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++)
        sprof_table_add_columns(table, SPROF_COLUMNS(&names[i]));
    sprof_table_add_cost_fields(table);
}

/* The first reading finds the lines, so that nothing is kept of the many others. */
static bool read_lines(struct filling *filling, struct sprof_error *error)
{
    static const char purpose[] = "--by sharing";
    struct sprof_profile *profile = filling->table->profile;
    if (!sprof_profile_replay(profile, (struct sprof_sink){filling, find_line}, purpose, error) ||
        !sprof_profile_replay(profile, (struct sprof_sink){filling, take_access}, purpose, error))
        return false;
    if (filling->variables.failed || filling->code.failed || filling->fields.names.failed ||
        !number_lines(&filling->lines))
        return sprof_out_of_memory(error);
    judge_lines(filling);
    sprof_scale_rows(filling->table);
    return true;
}

static bool fill_sharing(struct sprof_table *table, const struct sprof_view_request *request,
                         struct sprof_error *error)
{
    (void)request;
    struct sprof_profile *profile = table->profile;
    add_columns(table);
    struct filling filling = {
        .table = table,
        .variables = {.catalog = profile->catalog, .resolver = profile->resolver},
        .code = sprof_code_empty(profile),
        .fields = sprof_fields_of(profile),
        .lines = SPROF_MAP_OF(struct line),
        .uses = SPROF_MAP_OF(struct sprof_line_use),
        .rows = SPROF_MAP_OF(struct sprof_row *),
        .links = SPROF_MAP_OF(struct thread_link *)};
    filling.fields.reads_no_code = filling.code.is_foreign_profile;
    bool ok = read_lines(&filling, error);
    if (!sprof_has_levels(profile))
        sprof_table_note(table, "no sample can show sharing: that takes Intel's PEBS or AMD's IBS");
    else if (sprof_map_count(&filling.lines) == 0)
        sprof_table_note(table, "no sample found its cache line modified by another core");
    sprof_map_clear(&filling.lines);
    sprof_map_clear(&filling.uses);
    sprof_map_clear(&filling.rows);
    sprof_map_clear(&filling.links);
    sprof_code_clear(&filling.code);
    sprof_fields_clear(&filling.fields);
    sprof_variables_clear(&filling.variables);
    return ok;
}

const struct sprof_view sprof_view_sharing = {
    .name = "sharing", .needs = SPROF_ACCESS_NEEDS, .fill = fill_sharing};
