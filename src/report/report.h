// A report as text for people, and as JSON for programs.
#ifndef LW_REPORT_REPORT_H
#define LW_REPORT_REPORT_H

#include "result/result.h"

void lw_write_text(lw_text *out, const lw_report *report, bool colour);
void lw_write_failures(lw_text *out, const lw_report *report, bool colour);
/// The last line of the text.
void lw_write_summary(lw_text *out, const lw_report *report);
void lw_write_html(lw_text *out, const lw_report *report);
void lw_write_sarif(lw_text *out, const lw_report *report);
void lw_write_github(lw_text *out, const lw_report *report);
void lw_write_json(lw_text *out, const lw_report *report);

/// Whether a file that starts and ends like this is a report or a depfile of lanewise's.
bool lw_looks_like_report(lw_arena *arena, const char *start, const char *end);

#endif
