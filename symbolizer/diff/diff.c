#include "sprof/diff.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "diff/gate.h"
#include "diff/page.h"
#include "export/output.h"
#include "report/plan.h"
#include "table/json.h"

enum {
    DEFAULT_ROWS = 20,
    FEW_RUNS = 6
};

struct comparison {
    const struct sprof_diff_options *options;
    struct sprof_view_request request;
    enum sprof_format format;
    bool is_page;
    struct sprof_runs runs;
    struct sprof_change total;
    struct sprof_table table;
    size_t verdicts;
    struct sprof_gate *gate; /* may be NULL */
};

static bool check_distinct(const struct sprof_diff_options *options, struct sprof_error *error)
{
    const struct sprof_strings sides[] = {options->before, options->after};
    for (size_t side = 0; side < SPROF_SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            for (size_t j = 0; j < i; j++)
                if (strcmp(sides[side].items[i], sides[side].items[j]) == 0)
                    return sprof_fail(
                        error,
                        "%s is named twice on one side, which would hide the noise between runs",
                        sides[side].items[i]);
    return true;
}

static bool plan(struct comparison *comparison, struct sprof_error *error)
{
    static const struct sprof_view *const views[] = {
        &sprof_view_function, &sprof_view_line,    &sprof_view_file,  &sprof_view_module,
        &sprof_view_thread,   &sprof_view_process, &sprof_view_field, &sprof_view_type};
    const struct sprof_diff_options *options = comparison->options;
    if (options->before.count == 0 || options->after.count == 0)
        return sprof_fail(error, "give two recordings, or --before FILE... --after FILE...");
    /* A page has the rows and columns of JSON. */
    struct sprof_report_options report = options->report;
    comparison->is_page = report.format && strcasecmp(report.format, "html") == 0;
    report.format = comparison->is_page ? "json" : report.format;
    if (!sprof_report_plan(&report, &comparison->request, &comparison->format, error))
        return false;
    /* Processes are matched by name here anyway. */
    if (comparison->request.view == &sprof_view_command)
        comparison->request.view = &sprof_view_process;
    if (comparison->is_page && comparison->request.view != &sprof_view_function)
        return sprof_fail(error, "--format html compares functions: leave out --by");
    for (size_t i = 0; i < SPROF_COUNT_OF(views); i++)
        if (comparison->request.view == views[i])
            return check_distinct(options, error);
    return sprof_fail(error,
                      "rows of --by %s cannot be matched across runs: choose from function, line, "
                      "file, module, thread, process, field, type",
                      comparison->request.view->name);
}

bool sprof_diff_check(const struct sprof_diff_options *options, struct sprof_error *error)
{
    return plan(&(struct comparison){.options = options}, error);
}

/* Rows with a verdict come first, by the size of their change; then the rest, by their cost. */
static uint64_t rank_of(const struct sprof_change *change)
{
    const double highest = 0x1p62;
    double before = change->mean[SPROF_BEFORE];
    double after = change->mean[SPROF_AFTER];
    if (change->verdict == SPROF_NOISE)
        return (uint64_t)fmin(fmax(before, after), highest);
    return UINT64_C(1) << 63 | (uint64_t)fmin(fabs(after - before), highest);
}

static void fill_table(struct comparison *comparison)
{
    struct sprof_table *table = &comparison->table;
    struct sprof_map matches = SPROF_MAP_OF(struct sprof_match);
    table->failed |= !sprof_match_runs(&comparison->runs, &matches);
    sprof_diff_add_columns(table, comparison->request.view, comparison->format);
    for (size_t i = 0; !table->failed && i < sprof_map_count(&matches); i++) {
        const struct sprof_match *match = sprof_map_at(&matches, i);
        struct sprof_diff_row detail = {match->label, match->change,
                                        comparison->runs.event_is_time};
        struct sprof_subject subject = {.file = match->label.file, .line = match->label.line};
        struct sprof_row *row = sprof_table_detailed_row(table, subject, &detail, sizeof(detail));
        if (row)
            row->rank = rank_of(&match->change);
        comparison->verdicts += match->change.verdict != SPROF_NOISE;
    }
    if (comparison->gate && !table->failed)
        table->failed = !sprof_gate_decide(comparison->gate, &comparison->runs, &matches,
                                           comparison->request.order);
    sprof_map_clear(&matches);

    size_t top = comparison->options->report.top;
    size_t usual = comparison->format == SPROF_FORMAT_TEXT
                       ? SPROF_MAX(comparison->verdicts, DEFAULT_ROWS)
                       : SPROF_ALL_ROWS;
    sprof_table_sort(table, SPROF_ORDER_SELF, top ? top : usual);
}

static bool note_method(struct sprof_runs *runs)
{
    size_t count = runs->experiment.runs[SPROF_BEFORE] + runs->experiment.runs[SPROF_AFTER];
    if (count == SPROF_SIDES)
        return sprof_summary_add_note(
            &runs->notes,
            "with one recording a side only sampling noise is covered, not the variation between "
            "runs: record several of each, in turns, and use --before and --after");
    return count >= FEW_RUNS ||
           sprof_summary_add_note(&runs->notes,
                                  "so few runs say little about their variation, which makes the "
                                  "intervals wide: record five a side");
}

static bool print_text(struct comparison *comparison, FILE *out)
{
    const struct sprof_report_options *options = &comparison->options->report;
    const struct sprof_terminal terminal = {out, options->width ? options->width : SIZE_MAX,
                                            options->colour};
    const struct sprof_runs *runs = &comparison->runs;
    struct sprof_table *table = &comparison->table;
    const char *total = sprof_diff_describe(table, &comparison->total, runs->event_is_time);
    const char *heading =
        total ? sprof_table_printf(table, "Total %s: %s", runs->event, total) : NULL;
    const char *counts =
        sprof_table_printf(table, "Runs: %zu before, %zu after. Rows that changed: %zu of %zu.",
                           runs->experiment.runs[SPROF_BEFORE], runs->experiment.runs[SPROF_AFTER],
                           comparison->verdicts, sprof_map_count(&table->all_rows));
    const char *sampling = sprof_runs_describe_sampling(runs, table);
    bool ok = heading && counts && sampling &&
              sprof_terminal_paragraph(&terminal, SPROF_INK_BOLD, "", heading) &&
              sprof_terminal_paragraph(&terminal, SPROF_INK_PLAIN, "", counts) &&
              (!*sampling || sprof_terminal_paragraph(&terminal, SPROF_INK_PLAIN, "", sampling));
    for (enum sprof_side side = SPROF_BEFORE; ok && side < SPROF_SIDES; side++) {
        const char *text = sprof_runs_describe_side(runs, side, table);
        ok = text && sprof_terminal_paragraph(&terminal, SPROF_INK_PLAIN, "", text);
    }
    for (size_t i = 0; ok && i < sprof_map_count(&runs->notes.notes); i++)
        ok = sprof_is_no_counters_note(sprof_summary_note(&runs->notes, i)) ||
             sprof_terminal_paragraph(&terminal, SPROF_INK_WARM, "! ",
                                      sprof_summary_note(&runs->notes, i));
    fputc('\n', out);
    return ok && (table->rows.count == 0 || sprof_print_text(table, &terminal));
}

static json_t *side_json(const struct sprof_runs *runs, enum sprof_side side)
{
    struct sprof_side_summary summary = sprof_summarize_side(&runs->evidence, side);
    return json_pack("{so so so so so}", "duration_s", sprof_real_json(summary.duration_s),
                     "cpu_time_s", sprof_real_json(summary.cpu_time_s), "cpu_time_covered",
                     sprof_real_json(summary.cpu_time_covered), "stacks_complete",
                     sprof_real_json(summary.stacks_complete), "ending",
                     sprof_ending_json(&summary.ending));
}

static json_t *gate_json(const struct sprof_gate *gate)
{
    static const char *const outcomes[] = {[SPROF_GATE_PASS] = "pass",
                                           [SPROF_GATE_REGRESSION] = "regression",
                                           [SPROF_GATE_CANNOT_JUDGE] = "cannot-judge"};
    if (!gate)
        return json_null();
    const char *reason = gate->reason.message;
    return json_pack("{ss so}", "outcome", outcomes[gate->outcome], "reason",
                     *reason ? sprof_text_json(reason) : json_null());
}

static json_t *summary_json(const struct comparison *comparison)
{
    const struct sprof_change *total = &comparison->total;
    const size_t *runs = comparison->runs.experiment.runs;
    return json_pack(
        "{s{so so so s[oo] ss} sI sI so so so so so so}", "total", "before",
        sprof_real_json(total->mean[SPROF_BEFORE]), "after",
        sprof_real_json(total->mean[SPROF_AFTER]), "change_percent",
        sprof_real_json(total->percent), "interval", sprof_real_json(total->low_percent),
        sprof_real_json(total->high_percent), "verdict", sprof_verdict_name(total->verdict),
        "runs_before", (json_int_t)runs[SPROF_BEFORE], "runs_after", (json_int_t)runs[SPROF_AFTER],
        "sampling_before", sprof_sampling_json(&comparison->runs.sampling[SPROF_BEFORE]),
        "sampling_after", sprof_sampling_json(&comparison->runs.sampling[SPROF_AFTER]), "before",
        side_json(&comparison->runs, SPROF_BEFORE), "after",
        side_json(&comparison->runs, SPROF_AFTER), "gate", gate_json(comparison->gate), "notes",
        sprof_notes_json(&comparison->runs.notes));
}

static bool print(struct comparison *comparison, FILE *out)
{
    if (comparison->is_page)
        return sprof_diff_print_page(&comparison->runs, comparison->options,
                                     comparison->request.order, &comparison->total,
                                     &comparison->table, out);
    if (comparison->format == SPROF_FORMAT_TEXT)
        return print_text(comparison, out);
    if (comparison->format == SPROF_FORMAT_JSON)
        return sprof_print_json_document(
            &comparison->table, summary_json(comparison),
            json_pack("[{so}]", "name", sprof_text_json(comparison->runs.event)), out);
    sprof_summary_hand_over_notes(&comparison->runs.notes, &comparison->runs.last_input);
    return sprof_print_csv(&comparison->table, out);
}

static bool compare(const struct sprof_input *input, const struct sprof_diff_options *options,
                    FILE *out, struct sprof_gate *gate, struct sprof_error *error)
{
    struct comparison comparison = {.options = options, .gate = gate};
    if (!plan(&comparison, error))
        return false;
    const struct sprof_strings paths[] = {options->before, options->after};
    bool ok = sprof_runs_load(&comparison.runs, input, paths, &comparison.request,
                              comparison.is_page, error);
    if (ok) {
        comparison.total = sprof_judge_total(&comparison.runs.experiment);
        comparison.table = sprof_table_empty(&comparison.runs.last);
        fill_table(&comparison);
        comparison.table.failed = comparison.table.failed || !note_method(&comparison.runs) ||
                                  !print(&comparison, out) || comparison.table.failed;
        ok = sprof_table_check(&comparison.table, error);
        sprof_table_clear(&comparison.table);
    }
    sprof_runs_clear(&comparison.runs);
    return ok;
}

bool sprof_diff(const struct sprof_input *input, const struct sprof_diff_options *options,
                FILE *out, struct sprof_gate *gate, struct sprof_error *error)
{
    if (!options->path)
        return compare(input, options, out, gate, error);
    struct sprof_export_file file;
    return sprof_export_file_start(&file, options->path, error) &&
           sprof_export_file_finish(&file, compare(input, options, file.stream, gate, error),
                                    error);
}
