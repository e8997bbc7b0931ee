/* Numbers the functions, lines and source files that a page refers to. */
#ifndef SPROF_EXPORT_HTML_NAMES_H
#define SPROF_EXPORT_HTML_NAMES_H

#include "export/html/document.h"

struct sprof_html_names {
    struct sprof_table functions;
    struct sprof_table lines;
    struct sprof_map files; /* by path: the line numbers to show */
    bool failed;
};

struct sprof_html_names sprof_html_names_empty(struct sprof_profile *profile);
void sprof_html_names_clear(struct sprof_html_names *names);

/* The index of the subject's function, file and line among the page's lines. */
uint32_t sprof_html_line(struct sprof_html_names *names, const struct sprof_subject *subject);

/* Writes all that was numbered, with the source around each line. */
void sprof_html_write_names(struct sprof_html_data *data, struct sprof_html_names *names);

#endif
