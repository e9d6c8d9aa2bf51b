// A reviewed buffer descriptor, as text or JSON.
#ifndef LW_REPORT_DESCRIPTOR_H
#define LW_REPORT_DESCRIPTOR_H

#include "calculators/descriptor_review.h"
#include "report/terminal.h"

void lw_write_descriptor(lw_terminal *t, const lw_descriptor_review *review);
const char *lw_descriptor_json(lw_arena *arena, const lw_descriptor_review *review);

#endif
