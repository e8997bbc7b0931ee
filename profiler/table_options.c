#include "table_options.h"

#include <strings.h>

#include "message.h"
#include "screen.h"
#include "support/units.h"

static int take_top(struct sprof_report_options *options, const char *command, const char *value)
{
    uint64_t top = 0;
    if (strcasecmp(value, "all") != 0 && !sprof_parse_count(value, &top))
        return usage_error(command, "--top takes a number or \"all\", not \"%s\"", value);
    options->top = top ? top : SPROF_ALL_ROWS;
    return KEEP_GOING;
}

int take_table_option(struct sprof_report_options *options, const char *command, int option,
                      const char *value)
{
    if (option == OPTION_TOP)
        return take_top(options, command, value);
    if (option == OPTION_BY)
        options->by = value;
    else if (option == OPTION_FORMAT)
        options->format = value;
    else
        options->order = value;
    return KEEP_GOING;
}

void measure_terminal(struct sprof_report_options *options)
{
    struct screen screen = measure_screen();
    options->width = screen.width;
    options->height = screen.height;
    options->colour = screen.colour;
}
