/* A row is a basic block that was sampled, or that a history shows to have run. Where there is no
 * code to disassemble, it is one sampled instruction. */
#include <inttypes.h>
#include <math.h>

#include "history/executions.h"
#include "view/history.h"

struct block {
    struct sprof_block_count count;
    uint64_t end; /* 0 without code */
    uint32_t instruction_count;
    uint32_t last_line;
    bool is_counted;
};

struct filling {
    struct sprof_table *table;
    struct sprof_code *code;
    struct sprof_executions executions;
    bool has_counts;
    struct sprof_map rows; /* by struct sprof_position */
    uint64_t samples_without_code;
    bool has_shared_timing;
};

enum measure {
    END,
    LAST_LINE,
    INSTRUCTIONS,
    EXECUTIONS,
    CYCLES,
    TIMED_BLOCKS,
    CYCLES_TEXT,
    LINES,
};

static const char *lines_text(struct sprof_table *table, const struct sprof_subject *subject)
{
    const struct block *block = subject->detail;
    const char *first = sprof_subject_part(table, subject, &sprof_text_line).text;
    if (!first || block->last_line == subject->line)
        return first;
    return sprof_table_printf(table, "%s-%" PRIu32, first, block->last_line);
}

static struct sprof_value get_cycles(struct sprof_table *table,
                                     const struct sprof_block_count *count, bool as_text)
{
    if (count->timed == 0)
        return sprof_text_value(NULL);
    double cycles = (double)count->cycles / (double)count->timed;
    if (!as_text)
        return (struct sprof_value){.kind = SPROF_VALUE_REAL, .real = cycles};
    if (count->timed_blocks == 1)
        return sprof_text_value(sprof_table_printf(table, "%.1f", cycles));
    return sprof_text_value(
        sprof_table_printf(table, "(%" PRIu32 " blocks) %.1f", count->timed_blocks, cycles));
}

static struct sprof_value get_measure(struct sprof_table *table, const struct sprof_row *row,
                                      size_t measure)
{
    const struct block *block = sprof_row_subject(row)->detail;
    switch ((enum measure)measure) {
    case END:
        return (struct sprof_value){.kind = block->end ? SPROF_VALUE_ADDRESS : SPROF_VALUE_UNKNOWN,
                                    .integer = block->end};
    case LAST_LINE:
        return sprof_integer_value(block->last_line > 0, block->last_line);
    case INSTRUCTIONS:
        return sprof_integer_value(block->end > 0, block->instruction_count);
    case EXECUTIONS:
        return sprof_integer_value(block->is_counted && block->count.executions < 0x1p63,
                                   (uint64_t)llround(block->count.executions));
    case CYCLES:
    case CYCLES_TEXT:
        return get_cycles(table, &block->count, measure == CYCLES_TEXT);
    case TIMED_BLOCKS:
        return sprof_integer_value(block->count.timed > 0, block->count.timed_blocks);
    case LINES:
        break;
    }
    return sprof_text_value(lines_text(table, sprof_row_subject(row)));
}

static void add_columns(struct sprof_table *table)
{
    enum {
        NUMBER = SPROF_COLUMN_RIGHT | SPROF_COLUMN_OPTIONAL
    };
    static const struct sprof_column executions = {{"executions"}, "Executions", NULL,
                                                   NUMBER,         EXECUTIONS,   get_measure};
    static const struct sprof_column cycles = {
        {"cycles_per_execution"}, NULL, NULL, 0, CYCLES, get_measure};
    static const struct sprof_column timed_blocks = {{"cycles_span_blocks"}, NULL,       NULL, 0,
                                                     TIMED_BLOCKS,           get_measure};
    static const struct sprof_column cycles_text = {{NULL}, "Cycles",    NULL,
                                                    NUMBER, CYCLES_TEXT, get_measure};
    static const struct sprof_column end = {{"end"}, NULL, NULL, 0, END, get_measure};
    static const struct sprof_column last_line = {{"last_line"}, NULL,       NULL, 0,
                                                  LAST_LINE,     get_measure};
    static const struct sprof_column instructions = {{"instructions"}, "Insns",      NULL,
                                                     NUMBER,           INSTRUCTIONS, get_measure};
    static const struct sprof_column lines = {
        {NULL}, "Lines", NULL, SPROF_COLUMN_KEEP_END | SPROF_COLUMN_OPTIONAL, LINES, get_measure};
    sprof_table_add_cost_columns(table, SPROF_SHOW_SELF | SPROF_SHOW_SAMPLES, SPROF_ORDER_SELF);
    sprof_table_add_columns(
        table, SPROF_COLUMNS(&sprof_field_function, &sprof_field_module, &sprof_field_file,
                             &sprof_field_line, &last_line, &executions, &cycles, &timed_blocks,
                             &cycles_text, &sprof_text_module, &sprof_field_address, &end,
                             &instructions, &lines, &sprof_text_function, &sprof_field_source));
    sprof_table_add_cost_fields(table);
}

static const struct sprof_frame *frame_from_outside(struct sprof_place place, uint32_t depth)
{
    return &place.frames[place.frame_count - 1 - depth];
}

/* How deep into the inlined calls of `a`, up to `depth`, `b` lies as well. */
static uint32_t common_depth(struct sprof_place a, struct sprof_place b, uint32_t depth)
{
    uint32_t common = 0;
    while (common < depth && common + 1 < b.frame_count &&
           frame_from_outside(a, common)->line == frame_from_outside(b, common)->line &&
           frame_from_outside(a, common + 1)->function ==
               frame_from_outside(b, common + 1)->function)
        common++;
    return common;
}

/* A block belongs to the innermost function that holds all of it. */
static bool name_block(struct sprof_profile *profile, const struct sprof_block *code,
                       struct sprof_subject *subject, struct block *block)
{
    uint32_t module = code->routine->module;
    struct sprof_place first;
    struct sprof_place place;
    if (!sprof_profile_place_at(profile, module, code->first->offset, &first))
        return false;
    uint32_t depth = first.frame_count - 1;
    for (const struct sprof_instruction *at = code->first; at <= code->last; at++) {
        if (!sprof_profile_place_at(profile, module, at->offset, &place))
            return false;
        depth = common_depth(first, place, depth);
    }
    *subject = sprof_line_subject(profile, frame_from_outside(first, depth));
    subject->address = first.address;
    for (const struct sprof_instruction *at = code->first; at <= code->last; at++) {
        if (!sprof_profile_place_at(profile, module, at->offset, &place))
            return false;
        const struct sprof_frame *frame = frame_from_outside(place, depth);
        if (frame->file != subject->file || frame->line == 0)
            continue;
        subject->line = subject->line ? SPROF_MIN(subject->line, frame->line) : frame->line;
        block->last_line = SPROF_MAX(block->last_line, frame->line);
    }
    return true;
}

/* `code` is NULL where there is none. */
static struct sprof_row *new_row(struct filling *filling, struct sprof_position start,
                                 const struct sprof_block *code)
{
    struct sprof_table *table = filling->table;
    struct sprof_subject subject = sprof_position_subject(table, start);
    struct block block = {.last_line = subject.line};
    if (code) {
        const struct sprof_block_count *count =
            sprof_map_find(&filling->executions.blocks, &start, sizeof(start));
        block = (struct block){.count = count ? *count : (struct sprof_block_count){0},
                               .end = sprof_block_end(code) + code->routine->offset_to_address,
                               .instruction_count = (uint32_t)(code->last - code->first + 1),
                               .is_counted = filling->has_counts};
        table->failed = table->failed || !name_block(table->profile, code, &subject, &block);
    }
    filling->has_shared_timing |= block.count.timed_blocks > 1;
    return sprof_table_detailed_row(table, subject, &block, sizeof(block));
}

static struct sprof_row *row_at(struct filling *filling, struct sprof_position at)
{
    struct sprof_block code;
    bool has_code = sprof_code_block(filling->code, (uint32_t)at.module, at.offset, &code);
    if (has_code)
        at.offset = code.first->offset;
    struct sprof_row **row = sprof_map_put(&filling->rows, &at, sizeof(at), NULL);
    filling->table->failed |= !row;
    if (row && !*row)
        *row = new_row(filling, at, has_code ? &code : NULL);
    return row ? *row : NULL;
}

static void charge_samples(struct filling *filling)
{
    const struct sprof_profile *profile = filling->table->profile;
    size_t locations = sprof_catalog_count(profile->catalog, SPROF_LOCATIONS);
    struct sprof_row **rows =
        sprof_arena_alloc(&filling->table->arena, (locations + 1) * sizeof(struct sprof_row *));
    filling->table->location_rows = rows;
    filling->table->failed |= !rows;
    for (size_t i = 0; rows && i < profile->cells.count; i++) {
        const struct sprof_cost *cost = &profile->cells.items[i].cost;
        const struct sprof_cell *cell = &profile->cells.items[i].cell;
        uint32_t location = sprof_catalog_stack(profile->catalog, cell->stack)->location;
        struct sprof_position at = sprof_position_of(profile->catalog, location);
        /* With own code, a sample may be charged to a call. */
        if (sprof_catalog_location(profile->catalog, location)->is_return)
            at.offset = sprof_code_call_before(filling->code, (uint32_t)at.module, at.offset);
        struct sprof_row *row = row_at(filling, at);
        if (!row)
            return;
        rows[location] = row;
        sprof_charge_cell(filling->table, row, &profile->cells.items[i]);
        const struct block *block = sprof_row_subject(row)->detail;
        filling->samples_without_code += block->end ? 0 : cost->samples;
    }
}

static void add_notes(const struct filling *filling, const struct sprof_history *history)
{
    struct sprof_table *table = filling->table;
    if (filling->samples_without_code > 0)
        sprof_table_note(table,
                         "%" PRIu64 " %s in code that cannot be disassembled (the kernel, JIT "
                         "code, a missing binary), where a row is one instruction",
                         filling->samples_without_code,
                         filling->samples_without_code == 1 ? "sample is" : "samples are");
    if (!filling->has_counts)
        return;
    sprof_note_scale(table, history, filling->executions.scale);
    if (filling->has_shared_timing)
        sprof_table_note(table, "cycles are measured between taken branches, so some figures span "
                                "several blocks, and say how many");
}

static bool add_blocks(struct sprof_table *table, struct sprof_history *history,
                       struct sprof_error *error)
{
    struct filling filling = {.table = table,
                              .code = history->code,
                              .has_counts = history->range_counts[SPROF_RANGE_VALID] > 0,
                              .rows = SPROF_MAP_OF(struct sprof_row *)};
    struct sprof_map *counted = &filling.executions.blocks;
    bool ok = sprof_count_executions(history, &filling.executions, error);
    if (ok) {
        add_columns(table);
        charge_samples(&filling);
        for (size_t i = 0; i < sprof_map_count(counted); i++)
            row_at(&filling,
                   *(const struct sprof_position *)sprof_map_key(sprof_map_at(counted, i)));
        add_notes(&filling, history);
    }
    sprof_map_clear(counted);
    sprof_map_clear(&filling.rows);
    return ok;
}

static bool fill_blocks(struct sprof_table *table, const struct sprof_view_request *request,
                        struct sprof_error *error)
{
    (void)request;
    return sprof_fill_from_history(table, add_blocks, error);
}

const struct sprof_view sprof_view_block = {
    .name = "block",
    .needs = {.histories = true, .replay = true},
    .fill = fill_blocks,
};
