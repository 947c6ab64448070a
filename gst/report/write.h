/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An evaluation's report, as JSON, CSV or a web page. */
#pragma once

#include "scores/totals.h"

#define VOPS_MOST_CONFUSED 10

/* Each appends the whole report. */
typedef void (*VopsReportPrinter)(GString *out, const VopsTotals *totals);
void vops_report_print_json(GString *out, const VopsTotals *totals);
void vops_report_print_csv(GString *out, const VopsTotals *totals);
void vops_report_print_html(GString *out, const VopsTotals *totals);

/* By the path's extension; JSON for any but .csv and .html. */
VopsReportPrinter vops_report_printer_for(const char *path);

/* Whole or not at all. */
gboolean vops_report_save(const char *path, VopsReportPrinter print, const VopsTotals *totals,
                          GError **error);
