// Users' text in Markdown.
#ifndef LW_REPORT_MARKDOWN_H
#define LW_REPORT_MARKDOWN_H

#include "base/text.h"

/// As a code span on one line, in which no markup, link or mention has any effect.
const char *lw_markdown_code(lw_arena *arena, const char *text);
/// A message whose `quoted` parts become code spans, and whose other marks are escaped.
const char *lw_markdown_prose(lw_arena *arena, const char *text);

#endif
