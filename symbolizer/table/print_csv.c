#include <inttypes.h>
#include <string.h>

#include "support/buffer.h"
#include "support/text.h"
#include "table/print.h"

bool sprof_put_csv_text(const char *bytes, FILE *out)
{
    char *text = sprof_text_printable(bytes);
    if (!text)
        return false;
    /* A spreadsheet runs a cell that starts with one of these, unless an apostrophe is first. */
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool is_quoted = strpbrk(text, "\",;") != NULL;
    fputs(is_quoted ? "\"" : "", out);
    fputs(is_formula ? "'" : "", out);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(is_quoted ? "\"" : "", out);
    free(text);
    return true;
}

/* One cell: the first field of each item, which is text that sums the item up. */
static bool put_list(const struct sprof_list *list, FILE *out)
{
    struct sprof_buffer cell = {0};
    for (size_t i = 0; i < list->item_count; i++) {
        const char *text = list->values[i * list->field_count].text;
        sprof_buffer_bytes(&cell, "; ", i > 0 ? 2 : 0);
        sprof_buffer_bytes(&cell, text, strlen(text));
    }
    sprof_buffer_string(&cell, "");
    bool ok = !cell.failed && sprof_put_csv_text((const char *)cell.bytes.items, out);
    sprof_buffer_free(&cell);
    return ok;
}

static bool put_value(struct sprof_value value, FILE *out)
{
    switch (value.kind) {
    case SPROF_VALUE_UNKNOWN:
        break;
    case SPROF_VALUE_TEXT:
        return sprof_put_csv_text(value.text, out);
    case SPROF_VALUE_INTEGER:
        fprintf(out, "%" PRIu64, value.integer);
        break;
    case SPROF_VALUE_ADDRESS:
        fprintf(out, "0x%" PRIx64, value.integer);
        break;
    case SPROF_VALUE_LIST:
        return put_list(value.list, out);
    case SPROF_VALUE_REAL:
        fprintf(out, "%.4f", value.real);
        break;
    case SPROF_VALUE_PERCENT:
        fprintf(out, "%.4f", value.percent);
        break;
    }
    return true;
}

static bool put_heading(struct sprof_table *table, const struct sprof_column *column, FILE *out)
{
    const char *name = column->field[0];
    for (size_t i = 1; name && i < SPROF_MAX_FIELD_DEPTH && column->field[i]; i++)
        name = sprof_table_printf(table, "%s.%s", name, column->field[i]);
    return name && sprof_put_csv_text(name, out);
}

/* With no row, the headings. */
static bool put_line(struct sprof_table *table, const struct sprof_row *row, void *context)
{
    FILE *out = context;
    const char *separator = "";
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct sprof_column *column = &table->columns.items[i];
        if (!column->field[0])
            continue;
        fputs(separator, out);
        separator = ",";
        if (row ? !put_value(column->get(table, row, column->argument), out)
                : !put_heading(table, column, out))
            return false;
    }
    fputc('\n', out);
    return true;
}

bool sprof_print_csv(struct sprof_table *table, FILE *out)
{
    return put_line(table, NULL, out) && sprof_table_visit_rows(table, put_line, out);
}
