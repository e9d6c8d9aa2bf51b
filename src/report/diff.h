// A diff as text, as Markdown for a pull request, and as JSON.
#ifndef LW_REPORT_DIFF_H
#define LW_REPORT_DIFF_H

#include "result/diff.h"

void lw_write_diff(lw_text *out, const lw_diff *diff, bool markdown, bool colour);
void lw_write_diff_json(lw_text *out, const lw_diff *diff);

#endif
