/* Turns the names in a report's options into a view and a format. */
#ifndef SPROF_REPORT_PLAN_H
#define SPROF_REPORT_PLAN_H

#include "sprof/report.h"
#include "table/print.h"
#include "view/view.h"

bool sprof_report_plan(const struct sprof_report_options *options,
                       struct sprof_view_request *request, enum sprof_format *format,
                       struct sprof_error *error);

#endif
