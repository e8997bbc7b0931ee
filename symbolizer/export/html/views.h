/* The tables that a page takes whole from report's views and from annotate. */
#ifndef SPROF_EXPORT_HTML_VIEWS_H
#define SPROF_EXPORT_HTML_VIEWS_H

#include "export/html/names.h"

/* Before the names are written, since it adds to them. */
void sprof_html_write_views(struct sprof_html_data *data, struct sprof_html_names *names);

#endif
