// The result of `tune`, as text and as JSON.
#ifndef LW_REPORT_TUNING_H
#define LW_REPORT_TUNING_H

#include "report/json_values.h"
#include "report/terminal.h"

// tuning.c
void lw_write_tuning(lw_terminal *t, const lw_report *report);

// json_tuning.c
json_t *lw_json_tuning(lw_arena *arena, const lw_tuning *tuning);
json_t *lw_json_fix(lw_arena *arena, const lw_fix *fix);

#endif
